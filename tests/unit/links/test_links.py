"""What documents name, how addresses resolve, and which type and encoding a body has."""

import codecs

import pytest

from w3mirpy.links import charset, collector, media
from w3mirpy.links.scan import scan_text
from w3mirpy.links.visible import visible_lines
from w3mirpy.scope import urls
from w3mirpy.scope.roles import ACTION, GUESS, HINT, PAGE, REQUISITE
from w3mirpy.store.format1.scans import pack_scan, unpack_scan

FOLDER = "http://h/d/"
XHTML, XLINK = "http://www.w3.org/1999/xhtml", "http://www.w3.org/1999/xlink"


def named(data, media_type=media.HTML, label=""):
    scan = scan_text(data.encode() if isinstance(data, str) else data, FOLDER + "p", media_type, label)
    return {link.url.removeprefix(FOLDER): link.role for link in unpack_scan(pack_scan(scan)).links}


@pytest.mark.parametrize(
    ("text", "role", "expected"),
    [
        ('<img srcset="a,1.png 1x,b.png, c.png (x, y) 2w , data:,z">', REQUISITE, "a,1.png b.png c.png"),
        ("<link rel='Shortcut Icon' href=a><link rel=preload imagesrcset='b 1x'>", REQUISITE, "a b"),
        ("<body background=a><video poster=b><track src=c></video><param name=movie value=d>", REQUISITE, "a b c d"),
        ("<object codebase=lib data=a></object><applet archive='b.jar, c.jar'>", REQUISITE, "lib/a b.jar c.jar"),
        ("<img data-src=a.png data-zoom=/d/b.png data-title=Hello><div data-bg=/d/c>", REQUISITE, "a.png b.png c"),
        ("<p style='background:url(&eacute;)'><style>@import 'b';</style>", REQUISITE, "%C3%A9 b"),
        (
            "<svg><use href=a#i /><rect fill='url(b#p)' stroke='url(#q)'/></path><image xlink:href=c>",
            REQUISITE,
            "a b c",
        ),
        ("<svg><style>/**/ <![CDATA[*{fill:url(a)}]]></style><set attributeName=href to=b>", REQUISITE, "a b"),
        ("<iframe srcdoc='<iframe srcdoc=&quot;<img src=a>&quot;>'>", REQUISITE, "a"),
        ("<link rel=stylesheet href=a><base href=x/><base href=y/><img src=b>", REQUISITE, "a x/b"),
        ("<a href=a></a><base target=_top><base href=x/><svg><base href=y/ /></svg>", PAGE, "x/a"),
        ("<meta http-equiv=refresh content='1, Url = \"a\"b'><meta http-equiv=refresh content='1;url='>", PAGE, "a"),
        ("<form action=a><q cite=b><link rel=next href=c><a href='d #f'>", PAGE, "a b c d%20"),
        ("<form method=POST action=a><a rel=nofollow href=b?x><a data-method=delete href=c>", ACTION, "a b?x c"),
        ("<select><option value=a.html><option value=/d/b><option value=Europe/Oslo></select>", PAGE, "a.html b"),
        (
            "<form action=a?x><input type=hidden name=h value=&amp;><select name=n><option>b c",
            PAGE,
            "a?x a?h=%26&n=b+c",
        ),
        ("<form action=a><select name=sort><option>b</form><form action=a><input><select name=n><option>c", PAGE, "a"),
        ("<form action=a><select name=country><option>no</select></form>", PAGE, "a a?country=no"),
        ("<form action=a><select name=n><option>1</select><button>Add to basket</button>", PAGE, "a"),
        ("<p data-all='a.png, b.png|c.png'><embed flashvars='x=1&f=s%2Fd.flv'>", GUESS, "a.png b.png c.png s/d.flv"),
        ("<link rel=preconnect href=a><a ping='b c'>", HINT, "a b c"),
        ("<p onclick=\"f('a.gif')\" data-full=b.jpg><a href='javascript:o(\"c.htm\")'>", GUESS, "a.gif b.jpg c.htm"),
        ("<p title='<img src=a>'>url(b) <input value=c.png><style>@namespace url(d);</style>", 0, ""),
    ],
)
def test_places_in_html(text, role, expected):
    assert named(text) == dict.fromkeys(expected.split(), role)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<?xml-stylesheet href='a'?><svg><title/><image href='b'/><![CDATA[<image href='no'/>]]></svg>", "a b"),
        (f"<s:svg xmlns:s='http://www.w3.org/2000/svg' xmlns:l='{XLINK}'><s:image l:href='a'/></s:svg>", "a"),
        (f"<html xmlns='{XHTML}'><script src='a'/><textarea/><img src='b'/></html>", "a b"),
        (f"<data xmlns:x='{XHTML}'><img src='no'/><x:img src='a'/></data>", "a"),
        ("<data><link>no</link><a href='no'/></data>", ""),
        ("<rss><link> a?b&amp;c </link><link><![CDATA[d]]></link><enclosure url='e'/><guid>no</guid>", "a?b&c d e"),
        ("<feed xml:base='x/'><link rel='enclosure' href='a'/><logo>b</logo></feed>", "x/a x/b"),
    ],
)
def test_places_in_xml(text, expected):
    assert list(named(text, media.XML)) == expected.split()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('["a b","c.png",`d/e.js?v=1`,"f\\/g.css"]', "c.png d/e.js?v=1 f/g.css"),
        ('s.background = "url(a.png)"; w("<img src=\\"b (1).gif\\">")', "a.png b%20(1).gif"),
        ('x = "Could not load app.js"; y = "" + e.css + ""; f(a.json); z = ".png"', ""),
        ("""l = ["a.png", "b.js"]; h = "<img src='logos/" + l[0]""", "a.png b.js logos/a.png"),
        ('"http://elsewhere/a.js" "http://h/d/b.js"', "b.js"),
    ],
)
def test_guesses_in_scripts(text, expected):
    assert named(text, media.SCRIPT) == dict.fromkeys(expected.split(), GUESS)


