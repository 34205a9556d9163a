"""How the lines of two texts are paired."""

import random

from w3mirpy.base.matching import LineMatcher


def test_the_steps_lead_from_the_old_text_to_the_new():
    chance = random.Random(1)
    for kinds in (2, 30, 1000):
        old, new = ([str(chance.randrange(kinds)) for _ in range(size)] for size in (500, 450))
        steps = LineMatcher(old, new).get_opcodes()
        rebuilt = [old[a:b] if action == "equal" else new[c:d] for action, a, b, c, d in steps]
        assert [line for part in rebuilt for line in part] == new
