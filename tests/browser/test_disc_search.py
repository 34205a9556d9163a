"""A disc's front page and search, in Chromium, from disk."""

import random

import pytest
from support.browser import tab
from support.discs import extracted, listing, search, titled
from support.pdfs import make_pdf
from support.site import Answer

from w3mirpy.outputs.disc.files import Scratch
from w3mirpy.outputs.disc.search import postings
from w3mirpy.outputs.disc.search.reading import read
from w3mirpy.outputs.text.extraction import TextSource

MARKUP = "<img src=x onerror=alert(1)></script>"


def two_page_pdf():
    text = "BT /F 12 Tf 20 100 Td (The carburettor) Tj ET"
    font = "/Resources << /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >>"
    second = f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 200 200] /Contents 6 0 R {font} >>"
    one_page = make_pdf(more=[second, f"<< /Length {len(text)} >>\nstream\n{text}\nendstream"])
    return one_page.replace(b"<< /Type /Pages /Count 1 /Kids [3 0 R] >>", b"<</Type/Pages/Count 2/Kids[3 0 R 5 0 R]>>")


def test_search(serve, mirror, tmp_path):
    routes = {
        "/body.html": titled("Housework", "<h1>Vacuum</h1>" + "<p>vacuum the hall" * 40),
        "/longer.html": titled("How to vacuum a rug — Manual", "<p>Slowly."),
        "/own.html": titled("3.1. VACUUM — Manual", "<p>Reclaims storage."),
        "/fold #1.html": titled("Folding", "<p>Ein Café in der Straße, ΟΔΌΣ, Ёлка, Łódź, हिन्दी, ＷＩＤＥ, ﬁsh"),
        "/cjk.html": Answer(
            "<title>案内</title><p>東京都のデータベース".encode("cp932"), type="text/html; charset=shift_jis"
        ),
        "/kyoto.html": titled("Kyoto", "<p>京都と東の𠮷野家 데이터베이스를"),
        "/code.html": titled("Code", "<p>Run pg_dump <b>bo</b>ld<script>scripted</script><!-- remark --><td>cell"),
        "/notes.txt": "A plain file.\nIt mentions the hall, too.",
        "/book.pdf": two_page_pdf(),
        "/broken.pdf": b"%PDF-1.4 and no more",
        "/hidden.html": titled("Hidden", "hall", '<meta name="robots" content="noindex">'),
        "/hidden.txt": Answer("hall", headers={"X-Robots-Tag": "noindex"}),
        "/markup.html": titled(MARKUP, "<p>hostile " + MARKUP.replace("<", "&lt;")),
    }
    routes = listing(routes, MARKUP)
    routes["/"] = routes["/"].replace(" #1", " %231")
    mirror.of(serve(routes)).w3mir()
    assert "broken.pdf is left out of the search" in mirror.w3mir("disc", tmp_path / "disc.iso").err
    front = extracted(tmp_path / "disc.iso") / "index.html"

    with tab(width=320) as reader:
        page = reader.open(front)

        def names(query):
            return [hit["name"] for hit in search(page, query)]

        assert names("vacuum") == names("VAC") == ["own.html", "longer.html", "body.html"]
        assert sorted(names("hall")) == ["body.html", "notes.txt"]
        assert names("hall, mention") == ["notes.txt"]
        assert names("cafe STRASSE οδος елка lodz हिन्दी wide fish") == names("CAFÉ") == ["fold #1.html"]
        assert search(page, "cafe strasse")[0]["marked"] == ["Café", "Straße"]
        assert names("東京") == names("ﾃﾞｰﾀ") == names("ス") == ["cjk.html"]
        assert names("𠮷野") == names("데이터") == ["kyoto.html"]
        assert sorted(names("京都")) == ["cjk.html", "kyoto.html"]
        assert names("pg_dump bold cell") == names("dump") == ["code.html"]
        assert names("scripted") == names("remark") == names("constructor") == names("(.*") == []
        assert "Nothing found" in page.inner_text("#status")
        assert (names("follow"), names("carburettor")) == (["book.pdf"], ["book.pdf#page=2"])

        [hit] = search(page, "hostile")
        assert (hit["title"], hit["snippet"]) == (MARKUP, f"hostile {MARKUP}")
        assert page.inner_text("h1") == page.title() == MARKUP and not page.query_selector("img")
        assert page.evaluate("document.documentElement.scrollWidth") == 320

        search(page, "folding")
        page.click("#results a")
        assert page.title() == "Folding"
        page.go_back()
        assert page.inner_text("#results a") == "Folding"
        assert not reader.errors and not reader.failed

        (front.parent / "_disc/search/w0.js").write_text("decayed(")
        assert not search(reader.open(front), "hall") and "w0.js is missing or damaged" in reader.text()

    with tab(java_script_enabled=False, color_scheme="dark") as reader:
        page = reader.open(front)
        assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(23, 24, 27)"
        page.click("article h2 a")
        assert page.url.endswith("/mirror/index.html")


