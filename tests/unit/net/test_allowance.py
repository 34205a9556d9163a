"""How many streams a server gets, by times that the test gives."""

from w3mirpy.net.http2.allowance import Allowance


def rounds(allowance, count, seconds_for):
    """The allowance after each round, where a reply's time depends on how many are under way."""
    history = []
    for _ in range(count):
        streams = allowance.streams
        for _ in range(max(streams, 4)):
            allowance.answered(seconds_for(streams))
        history.append(allowance.streams)
    return history


def test_a_server_that_is_far_away_but_not_busy_gets_sixteen():
    assert rounds(Allowance(None), 4, lambda streams: 0.5) == [8, 16, 16, 16]


def test_a_server_that_queues_requests_gets_few():
    assert max(rounds(Allowance(None), 100, lambda streams: 0.1 * streams)[2:]) <= 7


def test_a_slow_spell_halves_the_allowance_down_to_four_and_it_comes_back_slowly():
    allowance = Allowance(None)
    rounds(allowance, 3, lambda streams: 0.05)
    assert rounds(allowance, 3, lambda streams: 1) == [8, 4, 4]
    calm = rounds(allowance, 100, lambda streams: 0.05)
    assert (calm[6], calm[7], calm[-1]) == (4, 5, 16)


def test_a_refusal_leaves_fewer_than_were_under_way():
    allowance, seen = Allowance(16), []
    for among in (16, 9, 3, 1):
        allowance.refused(among)
        seen.append(allowance.streams)
    assert seen == [4, 4, 2, 1]


def test_the_config_is_the_limit():
    assert [max(rounds(Allowance(limit), 5, lambda streams: 0.05)) for limit in (1, 4, 9, 50)] == [1, 4, 9, 16]