def test_a_second_byte_is_not_a_backslash():
    data = 'a{content:"表"}b{background:url(表.png)}'.encode("cp932")
    (link,) = scan_text(data, FOLDER, media.CSS, "shift_jis").links
    assert (link.url, data[slice(*link.spans)].decode("cp932")) == (FOLDER + "%E8%A1%A8.png", "表.png")


def test_short_links_against_a_long_base_cannot_fill_the_memory(monkeypatch):
    monkeypatch.setattr(collector, "_MOST_URL_TEXT", 100_000)
    text = f"<base href={'x' * 5000}/>" + "".join(f"<a href={number}>" for number in range(100))
    scan = scan_text(text.encode(), FOLDER, media.HTML)
    assert (len(scan.links), scan.problems) == (19, ["too many links: the rest are left as they are"])


@pytest.mark.parametrize(
    ("reference", "codec", "expected"),
    [
        ("..\\a\t/./%2e%2E/b c|d", "utf-8", "http://h/b%20c%7Cd"),
        ("HTTP://BÜCHER.example:80?|", "utf-8", "http://xn--bcher-kva.example/?|"),
        ("//0x7f.1/%zz", "utf-8", "http://127.0.0.1/%zz"),
        ("http:a", "utf-8", "http://h/d/a"),
        ("é?é日#é", "cp1252", "http://h/d/%C3%A9?%E9%26%2326085%3B#%C3%A9"),
        ("?é", "utf-16-le", "http://h/d/?%C3%A9"),
        ("?０", "iso2022_jp", "http://h/d/?%1B$B%230%1B(B"),
    ],
)
def test_resolution(reference, codec, expected):
    assert urls.join(FOLDER, reference, codec) == expected


@pytest.mark.parametrize("reference", ["http://[x/", "http://", "//h:99999/", "//a b/", "\ud800"])
def test_malformed_references(reference):
    with pytest.raises(ValueError):
        urls.join(FOLDER, reference)


def test_identity():
    documents = [
        ["http://h/~a", "https://h/%7ea#f", "http://u:p@h/~%61?", "http://h/~a;jsessionid=1?PHPSESSID=2"],
        ["http://h/a/", "http://h/a/?C=N;O=D", "http://h/a/?sid=" + "0" * 32],
        ["http://h/a%2f", "http://h/a%2F"],
        *([f"http://h/{rest}"] for rest in ("a", "A", "a//", "a/?sid=7", "a?x&y", "a?y&x", "a?C=N")),
        ["http://h:8443/a"],
        ["https://h:8443/a"],
    ]
    identities = [{urls.identity(url) for url in spellings} for spellings in documents]
    assert len(set.union(*identities)) == sum(map(len, identities)) == len(documents)


PADDING = b" " * 2000


