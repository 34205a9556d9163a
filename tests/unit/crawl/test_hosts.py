"""How hard a host is pressed, by a clock that the test gives."""

from pathlib import Path

from w3mirpy.config.settings import Settings
from w3mirpy.crawl.fetch.hosts import Host

NEVER = float("inf")


def host(pace=0, **settings):
    return Host(Settings(Path(), **settings), pace, knows_robots=True)


def test_requests_go_one_at_a_time_under_a_pause_or_until_robots_txt_is_known():
    free, paused, unknown = host(connections=2), host(pause=1), Host(Settings(Path()), 0)
    free.active = paused.active = unknown.active = 1
    assert [each.ready_at for each in (free, paused, unknown)] == [0, NEVER, NEVER]
    free.active = 2
    assert free.ready_at == NEVER


def test_requests_that_fail_together_are_one_strike_and_later_ones_double_the_wait():
    down = host(retry_pause=1)
    assert [down.strike(began, 10, None, "down") for began in (1, 2)] == [True, False]
    waits = []
    for now in (20, 30):
        down.strike(now - 1, now, None, "down")
        waits.append(down.ready_at - now)
    assert waits == [2, 4]
    down.answered("http://h/")
    assert down.strikes == 0


def test_a_complaint_slows_the_pace_and_a_calm_run_eases_it():
    busy = host(pace=0.2)
    busy.strike(1, 2, 60, "429")
    assert (busy.ready_at, busy.next_pace) == (62, 0.4)
    assert [host(pace).next_pace for pace in (0.4, 0.025)] == [0.2, 0]
