"""Reading and replacing the links in PDFs."""

import subprocess

import pytest
from support.pdfs import make_pdf, uri

from w3mirpy.links.pdf import relink_pdf, scan_pdf

HERE = "http://h/dir/a.pdf"
OUTLINE = {
    "catalog": "/Outlines 5 0 R",
    "more": [
        "<< /Type /Outlines /First 6 0 R /Last 6 0 R /Count 1 >>",
        f"<< /Title (One) /Parent 5 0 R /A << {uri('outline.html')} >> >>",
    ],
}


def targets(data):
    return sorted(link.url.removeprefix("http://h/dir/") for link in scan_pdf(data, HERE).links)


def through_qpdf(tmp_path, data, *options):
    (tmp_path / "in.pdf").write_bytes(data)
    return subprocess.run(["qpdf", *options, tmp_path / "in.pdf", "-"], capture_output=True, check=True).stdout


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (make_pdf(uri("b.html#part"), uri("/top"), uri("mailto:a@b")), ["b.html", "http://h/top", "mailto:a@b"]),
        (make_pdf(**OUTLINE), ["outline.html"]),
        (make_pdf(f"{uri('a')} /Next [<< {uri('b')} >>]"), ["a", "b"]),
        (make_pdf(catalog=f"/OpenAction << {uri('a')} >>", page=f"/AA << /O << {uri('b')} >> >>"), ["a", "b"]),
        (make_pdf("/S /GoToR /D [0 /Fit] /F (sub/b c#1.pdf)"), ["sub/b%20c%231.pdf"]),
        (make_pdf("/S /GoToR /F << /Type /Filespec /UF <FEFF00E9002E007000640066> >>"), ["%C3%A9.pdf"]),
        (make_pdf("/S /GoToR /F << /FS /URL /F (http://o/b.pdf?x) >>"), ["http://o/b.pdf?x"]),
        (make_pdf("/S /Launch /Win << /F (..\\\\b.pdf) >>"), ["http://h/b.pdf"]),
        (make_pdf(uri("é.html"), uri("\\351.htm")), ["%C3%A9.htm", "%C3%A9.html"]),
        (make_pdf(uri("a"), "/S /GoToR /F (b)", catalog="/URI << /Base (http://o/x/) >>"), ["b", "http://o/x/a"]),
        (make_pdf(uri("a"), catalog="/URI << /Base (http://[) >>"), ["a"]),
        (make_pdf("/S 5 0 R /URI 6 0 R /Next 3 0 R", more=["/URI", "(indirect)"]), ["indirect"]),
        (make_pdf(f"{uri('a')} /Next 5 0 R", "/S /URI /URI 9 0 R", more=["]"]), ["a"]),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_links_are_found(data, expected):
    assert targets(data) == expected


def test_a_malformed_link_is_a_problem_and_the_rest_are_kept():
    scan = scan_pdf(make_pdf(uri("http://[x/"), uri("ok")), HERE)
    assert (scan.problems, len(scan.links)) == (["malformed link: http://[x/"], 1)


@pytest.mark.parametrize("form", ["", "--object-streams=generate", "--linearize"])
def test_relinking_appends_an_update_that_other_readers_accept(tmp_path, form):
    actions = (
        uri("/dir/page#part"),
        uri("http://o/stays"),
        "/S /GoToR /D [0 /Fit] /F (B.pdf)",
        "/S /GoToR /D [0 /Fit] /F (far.pdf)",
    )
    data = make_pdf(*actions, catalog=OUTLINE["catalog"] + " /URI << /Base (http://h/) >>", more=OUTLINE["more"])
    data = through_qpdf(tmp_path, data, form) if form else data
    changes = {
        "/dir/page#part": "page.html#part",
        "B.pdf": "b%20%C3%A9.pdf",
        "outline.html": "o.html",
        "far.pdf": "http://h/dir/far.pdf",
    }
    relinked = relink_pdf(data, changes)
    assert relinked.startswith(data)
    assert relinked == relink_pdf(data, changes)
    assert targets(relinked) == ["b%20%C3%A9.pdf", "far.pdf", "http://o/stays", "o.html", "page.html"]
    (path := tmp_path / "out.pdf").write_bytes(relinked)
    subprocess.run(["qpdf", "--check", path], capture_output=True, check=True)
    poppler = subprocess.run(["pdfinfo", "-url", path], capture_output=True, text=True, check=True)
    assert (poppler.stderr, poppler.stdout.split()[5::3]) == ("", ["page.html#part", "http://o/stays"])
    assert b"Follow me" in subprocess.check_output(["pdftotext", path, "-"])


def test_relinking_keeps_the_title_and_refuses_a_file_with_a_broken_index(tmp_path):
    data = make_pdf(uri("a"), more=["<< /Title (Kept) >>"]).replace(b"/Root 1 0 R", b"/Root 1 0 R /Info 5 0 R")
    (tmp_path / "out.pdf").write_bytes(relink_pdf(data, {"a": "a.html"}))
    assert b"Kept" in subprocess.check_output(["pdfinfo", tmp_path / "out.pdf"])
    with pytest.raises(ValueError, match="damaged"):
        relink_pdf(data.replace(b"/Catalog", b"/Catalog /Shifted true"), {"a": "a.html"})


def test_an_encrypted_file_is_read_but_not_changed(tmp_path):
    data = through_qpdf(tmp_path, make_pdf(uri("a")), "--encrypt", "", "owner", "256", "--")
    assert targets(data) == ["a"]
    with pytest.raises(ValueError, match="encrypted"):
        relink_pdf(data, {"a": "a.html"})


def test_a_signed_file_is_not_changed():
    field = "<< /FT /Sig /T (S) /V << /Type /Sig /ByteRange [0 1 2 3] /Contents <00> >> >>"
    data = make_pdf(uri("a"), catalog="/AcroForm << /Fields [5 0 R] /SigFlags 3 >>", more=[field])
    with pytest.raises(ValueError, match="signed"):
        relink_pdf(data, {"a": "a.html"})