@pytest.mark.parametrize(
    ("data", "media_type", "header", "codec"),
    [
        (codecs.BOM_UTF8 + b"<meta charset=koi8-r>", media.HTML, "big5", "utf-8"),
        (b"<meta charset=koi8-r>\xe9", media.HTML, "latin1", "cp1252"),
        (b"<meta charset=koi8-r>\xe9", media.HTML, "nonsense", "koi8-r"),
        (b"<meta name=viewport charset=' SJIS '>\xe9", media.HTML, "", "cp932"),
        (b"<meta content='text/html;charset=koi8-r;' http-equiv=Content-Type>\xe9", media.HTML, "", "koi8-r"),
        (b"<meta content='charset=big5'><!--<meta charset=big5>--><title><meta charset=big5>", media.HTML, "", "utf-8"),
        (b"<head><style>%s</style><meta charset=koi8-r>\xe9" % PADDING, media.HTML, "", "koi8-r"),
        (b"<p>%s<meta charset=koi8-r>\xe9" % PADDING, media.HTML, "koi8-r", "koi8-r"),
        (b"<p>%s<meta charset=koi8-r>Le caf\xe9 co\xfbte tr\xe8s cher" % (PADDING * 3), media.HTML, "", "cp1252"),
        (b"<meta charset=utf-16>\xc3\xa9", media.HTML, "", "utf-8"),
        (b"<?xml version='1.0' encoding='koi8-r'?><html>\xe9", media.HTML, "", "koi8-r"),
        (b"<!doctype html>\xc3\xa9", media.HTML, "", "utf-8"),
        (b'@charset "koi8-r";\xe9', media.CSS, "", "koi8-r"),
        (b'@charset "utf-8";\xe9', media.CSS, "koi8-r", "koi8-r"),
        (b"p{content:'\xe9'}", media.CSS, "koi8-r", "koi8-r"),
        (b"<?xml version='1.0'?><svg>\xe9</svg>", media.SVG, "koi8-r", "koi8-r"),
        (b"<svg>\xe9</svg>", media.SVG, "koi8-r", "koi8-r"),
    ],
)
def test_the_encoding_is_a_browsers_and_survives_without_the_header(data, media_type, header, codec):
    decided, edits = charset.decide(data, media_type, header)
    for start, end, text in edits:
        data = data[:start] + text.encode() + data[end:]
    assert decided == codec
    assert charset.decide(data, media_type, "") == (codec, [])


@pytest.mark.parametrize(("codec", "label"), [("utf-16", ""), ("utf-16-be", "utf-16be"), ("iso2022_jp", "iso-2022-jp")])
def test_encodings_in_which_ascii_is_not_ascii(codec, label):
    assert named("七<a href='日.html'>".encode(codec), label=label) == {"%E6%97%A5.html": PAGE}


@pytest.mark.parametrize(
    ("data", "codec"),
    [(b"\x1b$B-!\x7e\x7e\x1b(I1\x1b(J\xff<a href=X>", "iso2022_jp"), (b"\xff\xfe\x00\xd8X\0!", "utf-16-le")],
)
def test_an_edit_changes_no_other_byte(data, codec):
    at = charset.scannable(data, codec).index(b"X")
    assert charset.edited(data, codec, [(at, at + 1, "Y")]) == data.replace(b"X", b"Y")


def test_an_undeclared_encoding_is_detected():
    text = "<p>Добро пожаловать на страницу нашего музея <a href=я>"
    assert named(text.encode("cp1251")) == named(text.encode("koi8-r")) == {"%D1%8F": PAGE}


@pytest.mark.parametrize(
    ("header", "name", "head", "expected"),
    [
        ("", "a", b"\n<!DOCTYPE html>", media.HTML),
        ("*/*", "a", b"%PDF-1.4", media.PDF),
        ("", "a.css", b"p{}", media.CSS),
        ("", "a", b"words", media.TEXT),
        ("", "a", b"\0\1", media.BINARY),
        ("text/plain", "a.html", b"<html>", media.TEXT),
        ("Text/HTML ; charset=x", "a.png", b"<p>", media.HTML),
        ("text/plain, text/html", "a", b"", media.HTML),
        ("image/png", "a.png", b"GIF89a", "image/gif"),
        ("application/octet-stream", "a", b"%PDF-1.4", media.PDF),
        ("application/octet-stream", "a", b"<html>", media.BINARY),
        ("text/plain; charset=latin1", "a.rpm", b"\xed\xab\xee\xdb\3\0", media.BINARY),
        ("text/plain", "a", "\ufeffa".encode("utf-16-le"), media.TEXT),
        ("text/html", "a", b"\n%PDF-1.4", media.PDF),
        ("text/css", "a", b"PK\3\4", "application/zip"),
        ("image/svg+xml", "a", b"a.html" + bytes(500) + b"<html>", media.BINARY),
        ("text/html", "a", b"\0\0\0<html>", media.HTML),
        ("text/html", "a.txt", b"notes", media.TEXT),
        ("application/x-javascript", "a", b"", media.SCRIPT),
    ],
)
def test_media_types(header, name, head, expected):
    assert media.decide(media.declared(header)[0], FOLDER + name, head) == expected


def test_visible_text():
    data = b"<style>p{}</style><p title='>'>One <b>t</b>wo<!-- no --><p>1 &lt; 2<script>x</script>"
    assert visible_lines(data, media.HTML) == ["One two", "1 < 2"]
