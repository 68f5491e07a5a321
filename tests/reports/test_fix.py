import re
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reports.fix import lines_with_endings, rewrite_note
from reports.patch import unified_diff
from tests.support.findings import finding

APPLIERS = [["git", "apply"], ["patch", "-p1", "--batch"]]


def replacing(content, old, new, **more):
    return [
        finding(old, new, line=number, column=line.index(old) + 1, replacement=new, **more)
        for number, line in enumerate(lines_with_endings(content), 1)
        if old in line
    ]


def applied(folder, applier, name, before, after):
    (folder / name).write_bytes(before)
    subprocess.run(applier, cwd=folder, input=unified_diff(name, before, after), check=True, capture_output=True)
    return (folder / name).read_bytes()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("See `old.py`.\n", "See `brand_new.py`.\n"),
        ("\ufeffold.py\r\nx\r\n日本語 old.py", "\ufeffbrand_new.py\r\nx\r\n日本語 brand_new.py"),
        ("a\rold.py\r\x0cb\u2028 old.py\n", "a\rbrand_new.py\r\x0cb\u2028 brand_new.py\n"),
        ("├── old.py         # entry\n", "├── brand_new.py   # entry\n"),
        ("├── old.py         entry\n", "├── brand_new.py   entry\n"),
        ("  old.py   # entry\n", "  brand_new.py # entry\n"),
        ("| `old.py`        | x |\n", "| `brand_new.py`  | x |\n"),
        ("It is in old.py.  Next sentence.\n", "It is in brand_new.py.  Next sentence.\n"),
        ("old.py  \nafter a hard break\n", "brand_new.py  \nafter a hard break\n"),
    ],
)
def test_only_the_mention_changes_and_columns_stay_lined_up(before, after):
    content = before.encode()
    assert rewrite_note(content, replacing(content, "old.py", "brand_new.py")).content == after.encode()


def test_the_longest_entry_of_a_tree_keeps_its_column_when_it_shrinks():
    content = "├── a.py      # a\n└── longer.py # b\n".encode()
    assert rewrite_note(content, replacing(content, "longer.py", "b.py")).content.endswith(b"b.py      # b\n")


def test_a_move_and_a_new_line_number_are_both_written_into_one_mention():
    content = b"See src/a.py:12 and src/b.py.\n"
    alarms = [
        *replacing(content, "src/a.py", "lib/core/a.py"),
        *replacing(content, "src/a.py:12", "src/a.py:140", kind="line"),
        *replacing(content, "src/b.py", "b.py"),
    ]
    assert rewrite_note(content, alarms).content == b"See lib/core/a.py:140 and b.py.\n"


@pytest.mark.parametrize(
    ("alarms", "holding", "reason"),
    [
        ([{"replacement": "x/b.py"}, {"replacement": "src/a.ts"}], [], "disagree"),
        ([{"replacement": "b.py", "column": 2}], [], "does not have that text"),
        ([{"replacement": "b.py", "line": 9}], [], "does not have that text"),
        ([{"replacement": "b\n.py"}], [], "does not fit"),
        ([{"replacement": "b.py"}], [{"verdict": "holds"}], "holds in another"),
    ],
)
def test_a_doubtful_replacement_is_left_out_with_its_reason(alarms, holding, reason):
    rewrite = rewrite_note(
        b"src/a.py\n", *([finding("src/a.py", **each) for each in some] for some in (alarms, holding))
    )
    assert (rewrite.content, rewrite.fixed) == (b"src/a.py\n", [])
    assert [reason in each.reason for each in rewrite.left_out] == [True] * len(alarms)


@pytest.mark.parametrize("applier", APPLIERS)
@pytest.mark.parametrize("name", ["my notes.md", "记忆.md", 'a"b\\c.md', "tab\there.md"])
def test_a_patch_applies_whatever_the_note_is_called(tmp_path, applier, name):
    assert applied(tmp_path, applier, name, b"old\n", b"new\n") == b"new\n"


@pytest.mark.parametrize("applier", APPLIERS)
@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(
    lines=st.lists(st.sampled_from(["", "", "x", "-- x", "++ é", "old", "a old b"]), max_size=30),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    start=st.sampled_from(["", "\ufeff"]),
    final=st.booleans(),
)
def test_git_and_patch_both_produce_the_rewritten_bytes(tmp_path_factory, applier, lines, ending, start, final):
    content = (start + ending.join(["old", *lines]) + ending * final).encode()
    rewritten = rewrite_note(content, replacing(content, "old", "newer")).content
    assert rewritten == content.replace(b"old", b"newer")
    assert applied(tmp_path_factory.mktemp("patch"), applier, "note.md", content, rewritten) == rewritten


def test_a_line_of_thousands_of_claims_is_rewritten():
    alarms = [finding("a.py", "b.py", column=5 * place + 1, replacement="b.py") for place in range(20_000)]
    assert rewrite_note(b"a.py " * 20_000, alarms).content == b"b.py " * 20_000


@pytest.mark.parametrize(
    ("line", "old", "new", "expected"),
    [
        ("[`docs/a.md`](docs/a.md)", "docs/a.md", "guide/b.md", "[`guide/b.md`](guide/b.md)"),
        ("[see a.md.](docs/a.md#top)", "docs/a.md", "docs/b.md", "[see b.md.](docs/b.md#top)"),
        ("[docs/a.md](../docs/a.md)", "../docs/a.md", "../guide/b.md", "[guide/b.md](../guide/b.md)"),
        ("[set_up](set_up.md)", "set_up.md", "install.md", "[install](install.md)"),
        ("[testing](testing.md)", "testing.md", "qa.md", "[testing](qa.md)"),
        ("[data.md](a.md) [a.md](c.md)", "a.md", "b.md", "[data.md](b.md) [a.md](c.md)"),
        ("[my a.md](my%20a.md)", "my%20a.md", "my%20b.md", "[my b.md](my%20b.md)"),
        ('<a href="a.md">a.md</a>', "a.md", "b.md", '<a href="b.md">b.md</a>'),
        ("[a](a.md)", "a.md", "my b.md", "[a](a.md)"),
    ],
)
def test_a_links_text_is_put_right_only_where_it_repeats_the_targets_old_name(line, old, new, expected):
    column = re.search(rf'[("]{re.escape(old)}', line).start() + 2
    alarm = finding(old, new.removeprefix("../"), column=column, replacement=new)
    assert rewrite_note(line.encode(), [alarm]).content.decode() == expected
