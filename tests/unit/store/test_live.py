"""The files that a run shares with those who watch it."""

from w3mirpy.store.live import LiveFolder


def test_a_refusal_does_not_pass_to_a_run_that_begins_in_the_same_second(tmp_path):
    live = LiveFolder(tmp_path)
    live.refuse(1_000_000)
    assert live.is_refused(1_000_000)
    live.lock()
    live.unlock()
    assert not live.is_refused(1_000_000)
