"""Writing an entry's new text into its note."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from service.inbox.rewriting import correct_note, entry_key, fixed_text, write_entries
from service.inbox.statements import split_statements
from service.notes.entries import split_entries
from stilltrue.inbox import Correction
from store.memory.keys import dismissal_key
from tests.support.findings import finding

HEAD = "| a | b |\n|---|---|\n"


def alarm(note, text, replacement=None):
    before = note.removeprefix("\ufeff").partition(text)[0]
    place = {"line": before.count("\n") + 1, "column": len(before.rpartition("\n")[2]) + 1}
    return finding(text, **place, **({"replacement": replacement} if replacement else {}))


def correction(note, stale, text):
    (statement,) = (each for each in split_statements(note.encode(), [stale]) if each.alarms)
    return Correction(entry=entry_key(statement), findings=[dismissal_key(stale)], text=text, job_id="job")


@pytest.mark.parametrize(
    ("note", "text", "expected"),
    [
        ("- one\n- see old\n- two", "first\n\nsecond", "- one\n- first\n\n  second\n- two"),
        ("\ufeff10. see\r\n    old\r\n", "a\nb\nc", "\ufeff10. a\r\n    b\r\n    c\r\n"),
        ("- x\n- old", "new", "- x\n- new"),
        (HEAD + "| 1 | 2 |\n| old | 3 |\n", HEAD + "| new | 3 |", HEAD + "| 1 | 2 |\n| new | 3 |\n"),
        ('---\ndescription: "On old"\n---\n', "On new", '---\ndescription: "On new"\n---\n'),
        ("## The old file\n\ntext\n", "## The file", "## The file\n\ntext\n"),
        ("- one\n- old\n  more\n- two\n", "", "- one\n- two\n"),
        ("One.\n\nSee old.\n\nTwo.\n", "", "One.\n\nTwo.\n"),
        ("One\n§\nold\n§\nTwo", "", "One\n§\nTwo"),
    ],
)
def test_an_edited_entry_keeps_its_place_and_form(note, text, expected):
    stale = alarm(note, "old")
    rewrite = correct_note(note.encode(), [stale], [correction(note, stale, text)])
    assert (rewrite.content.decode(), rewrite.fixed) == (expected, [stale])


def test_other_entries_get_their_own_fix_and_a_lapsed_correction_is_not_written():
    note = "- See old.\n- Call aa.\n"
    old, other = alarm(note, "old"), alarm(note, "aa", "bb")
    edited = [correction(note, old, "Gone.\nFor good.")]
    assert correct_note(note.encode(), [old, other], edited).content == b"- Gone.\n  For good.\n- Call bb.\n"
    assert correct_note(note.encode(), [old | {"basis": "new"}], edited).content == note.encode()
    reworded = note.replace("See", "Use")
    assert correct_note(reworded.encode(), [old], edited).content == reworded.encode()


def test_the_suggested_text_is_the_entry_without_its_frame():
    note = HEAD + "| old | 3 |\n\n* Call\n  aa now.\n"
    alarms = [alarm(note, "old", "new"), alarm(note, "aa", "bb")]
    texts = [fixed_text(note.encode(), each, each.alarms)[0] for each in split_statements(note.encode(), alarms)]
    assert texts == [HEAD + "| new | 3 |", "Call\nbb now."]


LINES = ["- a b", "  - c", "1. d", "", "text", "# e", "| f | g |", "|---|---|", "> h", "```", "    i", "-", "§"]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(LINES), max_size=8), st.sampled_from(["\n", "\r\n"]))
def test_writing_each_entry_as_it_is_changes_nothing(lines, ending):
    note = ending.join(lines)
    assert write_entries(note.encode(), [(entry, entry.text) for entry in split_entries(note)]) == note.encode()
