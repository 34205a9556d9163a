"""Each shipped preset against the program that it is for, from `w3mir init` alone."""

import re

import pytest
from support import programs
from support.browser import tab
from support.commands import Mirror

pytestmark = pytest.mark.slow


def first_copy(mirror, url, *lines):
    mirror.w3mir("init", url)
    with (mirror / ".w3mirrc").open("a") as config:
        config.writelines(f"{line}\n" for line in ("History: on", "Options: trust-changes, remove", *lines))
    ran = mirror.w3mir()
    assert mirror.dangling() == []
    assert not [name for name in mirror.files() if name.startswith("_external/")]
    return ran


def pages(mirror):
    return {name for name in mirror.files() if name.endswith(".html")}


def changes_of_update(mirror, *flags):
    mirror.w3mir(*flags)
    return mirror.w3mir("diff", "--last-run", "--all").out.splitlines()


def matching(pattern, requests):
    return [request for request in requests if re.search(pattern, request)]


def assert_opens_cleanly(mirror, *names):
    with tab() as browser:
        for name in names:
            browser.open(mirror / name)
            assert (browser.errors, [url for url in browser.failed if "favicon" not in url]) == ([], []), name


FOLDED = '<div class="mw-collapsible mw-collapsed">Verborgen</div>'
SORTABLE = '{| class="wikitable sortable"\n! Zahl\n|-\n| 30\n|-\n| 4\n|}'
GERMAN_PAGES = {
    "Hauptseite": "[[Öl & Essig]] [[Abmelden/Logout]] [[Medium:Heft.pdf]] [[Noch nicht da]]",
    "Öl & Essig": f"[[Datei:Tafel.png|mini]] [[Essig]]\n{FOLDED}\n{SORTABLE}\n[[Kategorie:Küche]]",
    "Essig": "#WEITERLEITUNG [[Öl & Essig]]",
    "Abmelden/Logout": "Ein Artikel",
    "Kategorie:Küche": "Zutaten",
    "Hilfe:Allein": "Nichts verweist hierher",
}
GERMAN_NAMES = {"index.html", "Öl_&_Essig.html", "Abmelden/Logout.html", "Kategorie/Küche.html", "Hilfe/Allein.html"}
GERMAN_NAMES |= {"Datei/Tafel.png.html", "Datei/Heft.pdf.html"}


def assert_folds_and_sorts(mirror, folds=True):
    with tab(width=1200) as browser:
        page = browser.open(mirror / "Öl_&_Essig.html")
        page.locator("th.headerSort").click()
        assert page.locator("table.sortable td").all_inner_texts() == ["4", "30"]
        if folds:
            page.get_by_text("Verborgen").wait_for(state="hidden")
            page.locator(".mw-collapsible-toggle").click()
        page.get_by_text("Verborgen").wait_for()
        assert browser.errors == []


def test_mediawiki_in_each_skin(tmp_path):
    with programs.mediawiki("/kunde/artikel/") as wiki:
        wiki.upload(programs.FILES)
        wiki.write(GERMAN_PAGES)
        for skin in ("vector-2022", "timeless", "monobook", "minerva"):
            wiki.configure(wgDefaultSkin=skin)
            mirror = Mirror(tmp_path / skin)
            assert "using the preset mediawiki" in first_copy(mirror, wiki.url + "Hauptseite").err
            assert pages(mirror) == GERMAN_NAMES, skin
            assert (mirror / "images/Heft.pdf").read_bytes() == programs.PDF
            assert matching(r"action=(?!feed)|oldid=|Spe[cz]ial:(?!All)", wiki.server.asked()) == []
            assert "load.php" not in mirror.w3mir("verify").out
            # That skin folds nothing on the site either.
            assert_folds_and_sorts(mirror, folds=skin != "minerva")


@pytest.mark.parametrize("articles", ["/kunde/w/index.php?title=", "/kunde/w/index.php/"], ids=["query", "path"])
def test_a_private_mediawiki_over_time(mirror, articles):
    with programs.mediawiki(articles) as wiki:
        wiki.configure(wgGroupPermissions={"*": {"read": False}, "user": {"read": True, "edit": True}})
        wiki.upload(programs.FILES)
        wiki.write(GERMAN_PAGES)
        first_copy(mirror, wiki.url + "Hauptseite", *wiki.login)
        assert pages(mirror) == GERMAN_NAMES
        assert matching(r"action=(?!feed)|Benutzer|Spe[cz]ial:(?!All|Anmelden)", wiki.server.asked()) == []
        assert not any(re.search(r"[0-9a-f]{40}(\+|%2B)", mirror.text(name)) for name in GERMAN_NAMES)
        assert changes_of_update(mirror, "-fa") == []

        wiki.write({"Öl & Essig": GERMAN_PAGES["Öl & Essig"] + " Neu", "Senf": "Auch allein"})
        wiki.server.asked()
        assert changes_of_update(mirror) == [f"M {wiki.url}%C3%96l_%26_Essig", f"A {wiki.url}Senf"]
        assert len(wiki.server.asked()) <= 12
    assert_folds_and_sorts(mirror)
    assert "under a login" in mirror.w3mir("disc", mirror.root.parent / "disc").err


