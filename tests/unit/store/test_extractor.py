"""Pages that are read together give the links that each would give alone."""

import os
from contextlib import closing
from functools import partial

import pytest
from support.site import page

from w3mirpy.config.load import load
from w3mirpy.store.extractor import LinkExtractor, Prerendered, Unread, Unreadable
from w3mirpy.store.model import Response

SITE = "http://site.test"


@pytest.fixture
def extractor(tmp_path):
    with closing(LinkExtractor(load(tmp_path, None, [f"URL: {SITE}/"]))) as extractor:
        yield extractor


def name_the_process(data, scan, source):
    return Prerendered(str(os.getpid()), None, ())


def end_a_helper(parent, data, scan, source):
    if os.getpid() != parent:
        os._exit(1)


def unread(number, size=10_000, prerender=name_the_process):
    body = page(f"{number}.html", text="x" * size).encode()
    return Unread(body, f"{SITE}/", Response(200, size=len(body), type="text/html"), (), (), "", prerender=prerender)


def targets(found):
    return [url for _, url, _ in found.edges]


@pytest.mark.parametrize(("count", "is_in_helper"), [(3, False), (30, True)])
def test_only_many_pages_are_worth_a_helper(extractor, count, is_in_helper):
    found = extractor.extract_together([unread(number) for number in range(count)])
    assert list(map(targets, found)) == [[f"{SITE}/{number}.html"] for number in range(count)]
    assert {each.prerendered.name != str(os.getpid()) for each in found} == {is_in_helper}


def test_a_page_that_ends_its_helper_does_not_cost_the_others_their_links(extractor):
    deadly = unread(1, 300_000, partial(end_a_helper, os.getpid()))
    before, lost, after = extractor.extract_together([unread(0), deadly, unread(2)])
    assert isinstance(lost, Unreadable)
    assert (targets(before), targets(after)) == ([f"{SITE}/0.html"], [f"{SITE}/2.html"])
