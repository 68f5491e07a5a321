"""Texts come back as they were given, within a bounded room."""

from analysis.repository.holding import HeldTexts

TEXTS = {str(number): b"def load_%d(): pass\n" % number * 100 for number in range(100)}


def filled(held):
    for key, text in TEXTS.items():
        held.add(key, text)
    return {key: held.get(key) for key in TEXTS if held.get(key) is not None}


def test_compressing_the_later_texts_makes_room_for_more():
    held = HeldTexts(20_000)
    held.limit(room=20_000, plain=10_000)
    assert filled(held) == TEXTS


def test_no_text_is_taken_once_the_room_is_full():
    held = HeldTexts(20_000)
    assert 0 < len(before := filled(held)) < len(TEXTS) / 5
    held.clear()
    assert not held.keys()
    assert filled(held) == before
