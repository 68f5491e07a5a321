import random

import pytest

from analysis.repository.edits import touched
from analysis.repository.words import holds_word


def source(lines):
    return [b"def handler_%d(request): return respond(request, %d)" % (number, number) for number in range(lines)]


def test_little_of_a_long_file_is_touched_by_a_small_edit():
    old = source(2000)
    new = [b"import os", *old[:900], *old[901:]]
    found = touched(b"\n".join(old), b"\n".join(new))
    assert holds_word(b"handler_900", found)
    assert len(found) < 6000


@pytest.mark.parametrize("seed", range(40))
def test_every_name_that_an_edit_takes_away_is_in_what_it_touched(seed):
    chance = random.Random(seed)
    old = source(chance.choice([1, 19, 20, 400, 3000]))
    new = list(old)
    for _ in range(chance.choice([1, 3, 200])):
        at = chance.randrange(len(new))
        new[at] = chance.choice([b"", new[at].replace(b"(", b"s(", 1), new[at].replace(b"def ", b"def _"), new[0]])
    names = {line.split()[1].partition(b"(")[0] for line in set(old) - set(new)}
    found = touched(b"\n".join(old), b"\n".join(new))
    assert [name for name in names if not holds_word(name, found)] == []


def test_a_name_that_grows_at_the_end_of_the_file_is_touched():
    assert holds_word(b"LIMIT", touched(b"export LIMIT", b"export LIMITS"))
