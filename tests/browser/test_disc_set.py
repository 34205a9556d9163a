"""A set of discs that take turns in one drive, in Chromium, from disk."""

import random
import shutil
from contextlib import closing

import pytest
from playwright.sync_api import expect
from support.browser import tab
from support.commands import Mirror
from support.discs import listing, search, titled
from support.site import Site, picture

pytestmark = pytest.mark.slow
expect.set_options(timeout=40_000)

QUICK_SEARCH = (
    '<form action="search.html"><input name="q" aria-label="Quick search"></form><script src="s.js"></script>'
)
OWN_SEARCH = """<p id="found"></p><script>
const words = new URLSearchParams(location.search).get("q");
found.append(Object.assign(document.createElement("a"), {href: "ap" + "ples.html", textContent: `Hit for ${words}`}));
</script>"""
SERVER_SEARCH = '<form action="/find.php" method="post"><input type="search" name="term" aria-label="Find"></form>'


def heavy(name, title, body):
    """A page with a picture that fills most of a disc."""
    noise = picture() + random.Random(name).randbytes(500_000)
    return {f"/{name}.html": titled(title, f'{body}<img src="{name}.png">'), f"/{name}.png": noise}


@pytest.fixture(scope="module")
def discs(tmp_path_factory):
    """The orchard's apples are on disc 1, and its own search is on disc 2, with the cellar."""
    folder = tmp_path_factory.mktemp("set")
    orchard = heavy("apples", "Apples", f"<p>Pick ripe apples.{QUICK_SEARCH}<a href=search.html>Onward</a>")
    orchard |= heavy("search", "Search", OWN_SEARCH) | {"/s.js": "1"}
    cellar = {f"/{number}.html": titled(f"Cask {number}", "<p>Cider of ripe apples.") for number in range(45)}
    cellar["/vacuum.html"] = titled("Vacuum", f'{SERVER_SEARCH}<a href="http://127.0.0.2:9/away">Away</a>')
    for name, routes in (("orchard", orchard), ("cellar", cellar)):
        with closing(Site(listing(routes))) as site:
            Mirror(folder / name).of(site, "Fixup: offline, placeholders").w3mir()
    Mirror(folder).w3mir("disc", "set", "orchard", "cellar", "--media", "1100k")
    places = {name: [disc.name for disc in folder.glob("set-*") if (disc / name).exists()] for name in PLACES}
    assert places == PLACES
    return folder


PLACES = {"orchard/apples.html": ["set-1"], "orchard/search.html": ["set-2"], "cellar/vacuum.html": ["set-2"]}


class Drive:
    def __init__(self, discs, root, reader):
        self._discs, self._root, self.reader = discs, root, reader

    def put_in(self, number):
        """0 leaves the drive empty."""
        shutil.rmtree(self._root, ignore_errors=True)
        if number:
            shutil.copytree(self._discs / f"set-{number}", self._root)

    def open(self, number, path="index.html"):
        self.put_in(number)
        return self.reader.open(self._root / path)


@pytest.fixture
def drive(discs, tmp_path):
    with tab() as reader:
        yield Drive(discs, tmp_path / "drive", reader)


def test_each_disc_searches_the_set_and_follows_a_swap(drive):
    page = drive.open(1)
    assert [hit["name"] for hit in search(page, "vacuum")] == ["_disc/disc-2.html#cellar/vacuum.html"]
    assert "On disc 2" in page.inner_text("#results")
    assert [hit["name"] for hit in search(page, "pick")] == ["orchard/apples.html"]
    drive.put_in(2)
    assert [hit["name"] for hit in search(page, "vacuum")] == ["cellar/vacuum.html"]
    assert [hit["name"] for hit in search(page, "pick")] == ["_disc/disc-1.html#orchard/apples.html"]


def test_a_disc_of_another_set_is_not_mixed_in(drive, discs):
    Mirror(discs).w3mir("disc", "set-9", "cellar")
    page = drive.open(1)
    assert search(page, "pick")
    drive.put_in(9)
    assert not search(page, "pick ") and [hit["title"] for hit in search(page, "vacuum")] == ["Vacuum"]