@pytest.mark.parametrize(("path_info", "private"), [(False, True), (True, False)], ids=["query-private", "path"])
def test_dokuwiki_over_time(mirror, path_info, private):
    with programs.dokuwiki(path_info=path_info, private=private) as wiki:
        wiki.upload(programs.FILES)
        start = "[[arbres:aulne]] [[arbres:orme]] [[à écrire]] {{:heft.pdf}} {{:tafel.png?50}}"
        wiki.write({"accueil": start, "arbres:aulne": "Ripisylve {{:tafel.png?50}}", "arbres:orme": "Graphiose"})
        wiki.write({"loin:tres:seule": "Orpheline"})
        assert "using the preset dokuwiki" in first_copy(mirror, wiki.url, *wiki.login * private).err
        names = {"index.html", "arbres/aulne.html", "arbres/orme.html", "loin/tres/seule.html", "media/tafel.png.html"}
        assert pages(mirror) == names
        assert {"media/heft.pdf", "media/tafel.png", "media/tafel-50.png"} <= set(mirror.files())
        assert matching(r"do=(?!index|login)|taskrunner", wiki.server.asked()) == []
        assert not any(re.search(r'sectok(=|" value=")\w', mirror.text(name)) for name in names)
        assert changes_of_update(mirror, "-fa") == []

        wiki.write({"arbres:aulne": "Glutineux {{:tafel.png?50}}", "arbres:orme": ""})
        wiki.server.asked()
        changed = sorted(changes_of_update(mirror))
        assert [(line[0], re.split("[:/]", line)[-1]) for line in changed if "arbres" in line] == [
            ("D", "orme"),
            ("M", "aulne"),
        ]
        assert len(wiki.server.asked()) <= (18 if private else 12)
    assert_opens_cleanly(mirror, "index.html", "arbres/aulne.html")

    disc = mirror.root.parent / "disc"
    assert ("under a login" in mirror.w3mir("disc", disc).err) == private
    with tab() as browser:
        page = browser.open(disc / "index.html")
        page.get_by_role("searchbox").fill("glutineux")
        page.locator("a[href*='arbres/aulne.html']").first.wait_for()


@pytest.mark.parametrize(
    ("structure", "theme"), [("/%postname%/", "twentytwentyone"), ("", "twentytwentythree")], ids=["named", "query"]
)
def test_wordpress_over_time(mirror, structure, theme):
    with programs.wordpress(structure, theme) as blog:
        blog.upload(programs.FILES)
        uploads = f"{blog.url}wp-content/uploads"
        text = f"<img src={uploads}/tafel.png> <a href={uploads}/heft.pdf>Notes</a> " + "word " * 99
        titles = enumerate(("Reed", "Sedge", "Rush", "Moss"), 1)
        posts = [{"post_title": title, "post_content": text, "post_date": f"2020-0{n}-01"} for n, title in titles]
        reed, *_, about = blog.write([*posts, {"post_title": "About", "post_content": "Us", "post_type": "page"}])
        assert "using the preset wordpress" in first_copy(mirror, blog.url).err
        reed_file, about_file = ("reed.html", "about.html") if structure else (f"{reed}.html", f"{about}.html")
        assert {"index.html", reed_file, about_file, "page/2.html" if structure else "paged/2.html"} <= pages(mirror)
        assert {"wp-content/uploads/heft.pdf", "wp-content/uploads/tafel.png"} <= set(mirror.files())
        junk = r"wp-json|rest_route|xmlrpc|wp-login|replytocom|/feed/|feed=(?!atom&s=|comments-atom)"
        assert matching(junk, blog.server.asked()) == []
        assert changes_of_update(mirror, "-fa") == []

        blog.write([{"ID": reed, "post_content": text + "Thatch"}, {"ID": about, "post_content": "Wetlanders"}])
        blog.server.asked()
        assert len(changes_of_update(mirror)) == 2
        assert len(blog.server.asked()) <= 12
    assert "Thatch" in mirror.text(reed_file) and "Wetlanders" in mirror.text(about_file)
    assert_opens_cleanly(mirror, "index.html", reed_file)


@pytest.mark.parametrize(
    ("preset", "start", "folder"), [("cgit", "/cgit/", "tool"), ("gitweb", "/gitweb/index.cgi", "work/_git")]
)
def test_a_repository_browser(mirror, preset, start, folder):
    with programs.repository() as repository:
        names = "README", "src/main.c", "src/log/logout.c"
        commits = [repository.commit(names[number % 3], f"version {number}\n") for number in range(12)]
        repository.git("tag", "-a", "-m", "First", "v1")
        assert f"using the preset {preset}" in first_copy(mirror, repository.url + start).err
        assert {"index.html", *(f"{folder}/commit/{commit}.html" for commit in commits)} <= pages(mirror)
        assert "version" in mirror.text(f"{folder}/tree/src/log/logout.c.html")
        asked = repository.server.asked()
        assert matching("snapshot|history|search|patch|atom", asked) == []
        assert len(asked) <= 55
        programs.next_second()
        assert changes_of_update(mirror) == []
    assert_opens_cleanly(mirror, f"{folder}/commit/{commits[-1]}.html")
