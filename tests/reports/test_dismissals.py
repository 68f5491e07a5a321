import pytest

from reports.dismissals import (
    InlineComments,
    dismissal_comment,
    dismissal_entry,
    is_dismissed,
    is_in_baseline,
    parse_baseline,
    render_baseline,
)
from stilltrue.errors import StilltrueError
from stilltrue.project_settings import parse_settings
from tests.support.findings import finding

STALE = finding("a.py", "b.py")
IGNORE = "<!-- stilltrue: ignore -->"


def test_a_dismissal_lasts_until_the_grounds_change():
    reason = 'It is "generated"\\ 😀\n[x]'
    entry = dismissal_entry(STALE, "odd\nname.md", reason)
    dismissed = parse_settings(f'notes = ["x"]{entry}'.encode()).dismissed
    assert is_dismissed(STALE, dismissed)
    assert not is_dismissed(STALE | {"basis": "c" * 16}, dismissed)
    assert not is_dismissed(finding("other.py"), dismissed)


def test_an_inline_dismissal_covers_one_claim_until_the_grounds_change():
    comments = InlineComments.read(f"a.py c.py {dismissal_comment([STALE])}\n".encode())
    assert comments.dismiss(STALE)
    assert not comments.dismiss(STALE | {"basis": "c" * 16})
    assert not comments.dismiss(finding("c.py"))


@pytest.mark.parametrize(
    ("note", "covered"),
    [
        (f"a\nb {IGNORE}\nc", [2]),
        (f"\ufeff{IGNORE}\r\n\r\na\r\nb", [3]),
        (f"{IGNORE}\n```\na\n\nb\n```\nc", [2, 3, 4, 5, 6]),
        ("a <!--stilltrue:\u00a0ignore because it is generated-->", [1]),
        (f"Write `{IGNORE}` to hide a line.", []),
        ("a <!-- stilltrue: ignored -->", []),
    ],
)
def test_a_comment_covers_its_line_or_what_follows_it(note, covered):
    comments = InlineComments.read(note.encode())
    assert [line for line in range(1, 9) if comments.dismiss(finding("a", line=line))] == covered


def test_a_great_many_comments_over_a_long_block_of_broken_text_are_read():
    tokens = "".join(f"<!-- stilltrue: dismiss {number:08x} -->\n" for number in range(15_000))
    comments = InlineComments.read(f"{tokens}{dismissal_comment([STALE])}\n```\n".encode() + b"\xff\n" * 200_000)
    assert comments.dismiss(finding("a.py", line=200_000))


def test_a_baseline_covers_its_findings_unless_they_get_worse():
    warning = finding("w.py", severity="warning")
    baseline = parse_baseline(render_baseline([STALE, warning]).encode(), "baseline")
    assert is_in_baseline(STALE | {"now": "c.py"}, baseline)
    assert is_in_baseline(warning, baseline)
    assert not is_in_baseline(warning | {"severity": "error"}, baseline)
    assert not is_in_baseline(finding("new.py"), baseline)
    assert parse_baseline(render_baseline([]).encode(), "baseline") == {}


def test_settings_read_the_same_as_windows_saves_them():
    plain = 'notes = ["docs/*.md"]\n[limits]\nmax-files = 5\n'
    assert parse_settings(plain.replace("\n", "\r\n").encode("utf-8-sig")) == parse_settings(plain.encode())


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"include-memory-content = true", "unknown field `include-memory-content`"),
        (b'baseline = "/etc/passwd"', "unknown field `baseline`"),
        (b'notes = "x.md"', r"\$.notes"),
        (b'notes = ["[z-a]", "a\\\\"]', "pattern"),
        (b'[[dismissed]]\nid = ""\nbasis = ""', r"dismissed\[0\].id"),
        (b"[limits]\nmax-files = 0", "max-files"),
        (b"\nnotes = [oops]", "line 2"),
        ("notes =\u00a0[]".encode(), "no-break space"),
        ("notes = []".encode("utf-16"), "not UTF-8"),
        (b"notes = " + b"[" * 5000, "nested too deeply"),
        (b"a." * 500 + b"a = 1", "nested too deeply"),
    ],
)
def test_bad_settings_are_refused_with_the_cause(content, cause):
    with pytest.raises(StilltrueError, match=cause):
        parse_settings(content)


def test_a_very_long_note_pattern_is_no_crash():
    pattern = "│ " * 40_000 + "*.md"
    assert parse_settings(f'notes = ["{pattern}"]'.encode()).notes == (pattern,)
