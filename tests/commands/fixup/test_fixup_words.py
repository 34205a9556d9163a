"""`Options: requisites`, `Fixup: pdf` and `Fixup: placeholders`, through the commands."""

import subprocess

from support.browser import tab
from support.pdfs import make_pdf, uri
from support.site import Answer, page, picture, redirect

from w3mirpy.links.pdf import scan_pdf


def site_with_outside_files(serve):
    other = serve(
        {
            "/s.css": "@import 'more.css';",
            "/more.css": "@font-face{src:url(f.woff2)}",
            "/f.woff2": Answer(b"wOF2", type="font/woff2"),
            "/frame/": page("onward.html", "<img src=f.png>"),
            "/frame/f.png": picture(),
            "/ad.png": picture(),
        },
        host="127.0.0.2",
    )
    parts = f"<iframe src={other.url}/frame/></iframe><img src={other.url}/ad.png><img src={other.url}/gone.png>"
    head = f"<link rel=stylesheet href={other.url}/s.css>"
    start = page("/elsewhere.html", f"{other.url}/about.html", "<img src=/up.png>", parts, head=head)
    return serve({"/docs/": start, "/up.png": picture()}), other


def test_requisites_come_from_any_host_which_is_not_crawled(serve, mirror):
    site, other = site_with_outside_files(serve)
    mirror.of(site, "Options: requisites", "Ignore: */ad.png", path="/docs/").w3mir()
    assert sorted(site.asked()) == ["/docs/", "/up.png"]
    assert sorted(other.asked()) == ["/f.woff2", "/frame/", "/frame/f.png", "/gone.png", "/more.css", "/s.css"]
    far = f"_external/127.0.0.2_{other.port}"
    assert mirror.links("index.html") == [
        f"{far}/s.css",
        f"{site.url}/elsewhere.html",
        f"{other.url}/about.html",
        f"_external/127.0.0.1_{site.port}/up.png",
        f"{far}/frame/index.html",
        f"{other.url}/ad.png",
        f"{other.url}/gone.png",
    ]
    assert mirror.links(f"{far}/frame/index.html") == [f"{other.url}/frame/onward.html", "f.png"]


def test_without_requisites_the_run_says_what_to_add(serve, mirror):
    site, other = site_with_outside_files(serve)
    assert "Options: requisites" in mirror.of(site, path="/docs/").w3mir().err
    assert (site.asked(), other.log) == (["/docs/"], [])


def test_an_inlined_file_follows_its_changes(serve, mirror):
    drawing = '<svg xmlns="http://www.w3.org/2000/svg"><path id="a" d="M1 1"/></svg>'
    start = page("<svg><use href=s.svg#a /><use href=bad.svg#a /></svg>")
    site = serve({"/": start, "/s.svg": drawing, "/bad.svg": drawing[:-9]})
    mirror.of(site).w3mir()
    site.routes["/s.svg"] = drawing.replace("M1 1", "M2 2")
    mirror.w3mir()
    assert 'd="M2 2"' in mirror.text("index.html")
    assert mirror.links("index.html")[1:] == ["bad.svg#a"]


def test_a_sprite_brings_no_script_and_cannot_swell(serve, mirror):
    drawing = '<svg xmlns="http://www.w3.org/2000/svg"><g id="a" onload="run()">%s</g></svg>'
    active = '<script>run()</script><a href="javascript:run()"/><set attributeName="href" to="javascript:run()"/>'
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 9}">' for n in range(5))
    site = serve(
        {
            "/": page("<svg><use href=s.svg#a /><use href=big.svg#a /></svg>"),
            "/s.svg": drawing % f"{active}<title>&lt;/title>&lt;img></title><img/>",
            "/big.svg": f'<!DOCTYPE svg [<!ENTITY e0 "text">{entities}]>' + drawing % "&e5;",
        }
    )
    mirror.of(site).w3mir()
    text = mirror.text("index.html")
    assert ("<defs" in text, "run()" in text, "<img" in text) == (True, False, False)
    assert mirror.links("index.html")[-1] == "big.svg#a"


def links_in(data):
    return [link.written + link.fragment for link in scan_pdf(data, "http://h/").links]


def test_links_in_pdfs_lead_to_the_copies_and_can_be_put_back(serve, mirror, tmp_path):
    actions = uri("guide/#part"), uri("/outside"), uri("mailto:a@b"), "/S /GoToR /D [0 /Fit] /F (old.pdf)"
    site = serve({"/d/": page("p/a.pdf", "p/signed.pdf", "p/locked.pdf"), "/d/guide/": page()})
    original = make_pdf(*actions, catalog=f"/URI << /Base ({site.url}/d/) >>")
    (tmp_path / "open.pdf").write_bytes(make_pdf(uri("/d/guide/")))
    untouchable = {
        "p/signed.pdf": make_pdf(uri("/d/guide/"), catalog="/Perms << /DocMDP << /ByteRange [0 1 2 3] >> >>"),
        "p/locked.pdf": subprocess.check_output(
            ["qpdf", "--encrypt", "", "o", "256", "--", tmp_path / "open.pdf", "-"]
        ),
        "new one.pdf": make_pdf(),
    }
    site.routes |= {f"/d/{name}": data for name, data in untouchable.items()}
    site.routes |= {"/d/p/a.pdf": original, "/d/p/old.pdf": redirect("../new%20one.pdf")}
    said = mirror.of(site, "Fixup: run, pdf", path="/d/").w3mir().err
    files = mirror.files()
    assert files["p/a.pdf"].startswith(original)
    expected = ["../guide/index.html#part", f"{site.url}/outside", "mailto:a@b", "../new one.pdf"]
    assert links_in(files["p/a.pdf"]) == expected
    subprocess.run(["qpdf", "--check", mirror / "p/a.pdf"], check=True, capture_output=True)
    assert expected[0].encode() in subprocess.check_output(["pdfinfo", "-url", mirror / "p/a.pdf"])
    assert untouchable.items() <= files.items()
    assert "signed.pdf stay as they are: it is signed" in said
    assert "locked.pdf stay as they are: it is encrypted" in said
    mirror.w3mir()
    assert mirror.files() == files
    mirror.of(site, path="/d/").w3mfix()
    assert mirror.files()["p/a.pdf"] == original


def test_placeholders_name_the_address_and_go_when_unused(serve, mirror):
    far = "http://127.0.0.9:9/a?b=1&amp;c=%22'"
    inner = page(f"{far}#part", "gone.html", "mailto:a@b", "<img src=/up.png>", "../")
    site = serve({"/d/": page("in/", far), "/d/in/": inner})
    mirror.of(site, "Fixup: run, placeholders", path="/d/").w3mir()
    outside, dead, *others = mirror.links("in/index.html")
    assert others == ["mailto:a@b", f"{site.url}/up.png", "../index.html"]
    assert (mirror.dangling(), len(mirror.files())) == ([], 4)
    assert mirror.links(f"in/{dead}") == [f"{site.url}/d/in/gone.html"]
    with tab() as reader:
        shown = reader.open((mirror / "in").as_uri() + "/" + outside)
        assert "http://127.0.0.9:9/a?b=1&c=%22%27" in reader.text()
        assert shown.get_attribute("a", "href").endswith("%27#part")
    site.routes["/d/in/gone.html"] = page()
    mirror.w3mir()
    assert (mirror.links("in/index.html")[1], len(mirror.files())) == ("gone.html", 4)
    mirror.of(site, path="/d/").w3mfix()
    assert list(mirror.files()) == ["in/gone.html", "in/index.html", "index.html"]
    assert not (mirror / "_w3mir").exists()
