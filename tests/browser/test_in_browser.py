"""A copy, moved and opened from disk with no network, shows what the site showed."""

import hashlib
from dataclasses import replace
from urllib.parse import urlsplit

import pytest
from support import kinds
from support.browser import tab
from support.site import Answer, page

_SETTLED = "!document.querySelector('.waiting, meta[http-equiv=refresh]') && document.readyState == 'complete'"


def routes_of(sites):
    routes = {"/": page(*(f"{name}/" for name in sites))}
    for name, files in sites.items():
        for path, answer in files.items():
            answer = answer if isinstance(answer, Answer) else Answer(answer)
            body = answer.body.replace("@/", f"/{name}/") if isinstance(answer.body, str) else answer.body
            routes[f"/{name}/{path}"] = replace(answer, body=body)
    return routes


def view(reader, address, screenshot=None):
    shown = reader.open(address)
    shown.wait_for_function(_SETTLED)
    picture = screenshot and hashlib.sha1(shown.screenshot(path=screenshot)).hexdigest()
    return {"failed": [*reader.failed], "text": reader.text(), "part": urlsplit(shown.url).fragment, "looks": picture}


def views(reader, address, screenshot):
    first = view(reader, address, screenshot)
    links = reader.page.evaluate("[...document.querySelectorAll('.go')].map(a => a.href)")
    return [first, *(view(reader, link) for link in links)]


@pytest.mark.parametrize("kind", ["NAMES", "PLACES", "ENCODINGS", "OBSTACLES"])
def test_the_copy_looks_like_the_site(kind, serve, mirror, tmp_path):
    sites = getattr(kinds, kind)
    site = serve(routes_of(sites))
    mirror.of(site).w3mir()
    moved = mirror.root.rename(tmp_path / "moved #1")
    site.log.clear()
    with tab(offline=False, width=400, height=400) as online, tab(width=400, height=400) as offline:
        entries = offline.open(moved / "index.html").evaluate("[...document.links].map(a => a.href)")
        copies = {
            name: views(offline, entry, tmp_path / f"{name}-copy.png")
            for name, entry in zip(sites, entries, strict=True)
        }
        assert copies == {name: views(online, f"{site.url}/{name}/", tmp_path / f"{name}.png") for name in sites}
    assert [each.path for each in site.log if each.status == 404 and each.path != "/favicon.ico"] == []
