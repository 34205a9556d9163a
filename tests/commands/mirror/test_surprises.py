"""Sites that give far less than expected, or far more: the run says why, or is not fooled."""

import random
from itertools import pairwise

import pytest
from support.site import Answer, page, picture, redirect

LINKS = ("a.html", "b.html")
LOGIN = page('<form method="post"><input name="user"><input name="pw" type="password"></form>')
NEARLY_EMPTY = {
    "nofollow": ({"/d/": page(*LINKS, head='<meta name="robots" content="nofollow">')}, [], "robots-txt-only"),
    "robots.txt": ({"/robots.txt": "User-agent: *\nDisallow: /d/*.html"}, [], "Robot-Rules: off"),
    "depth": ({}, ["Depth: 0"], "deeper than Depth"),
    "size": ({"/d/a.html": "a" * 2000, "/d/b.html": "b" * 2000}, ["Max-File-Size: 1k"], "Max-File-Size; raise"),
    "login page": ({"/d/": LOGIN}, [], "is a login page; see Login"),
    "sent to a login": ({"/d/a.html": redirect("in"), "/d/b.html": redirect("in"), "/d/in": LOGIN}, [], "see Login"),
    "refused": ({"/d/a.html": Answer(status=403), "/d/b.html": Answer(status=403)}, [], "needs a login"),
    "narrow scope": ({"/d/": page("/e/a.html", "/e/b.html")}, [], "Also: "),
}


@pytest.mark.parametrize("cause", NEARLY_EMPTY)
def test_what_leaves_a_copy_nearly_empty_is_named_with_its_cure(serve, mirror, cause):
    routes, lines, cure = NEARLY_EMPTY[cause]
    site = serve({"/d/": page(*LINKS), "/d/a.html": page(text="a"), "/d/b.html": page(text="b")} | routes)
    warnings = [line for line in mirror.of(site, *lines, path="/d/").w3mir().err.splitlines() if "only " in line]
    assert len(warnings) == 1 and cure in warnings[0]


def test_the_suggested_folder_is_the_one_on_the_same_host_with_most_linked_pages(serve, mirror):
    site, other = serve({}), serve({})
    pictures = [f'<img src="/pictures/{number}.png">' for number in range(4)]
    elsewhere = [f"{other.url}/far/{number}.html" for number in range(4)]
    ignored = [f"{number}.zip" for number in range(4)]
    site.routes["/d/"] = page("/f/a.html", "/e/a.html", "/e/b.html", *pictures, *elsewhere, *ignored)
    assert f"to follow them: Also: {site.url}/e/\n" in mirror.of(site, "Ignore: *.zip", path="/d/").w3mir().err


def test_of_what_a_rule_ignores_only_files_needed_for_display_are_warned_of(serve, mirror):
    site = serve({"/": page("no/a.html", "no/b.html", '<img src="no/p.png">')})
    assert "pages need 1 file for display that this rule kept out" in mirror.of(site, "Ignore: */no/*").w3mir().err


FRONT = page("news/today.html", "old/gone.html", '<script>var a = "lib/legacy.js", b = "help/intro.html"</script>')


def test_a_site_that_answers_any_address_with_its_front_page(serve, mirror):
    site = serve({"/": FRONT, "/news/today.html": page(text="today")})
    site.otherwise = Answer(FRONT, type="text/html")
    for _ in range(2):
        mirror.of(site, "Options: remove").w3mir()
        assert list(mirror.files()) == ["index.html", "news/today.html"]
        assert mirror.links("index.html") == ["news/today.html", "index.html"]


def test_a_guess_is_told_from_a_not_found_page_that_names_the_address(serve, mirror):
    script = '<script>var a = "help/real.html", b = "help/wrong.html"</script>'
    site = serve({"/": page(script), "/help/real.html": page(text="help")})
    site.otherwise = lambda asked: page(text=f"Sorry, {asked.path} was not found")
    mirror.of(site).w3mir()
    assert list(mirror.files()) == ["help/real.html", "index.html"]


def test_equal_pages_in_two_folders_are_both_kept_where_other_addresses_give_404(serve, mirror):
    same = page("v2/front.html", "a.html")
    site = serve({"/": same, "/v2/front.html": same, "/a.html": page(text="1"), "/v2/a.html": page(text="2")})
    mirror.of(site).w3mir()
    assert list(mirror.files()) == ["a.html", "index.html", "v2/a.html", "v2/front.html"]


