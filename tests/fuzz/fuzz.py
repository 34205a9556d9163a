"""Fuzzes one parser with atheris, which the test suite does not need.

pip install atheris && python tests/fuzz/fuzz.py html -max_total_time=60

The first argument is config, html, xml, css, robots or sitemap, and the rest are libFuzzer's. Keep a finding as a test.
"""

import contextlib
import re
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["w3mirpy"]):
    from w3mirpy.base.errors import ConfigError
    from w3mirpy.config.load import load
    from w3mirpy.links import charset, media
    from w3mirpy.links.scan import scan_text
    from w3mirpy.links.sitemap import parse_sitemap
    from w3mirpy.links.visible import visible_lines
    from w3mirpy.scope import roles, urls
    from w3mirpy.scope.robots import parse_robots
    from w3mirpy.store.format1.scans import pack_scan, unpack_scan

HERE = "http://h/d/p?q"
LABELS = ("", "", "utf-8", "latin1", "shift_jis", "gbk", "big5", "utf-16be", "iso-2022-jp", "euc-kr")
ROOT = Path(__file__).parents[2]


def document(media_type):
    def check(data):
        label = LABELS[len(data) % len(LABELS)]
        scan = unpack_scan(pack_scan(scan_text(data, HERE, media_type, label, old=len(data) % 3 == 0)))
        text = charset.scannable(data, scan.codec)
        assert charset.edited(data, scan.codec, []).endswith(data)
        visible_lines(data, media_type, label)
        spans = sorted(span for link in scan.links for span in zip(link.spans[::2], link.spans[1::2], strict=True))
        offsets = [0, *(offset for span in spans for offset in span), len(text)]
        assert offsets == sorted(offsets), "links overlap"
        for link in scan.links:
            if link.role:
                assert link.url.isascii()
                urls.host_and_port(urls.identity(link.url))

    return check


def config(data):
    if re.search(rb"(?is)include.*(?:[/~]|\.\.)", data.replace(b"\0", b"")):
        return  # It would read files outside the scratch folder.
    (scratch / ".w3mirrc").write_bytes(data)
    with contextlib.suppress(ConfigError):
        load(scratch).scope.judge("http://h/d/a.html", roles.PAGE)


def robots(data):
    parse_robots(data, "w3mir").rule_against(HERE)


def sitemap(data):
    try:
        listings = parse_sitemap(data, HERE)
    except ValueError as error:
        assert "the sitemap" in str(error)
    else:
        assert all(listing.url.startswith(urls.SCHEMES) for listing in listings)


MARKUP = b"""<meta charset=sjis><base href="//o/"><meta http-equiv=refresh content="0;url='a'"><a href="b#c" ping=d>
<img srcset="e 1x,f" data-src=g.png crossorigin W3MIRSRC=h style="mask:url(&quot;i&#35;j&quot;)"><!-- -->
<iframe srcdoc="&lt;a href=k>"></iframe><script>"l.js"</script><object codebase=m data=n archive=o>
<svg><use xlink:href="p#q"/><style><![CDATA[@import "r";]]></style><set attributeName=href values="s;t"/><desc><p>"""
TARGETS = {
    "config": (
        config,
        [
            b"URL: http://h/d/ x\nIgnore-RE: m{\\Qa\\E[b]+}i\nApply: s/(a)/\\U$1/g\nIgnore: *[a-z]?\nRate: 1,5k\n",
            *(path.read_bytes() for path in ROOT.glob("sample-configs/*") if path.is_file()),
        ],
    ),
    "html": (document(media.HTML), [MARKUP, *MARKUP.splitlines()]),
    "xml": (
        document(media.XML),
        [b"<?xml version='1.0'?><?xml-stylesheet href='a'?><html>" + MARKUP, b"<rss xml:base='a/'><link>b</link>"],
    ),
    "css": (document(media.CSS), [b'@charset "gbk";@import "a";p{mask:url(b\\29 #c);x:image-set("d" 1x)}/**/']),
    "robots": (robots, [b"User-agent: *\nDisallow: /d*%41$\nAllow: /\nCrawl-delay: 1.5\nSitemap: http://h/s"]),
    "sitemap": (sitemap, [b"<url><loc><![CDATA[http://h/]]></loc><lastmod>&#49;", b"http://h/a\n", b"\x1f\x8b\x08"]),
}

if __name__ == "__main__":
    target, seeds = TARGETS[sys.argv[1]]
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        (corpus := scratch / "corpus").mkdir()
        for number, seed in enumerate(seeds):
            (corpus / str(number)).write_bytes(seed)
        atheris.Setup([sys.argv[0], str(corpus), "-timeout=10", *sys.argv[2:]], target)
        atheris.Fuzz()
