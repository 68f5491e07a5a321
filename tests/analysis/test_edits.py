import random
import re
from collections import Counter

import pytest

from analysis.repository.edits import touched
from analysis.repository.words import holds_word, offsets_of


def source(lines):
    return [b"def handler_%d(request): return respond(request, %d)" % (number, number) for number in range(lines)]


def test_little_of_a_long_file_is_touched_by_small_edits_and_a_long_insertion():
    old = source(2000)
    new = [b"import os", *old[:400], *[b"print(1)"] * 5000, *old[400:900], *old[901:]]
    dropped, _, near = touched(b"\n".join(old), b"\n".join(new))
    assert dropped == old[900] + b"\n"
    assert holds_word(b"handler_890", near)
    assert len(near) < 3000


@pytest.mark.parametrize("seed", range(200))
def test_every_line_that_an_edit_takes_away_is_dropped(seed):
    chance = random.Random(seed)
    old = [chance.choice([line, line, b"", b"}", b"def twin():"]) for line in source(chance.choice([1, 3, 20, 400]))]
    new = list(old)
    for _ in range(chance.choice([1, 3, 200])):
        at = chance.randrange(len(new) + 1)
        line = b"".join(new[at : at + 1])
        new[at : at + chance.choice([0, 1, 1, 5])] = chance.choice([[], [line + b"s"], [b"_" + line], old[:9], [b""]])
    dropped, added, _ = touched(b"\n".join(old), b"\n".join(new))
    assert set(Counter(old) - Counter(new) - Counter(dropped.split(b"\n"))) <= {b""}
    assert set(Counter(added.split(b"\n")) - Counter(new)) <= {b""}


def test_a_name_that_grows_at_the_end_of_the_file_is_dropped():
    assert holds_word(b"LIMIT", touched(b"export LIMIT", b"export LIMITS").dropped)


def test_what_is_added_at_the_end_is_near_the_last_lines():
    assert touched(b"LIMITS = [\n  1,\n", b"LIMITS = [\n  1,\n  2,\n").near.startswith(b"LIMITS")


def test_a_word_is_found_wherever_the_slices_of_a_search_end(monkeypatch):
    monkeypatch.setattr("analysis.repository.words._SLICE_BYTES", 5)
    chance = random.Random(0)
    for _ in range(500):
        name, text = (bytes(chance.choices(b"ab-", k=length)) for length in (chance.randint(1, 3), 40))
        places = (found.span() for found in re.finditer(re.escape(name), text))
        whole = [at for at, end in places if not any(re.compile(rb"(?<=\w)\w").match(text, each) for each in (at, end))]
        assert list(offsets_of(name, text)) == whole