def test_a_download_is_continued_in_short_ranges_and_with_its_referer(serve, mirror):
    data = random.Random(1).randbytes(2 << 20)

    def film(asked):
        if not asked.headers["Referer"]:
            return Answer(status=403)
        if not asked.headers["Range"]:
            return Answer(data, headers={"ETag": '"1"'}, cut_after=3 << 19)
        first = int(asked.headers["Range"].removeprefix("bytes=").removesuffix("-"))
        part = data[first : first + 20_000]
        return Answer(part, 206, headers={"Content-Range": f"bytes {first}-{first + len(part) - 1}/{len(data)}"})

    site = serve({"/": page("film.bin"), "/film.bin": film})
    mirror.of(site, "Retries: 1").w3mir()
    assert mirror.files()["film.bin"] == data


def test_a_robots_txt_over_the_limit_is_named(serve, mirror):
    site = serve({"/": page(), "/robots.txt": "# padding\n" * 60_000})
    assert "over the limit of 512 kB" in mirror.of(site).w3mir().err


def test_a_guess_that_was_right_once_is_asked_for_until_it_is_back(serve, mirror):
    site = serve({"/": page('<script>var a = "img/a.png", b = "img/b.png"</script>'), "/img/a.png": picture()})
    mirror.of(site, "Options: remove").w3mir()
    routes, site.routes = site.routes, {"/": site.routes["/"]}
    for _ in range(2):
        mirror.w3mir()
    assert list(mirror.files()) == ["index.html"]
    site.routes = routes
    mirror.w3mir()
    assert list(mirror.files()) == ["img/a.png", "index.html"]
    assert site.asked().count("/img/b.png") == 1


def guessed_long_before_it_is_linked(guess, *links):
    """A site whose start page names `guess` in a script, and whose `links` are many steps away."""
    routes = {f"/{step}.html": page(f"{step + 1}.html") for step in range(8)}
    return routes | {"/": page(f'<script>var a = "{guess}"</script>', "0.html"), "/8.html": page(*links)}


@pytest.mark.parametrize("hops", [["/help/a/"], ["/help/b.html", "/help/a/"]], ids=["one", "two"])
def test_a_link_counts_for_the_end_of_a_redirect_that_a_guess_found_first(serve, mirror, hops):
    redirects = {source: redirect(target) for source, target in pairwise(["/help/a.html", *hops])}
    routes = guessed_long_before_it_is_linked("help/a.html", "help/a.html")
    site = serve(routes | redirects | {"/help/a/": page(text="first")})
    mirror.of(site).w3mir()
    assert b"first" in mirror.files()["help/a/index.html"]
    site.routes["/help/a/"] = page(text="second")
    mirror.w3mir()
    assert b"second" in mirror.files()["help/a/index.html"]


def test_a_link_and_a_guess_together_do_not_bring_a_page_from_outside(serve, mirror):
    routes = guessed_long_before_it_is_linked("go/a.html", "go/a.html")
    inside = {f"/d{path}": body for path, body in routes.items()}
    site = serve(inside | {"/d/go/a.html": redirect("/login"), "/login": LOGIN})
    mirror.of(site, "Options: requisites", path="/d/").w3mir()
    assert "/login" in site.asked()
    assert not [name for name in mirror.files() if "login" in name]


def test_a_guessed_and_linked_file_that_goes_is_asked_for_once(serve, mirror):
    site = serve(guessed_long_before_it_is_linked("img/a.png", '<img src="img/a.png">') | {"/img/a.png": picture()})
    mirror.of(site).w3mir()
    del site.routes["/img/a.png"]
    site.log.clear()
    mirror.w3mir()
    assert site.asked().count("/img/a.png") == 1


def test_a_wrong_guess_is_asked_for_once_a_page_links_to_it(serve, mirror):
    site = serve(guessed_long_before_it_is_linked("img/a.png"))
    mirror.of(site).w3mir()
    site.routes |= {"/8.html": page('<img src="img/a.png">'), "/img/a.png": picture()}
    mirror.w3mir()
    assert "img/a.png" in mirror.files()


