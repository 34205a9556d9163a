"""Headers, menus and styles that scripts set work from disk, also after the links have been read again."""

from support.browser import tab
from support.site import Answer, page, picture, redirect

START = page(
    '<form action="read.php"><select id="get" name="n" onchange="form.submit()">'
    '<option value=""><option>2</select></form>',
    '<select id="jump" onchange="location = value"><option><option value="/old">old</select>',
    '<a id="mail" href="/cdn-cgi/l/email-protection#2a4b6a48">mail</a>',
    '<p id="banner" data-wide="/media/a.png">x<script>banner.style.background = `url(${banner.dataset.wide})`</script>',
    head='<meta charset="shift_jis">',
)
ROUTES = {
    "/": Answer(START, headers={"Link": '</api>; rel="https://api.w.org/", </s.css>; title="a,b"; rel=stylesheet'}),
    "/s.css": 'p:before{content:"表";color:red;background:url(/b.png)}'.encode("cp932"),
    "/read.php": redirect("/"),
    "/read.php?n=2": page(text="second"),
    "/old": Answer(page(), headers={"Refresh": "1; url=/new"}),
    "/new": page(text="moved"),
    "/media/a.png": picture(),
    "/b.png": picture(),
}


def test_from_disk(serve, mirror):
    site = serve(dict(ROUTES))
    mirror.of(site).w3mir()
    mirror.of(site, "Fixup: offline").w3mfix()
    assert "b.png" in mirror.files()
    with tab() as reader:
        shown = reader.open(mirror / "index.html")
        assert shown.evaluate("getComputedStyle(banner, ':before').content") == '"表"'
        assert (mirror / "media/a.png").as_uri() in shown.evaluate("banner.style.background")
        assert shown.get_attribute("#mail", "href") == "mailto:a@b"
        assert reader.failed == []
        for menu, label, text in (("#get", "2", "second"), ("#jump", "old", "moved")):
            reader.open(mirror / "index.html").select_option(menu, label=label)
            shown.get_by_text(text).wait_for()

    site.routes["/"] = Answer(START, headers={"ETag": '"same body, no header"'})
    mirror.w3mir()
    assert "s.css" not in mirror.links("index.html")
