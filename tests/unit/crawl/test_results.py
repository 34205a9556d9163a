"""Each result against each state of a copy: only the server's word that it is gone takes one away."""

import contextlib
import typing

import pytest

from w3mirpy.base.events import Observer
from w3mirpy.config.load import load
from w3mirpy.crawl.fetch import results
from w3mirpy.crawl.traversal import Traversal
from w3mirpy.crawl.trust import ChangeLists
from w3mirpy.crawl.update.apply import PassApplier
from w3mirpy.crawl.update.recorder import ResultRecorder
from w3mirpy.scope.reasons import Reason
from w3mirpy.store.extractor import LinkExtractor
from w3mirpy.store.model import OK, Response
from w3mirpy.store.objects import TemporaryFile, digest
from w3mirpy.store.scope_history import ScopeHistory
from w3mirpy.store.store import writing

URL = "http://h/file.bin"
OLD, NEW = b"old", b"new"
RESULTS = {
    "fetched": NEW,
    "not modified": results.NotModified(URL),
    "redirected": results.Redirected(URL, 301, "http://h/other.bin", ""),
    "missing": results.Missing(URL, 404),
    "broken": results.Broken(URL, "400 Bad Request"),
    "failed": results.Failed("500 Internal Server Error"),
    "skipped": results.Skipped(Reason.ROBOTS),
}
HISTORIES = {"no copy": [], "a copy": [OLD], "a copy that is gone": [OLD, RESULTS["missing"]]}


def one_pass(root, result, *options):
    """Records `result`, or a body, and applies the pass. Returns the hash that the record has before and after that."""
    settings = load(root, None, ["URL: http://h/", f"Queue: {URL}", f"Options: {', '.join(('recurse', *options))}"])
    with writing(root, print) as store, contextlib.closing(LinkExtractor(settings)) as extractor:
        if isinstance(result, bytes):
            file = TemporaryFile(store.objects.write_temporary(result), digest(result))
            result = results.Fetched(URL, Response(OK, file.hash, len(result), "application/octet-stream"), file, None)
        history, observer = ScopeHistory(store, settings.scope), Observer()
        traversal = Traversal(store, settings, history.fetch_scope)
        lists = ChangeLists(store, settings, traversal, observer)
        recorder = ResultRecorder(
            store, settings, traversal, history, extractor, lists, observer, lambda: None, add_only=False
        )
        recorded = recorder.record(store.resources.at(URL).id, result)
        PassApplier(store, settings, traversal, history, recorder.allocator, observer, add_only=False).apply(
            is_full_pass=True
        )
        traversal.finish()
        return recorded.response.hash, store.resources.at(URL).response.hash


def test_every_kind_of_result_for_a_document_is_tried():
    tried = {type(result) for result in RESULTS.values()} - {bytes}
    assert tried | {results.Fetched, results.SitemapRead, results.FeedRead} == set(typing.get_args(results.Result))


@pytest.mark.parametrize("state", HISTORIES)
@pytest.mark.parametrize("result", RESULTS)
def test_what_a_result_does_to_a_copy(tmp_path, state, result):
    for earlier in HISTORIES[state]:
        one_pass(tmp_path, earlier)
    recorded, applied = one_pass(tmp_path, RESULTS[result], "remove")
    if state == "no copy":
        assert recorded == applied == (digest(NEW) if result == "fetched" else "")
        return
    assert recorded == digest(OLD)
    last_word_is_gone = result in ("missing", "redirected") or (
        state == "a copy that is gone" and result != "not modified"
    )
    if result == "fetched":
        assert applied == digest(NEW)
    else:
        assert applied == ("" if last_word_is_gone else digest(OLD))