@pytest.mark.parametrize(("status", "exit_code", "told"), [(404, 0, "a.png: dead link"), (500, 3, "a.png: 500")])
def test_a_wrong_guess_that_a_page_links_to_is_trouble_without_being_asked_again(
    serve, mirror, status, exit_code, told
):
    site = serve(guessed_long_before_it_is_linked("img/a.png", '<img src="img/a.png">'))
    site.routes["/img/a.png"] = Answer(status=status)
    mirror.of(site, "Retries: 0")
    for _ in range(2):
        site.log.clear()
        assert mirror.w3mir(expect=exit_code).err.count(told) == 1
        assert site.asked().count("/img/a.png") == 1


def test_a_wrong_guess_is_a_dead_link_in_the_later_run_that_finds_the_link(serve, mirror):
    site = serve(guessed_long_before_it_is_linked("img/a.png", '<img src="img/a.png">'))
    mirror.of(site).w3mir("-e", "Max-Files: 6", expect=3)
    assert "/img/a.png" in site.asked()
    assert "a.png: dead link" in mirror.w3mir().err
    assert site.asked().count("/img/a.png") == 1


@pytest.mark.parametrize(
    ("target", "answer", "exit_code", "pictures"),
    [
        ("/img/b.png", Answer(status=404), 0, []),
        ("/img/b.png", picture(), 0, ["img/b.png"]),
        ("/img/b.png", Answer(status=500), 3, ["img/a.png"]),
        ("/login?next=a", page(text="Who are you?"), 3, ["img/a.png"]),
        ("/maintenance", page(text="Back soon"), 0, ["img/a.png"]),
    ],
    ids=["gone", "moved", "failing", "login", "error page"],
)
def test_a_guessed_file_that_redirects_goes_only_on_a_fresh_answer(serve, mirror, target, answer, exit_code, pictures):
    site = serve({"/": page('<script>var a = "img/a.png", b = "img/b.png"</script>'), "/img/a.png": picture()})
    mirror.of(site, "Options: remove", "Retries: 0").w3mir()
    assert "img/a.png" in mirror.files()
    site.routes |= {"/img/a.png": redirect(target, 302), target: answer}
    for _ in range(2):
        mirror.w3mir(expect=exit_code)
        assert [name for name in mirror.files() if name.endswith(".png")] == pictures


@pytest.mark.parametrize(
    "before", [Answer(status=404), redirect("/"), redirect("/old.html")], ids=["missing", "redirect", "reversed"]
)
@pytest.mark.parametrize(
    ("now", "exit_code", "holder"), [(page(text="Tea"), 0, "new.html"), (Answer(status=500), 3, "old.html")]
)
def test_a_page_may_move_to_an_address_that_would_go_unasked(serve, mirror, before, now, exit_code, holder):
    site = serve({"/": page("old.html", "new.html"), "/old.html": page(text="Tea"), "/new.html": before})
    mirror.of(site, "Options: remove, trust-sitemap", "Retries: 0").w3mir()
    site.log.clear()
    mirror.w3mir()
    assert "/new.html" not in site.asked()
    site.routes |= {"/old.html": redirect("/new.html"), "/new.html": now}
    mirror.w3mir(expect=exit_code)
    assert [name for name in mirror.files() if "Tea" in mirror.text(name)] == [holder]


def test_a_move_is_followed_behind_a_page_that_has_become_a_loop(serve, mirror):
    site = serve({"/": page("a.html", "new.html"), "/a.html": page("old.html"), "/old.html": page(text="Tea")})
    mirror.of(site, "Options: remove, trust-sitemap").w3mir()
    site.routes |= {"/a.html": redirect("/b.html"), "/b.html": redirect("/a.html")}
    site.routes |= {"/old.html": redirect("/new.html"), "/new.html": page(text="Tea")}
    mirror.w3mir()
    assert "Tea" in mirror.text("new.html")


def test_the_question_for_a_catch_all_obeys_robots_txt(serve, mirror):
    site = serve({"/": page("other.html"), "/robots.txt": "User-agent: *\nDisallow: /w3mir"})
    site.otherwise = Answer(page("other.html"), type="text/html")
    mirror.of(site).w3mir()
    assert "/other.html" in site.asked()
    assert not [path for path in site.asked() if path.startswith("/w3mir")]


def test_a_list_whose_button_promises_a_change_is_not_sent(serve, mirror):
    form = '<form action="{}"><select name="state"><option>open</option></select><button>{}</button></form>'
    site = serve({"/": page(form.format("ticket", "Update"), form.format("list", "Show"))})
    mirror.of(site).w3mir()
    assert [path for path in site.asked() if "?" in path] == ["/list?state=open"]