def test_a_large_index_is_small_complete_and_loaded_in_parts(serve, mirror, tmp_path):
    chance = random.Random(3)
    words = ["".join(chance.choices("abcdefghijklmnop", k=chance.randint(4, 9))) for _ in range(20_000)]
    weights = [1 / rank**1.1 for rank in range(1, len(words) + 1)]
    texts = [chance.choices(words, weights, k=3000) for _ in range(100)]
    routes = {
        f"/{number}.html": titled(f"Page {number}", "".join(f"<span>{word}</span>\n" for word in text))
        for number, text in enumerate(texts)
    }
    mirror.of(serve(listing(routes))).w3mir()
    mirror.w3mir("disc", disc := tmp_path / "disc")
    shards = list(disc.glob("_disc/search/*"))
    size = sum(path.stat().st_size for path in (*shards, disc / "_disc/search.js"))
    assert 0.10 < size / sum(map(len, mirror.files().values())) <= 0.25

    with tab() as reader:
        page = reader.open(disc / "index.html")
        loaded = []
        page.on("request", lambda request: loaded.append(request.url))
        for turn, word in enumerate((*(words[rank][:5] for rank in range(2000, 20_000, 3000)), min(words), max(words))):
            holders = {f"{at}.html" for at, text in enumerate(texts) if any(each.startswith(word) for each in text)}
            assert {hit["name"] for hit in search(page, word)} == holders
            assert turn or 0 < len(loaded) < len(shards) / 2
        assert len(search(page, words[0])) == 20 and page.inner_text("#status") == "100 results"
        page.click("#more")
        page.wait_for_selector("#results li:nth-child(40)")


def test_a_link_to_another_disc_names_it_and_the_file(serve, mirror, tmp_path):
    files = {f"/{name}.bin": random.Random(name).randbytes(300_000) for name in ("a", "b c")}
    mirror.of(serve(listing(files)), "Fixup: offline").w3mir()
    mirror.w3mir("disc", tmp_path / "set", "--media", "600k")
    with tab() as reader:
        page = reader.open(tmp_path / "set-2/index.html")
        assert "disc 2 of 2" in reader.text()
        page.click("article h2 a")
        assert page.inner_text("h1") == "This is on disc 1 of 2"
        reader.open(tmp_path / "set-1/mirror/index.html").click("a >> nth=1")
        page.wait_for_url(lambda url: "/disc-2.html#" in url)
        assert page.inner_text("article") == "Put in disc 2. Then open mirror/b c.bin on it."
        assert (tmp_path / "set-2/mirror/b c.bin").exists() and not reader.errors


def test_sorting_on_disk_gives_what_sorting_in_memory_does(tmp_path, monkeypatch):
    chance, paths = random.Random(5), [f"m/{number}.html" for number in range(150)]
    readings = []
    for number, path in enumerate(paths):
        words = chance.choices(["ab", "abc", "a_b", "b", "﨎", "𠮷", "é"], k=4)
        link = f'<a href="{chance.randrange(150)}.html">{words[1]}</a>'
        (source := tmp_path / f"{number}.html").write_text(titled(words[0], " ".join([link, *words])), "utf-8")
        readings += read(TextSource(str(source), "text/html"), path)

    def weighed():
        found = postings.Postings(Scratch(tmp_path), {path: number for number, path in enumerate(paths)}, 5)
        for number, reading in enumerate(readings):
            found.add(number, reading)
        return list(found.weighed())

    in_memory = weighed()
    assert [term for term, _ in in_memory] == ["a", "a_b", "ab", "abc", "b", "e", "𠮷", "﨎"]
    monkeypatch.setattr(postings, "_HELD_BYTES", 1)
    assert weighed() == in_memory


def test_phrases_and_snippets_go_by_the_content(serve, mirror, tmp_path):
    menus = (
        '<a class="mw-jump-link" href="#nav">Jump to navigation</a><div id="sidebar"><a href="/">Main page</a></div>'
    )
    routes = {
        "/in-order.html": titled("Alder", f"{menus}<p>A tree of the <b>wet</b>, cold ground."),
        "/apart.html": titled("Birch", f"{menus}<p>The ground is cold and wet."),
    }
    mirror.of(serve(listing(routes))).w3mir()
    mirror.w3mir("disc", disc := tmp_path / "disc")
    with tab() as reader:
        page = reader.open(disc / "index.html")
        assert len(search(page, "wet cold")) == 2
        for query in ('"wet cold"', "“WET cold” tree"):
            assert [hit["name"] for hit in search(page, query)] == ["in-order.html"]
        assert search(page, '"cold wet"') == search(page, '"wet col"') == []
        assert search(page, "alder")[0]["snippet"] == "A tree of the wet, cold ground."


@pytest.mark.slow
def test_phrases_are_found_where_the_text_does_not_fit_the_index(serve, mirror, tmp_path):
    chance = random.Random(4)
    words = ["".join(chance.choices("abcdefghijklmnop", k=7)) for _ in range(300)]
    texts = [chance.choices(words, k=4000) for _ in range(30)]
    routes = {f"/{number}.html": titled(f"Page {number}", " ".join(text)) for number, text in enumerate(texts)}
    mirror.of(serve(listing(routes))).w3mir()
    mirror.w3mir("disc", disc := tmp_path / "disc")
    assert sum(path.stat().st_size for path in disc.glob("_disc/search/*")) < sum(map(len, mirror.files().values())) / 4
    with tab() as reader:
        page = reader.open(disc / "index.html")
        for number in range(0, 30, 5):
            phrase = " ".join(texts[number][3500:3505])
            assert [hit["name"] for hit in search(page, f'"{phrase}"')] == [f"{number}.html"]
            assert "phrase not confirmed" in page.inner_text("#results")