def test_the_search_works_again_once_the_disc_is_back(drive):
    page = drive.open(1)
    drive.put_in(0)
    assert not search(page, "apples") and "Is the disc in the drive?" in page.inner_text("#status")
    drive.put_in(1)
    assert search(page, "pick")[0]["title"] == "Apples"


def test_the_filter_keeps_to_one_mirror_and_no_two_cards_read_the_same(drive):
    page = drive.open(1)
    assert page.locator("article h2").all_inner_texts() == ["The Manual (orchard)", "The Manual (cellar)"]
    expect(page.locator("article h2 a").first).to_have_css("text-decoration-line", "underline")
    assert len(search(page, "ripe")) == 20
    page.select_option("#mirror", "orchard")
    expect(page.locator("#results a")).to_have_text(["Apples"])


def test_back_returns_to_the_same_hit_and_more_moves_the_focus(drive):
    page = drive.open(2)
    search(page, "cider")
    page.press("#more", "Enter")
    expect(page.locator("#results a").nth(20)).to_be_focused()
    hit = page.locator("#results a").nth(32)
    hit.scroll_into_view_if_needed()
    title, top = hit.inner_text(), hit.bounding_box()["y"]
    hit.click()
    expect(page).to_have_title(title)
    page.go_back()
    expect(hit).to_be_focused()
    assert (page.locator("#results li").count(), hit.inner_text()) == (40, title)
    assert hit.bounding_box()["y"] == pytest.approx(top, abs=2)


def test_a_manuals_own_search_crosses_the_discs_both_ways(drive):
    page = drive.open(1, "orchard/apples.html")
    page.get_by_label("Quick search").fill("pears")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("This is on disc 2 of 2")
    drive.put_in(2)
    page.click("#next a")
    page.get_by_role("link", name="Hit for pears").click()
    expect(page.locator("h1")).to_have_text("This is on disc 1 of 2")
    assert not drive.reader.failed and not drive.reader.errors


def test_the_page_that_asks_for_a_disc_never_leads_to_no_file(drive):
    page = drive.open(1, "orchard/apples.html")
    page.get_by_role("link", name="Onward").click()
    expect(page.locator("#status")).to_have_text("Disc 1 is in the drive.")
    page.click("#next a")
    expect(page.locator("#status")).to_contain_text("Put in disc 2 first.")
    drive.put_in(2)
    page.click("#next a")
    expect(page).to_have_title("Search")
    page.go_back()
    page.click("#back")
    expect(page.locator("#status")).to_contain_text("Put in disc 1 first.")
    drive.put_in(1)
    page.click("#back")
    expect(page).to_have_title("Apples")
    assert not drive.reader.failed


def test_the_browsers_own_back_after_a_swap_finds_a_page(drive):
    page = drive.open(1, "orchard/apples.html")
    page.get_by_role("link", name="Onward").click()
    expect(page.locator("#status")).to_have_text("Disc 1 is in the drive.")
    page.go_back()
    expect(page).to_have_title("Apples")
    page.get_by_role("link", name="Onward").click()
    expect(page.locator("#status")).to_have_text("Disc 1 is in the drive.")
    drive.put_in(2)
    page.go_back()
    expect(page.locator("#status")).to_have_text("Disc 2 is in the drive. Put in disc 1 first.")
    drive.put_in(1)
    page.click("#back")
    expect(page).to_have_title("Apples")
    assert not drive.reader.failed


def test_a_form_for_the_dead_server_leads_to_our_search(drive):
    page = drive.open(2, "cellar/vacuum.html")
    page.get_by_label("Find").fill("cásk 17")
    page.keyboard.press("Enter")
    expect(page.locator("#results a")).to_have_text(["Cask 17"])
    assert (page.input_value("#query"), page.input_value("#mirror")) == ("cásk 17", "cellar")


def test_a_placeholder_has_a_way_back(drive):
    page = drive.open(2, "cellar/vacuum.html")
    page.get_by_role("link", name="Away").click()
    page.get_by_role("button", name="Back to the copy").click()
    expect(page).to_have_title("Vacuum")
