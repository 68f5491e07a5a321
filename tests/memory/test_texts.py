import unicodedata

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter

from service.items.bundles import Attribution, BundledItem, read_bundle, write_bundle
from service.items.categories import suggest_category
from service.items.similarity import NearTexts, Wording
from service.notes.entries import _block_parser, split_entries
from stilltrue.memory import CATEGORIES, ItemText
from store.memory.terms import index_terms, query_terms

NOTE = """---
name: build
description: "How: the build works"
type: user
metadata:
  type: feedback
---
# Shop

## Build
Run it with:

```sh
make all
```

- First point
  - nested
-   Second point

| File | Role |
|---|---|
| `a.py` | loads |

## Other
Last words."""


@pytest.mark.parametrize("saved", [NOTE, NOTE.replace("\n", "\r\n"), f"\ufeff{NOTE}\n"])
def test_a_note_splits_by_its_structure_however_it_was_saved(saved):
    entries = split_entries(saved)
    assert [(entry.line, entry.end_line, entry.text) for entry in entries] == [
        (3, 3, "How: the build works"),
        (11, 15, "Run it with:\n\n```sh\nmake all\n```"),
        (17, 18, "First point\n- nested"),
        (19, 19, "Second point"),
        (23, 23, "| File | Role |\n|---|---|\n| `a.py` | loads |"),
        (26, 26, "Last words."),
    ]
    assert [entry.headings for entry in entries[-2:]] == ["# Shop\n\n## Build", "# Shop\n\n## Other"]
    assert {entry.declared_category for entry in entries} == {"feedback"}


def test_only_a_section_sign_on_its_own_line_separates_entries():
    entries = split_entries("a\n\nstill a\n§\n\n§\nb § c\n")
    assert [(entry.line, entry.text) for entry in entries] == [(1, "a\n\nstill a"), (7, "b § c")]


PIECES = ["\n", "\n\n", "## User", "# x", "```", "- ", "---", "--", "  ", "\t", "\r", "\u2028", "\xa0", "\ufeff", "é"]
PIECES += ['<!-- stilltrue {"id": "x"} -->', "-->", "1. ", "\x0c", "\x85"]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=12).map("".join)
stored = TypeAdapter(ItemText).validate_python


@pytest.mark.long
@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(CATEGORIES), TEXTS.filter(lambda text: text.strip() and "\0" not in text))))
@example([("user", "\n  indented\n\n"), ("user", "--"), ("project", "```\n## User\n- x")])
def test_any_text_survives_export_and_import_even_through_crlf(pairs):
    items = [BundledItem(category, stored(text), Attribution(model="a --> b")) for category, text in pairs]
    items.sort(key=lambda item: CATEGORIES.index(item.category))
    for content in (write_bundle(items), "\ufeff" + write_bundle(items).replace("\n", "\r\n").rstrip()):
        bundle = read_bundle(content)
        assert bundle.problems == []
        assert [BundledItem(item.category, item.text, item.attribution) for item in bundle.items] == items


def test_a_list_written_by_hand_is_read():
    bundle = read_bundle("# Mine\n\n## USER:\n* Likes tea\nand cake\n\n---\n### Project\n1. One\n   more\n2. Two\n")
    assert bundle.problems == []
    assert [(item.category, item.text) for item in bundle.items] == [
        ("user", "Likes tea\nand cake"),
        ("project", "One\nmore"),
        ("project", "Two"),
    ]


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ("", 1, "no category section"),
        ("- early\n## User\n", 1, "not under a category"),
        ("## User\n\nProse.\n", 3, "not in a list item"),
        ("## User\n## Recipes\n", 2, "must be one of"),
        ("## User\n-\n", 2, "blank"),
        ("## User\n- a\n  <!-- stilltrue {broken -->\n", 2, "closing comment"),
        ("## User\n- " + "x" * 40_000, 2, "at most 32000"),
    ],
    ids=range(7),
)
def test_a_problem_names_its_line_and_cause(content, line, cause):
    (problem,) = read_bundle(content).problems
    assert problem.line == line
    assert cause in problem.message


@pytest.mark.parametrize(
    ("text", "category"),
    [
        ("The user prefers dark mode", "user"),
        ("Never mock the database", "feedback"),
        ("Latency is on https://grafana.example/d/1", "reference"),
        ("Prefer small commits", "feedback"),
        ("I/O goes through the pool", "project"),
        ("The user table has an index on email", "project"),
    ],
)
def test_a_category_is_suggested(text, category):
    assert suggest_category(text) == category


def test_rewordings_are_near_and_sentences_about_other_code_are_not():
    texts = NearTexts()
    texts.add("loader", Wording("The settings are loaded by `load_cfg` at start-up."))
    assert texts.near(Wording("At start-up, settings are loaded by `load_cfg()`")) == ["loader"]
    assert texts.near(Wording("The settings are loaded by `load_env` at start-up.")) == []
    assert texts.near(Wording("Deploys happen on Tuesdays.")) == []


def test_texts_disagree_by_a_number_or_a_negation():
    assert Wording("The port is 8080").disagrees(Wording("The port is 9090"))
    assert Wording("Use the cache").disagrees(Wording("Do not use the cache"))
    assert not Wording("The limit is 1,000").disagrees(Wording("The limit is 1000 (since 2024)"))


LINES = ["- a", "* **b**", "+ c | d", "- ```", "- > e", "- - -", "- # f", "-", "1. g", "  h", "  - i", "j", "", "```"]
LINES += ["# k", "---", "--|--", "> - l", "<div>", "    - m", "- <!--", "- [n]: o"]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(LINES) | st.sampled_from(LINES[:5]), max_size=12))
def test_passing_over_one_line_items_changes_no_entry(lines):
    found = split_entries("\n".join(lines))
    with _block_parser().reset_rules():
        _block_parser().disable("one_line_items")
        assert split_entries("\n".join(lines)) == found


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("loadHTTPConfig", "http"),
        ("load_cfg", "CFG"),
        (unicodedata.normalize("NFD", "Configuração"), "configuracao"),
        ("設定は東京で", "京"),
        ("데이터베이스를", "데이터"),
        ("हिन्दी भाषा", "हिन्दी"),
    ],
)
def test_a_text_has_the_terms_of_what_finds_it(text, query):
    assert query_terms(query)
    assert set(query_terms(query)) <= set(index_terms(text))


def test_a_description_with_a_mebibyte_of_spaces_is_read():
    description = "a" + " " * (1 << 20) + "b"
    assert [entry.text for entry in split_entries(f'---\ndescription: "{description}" \n---\n')] == [description]


def test_a_note_that_opens_with_a_rule_has_no_front_matter():
    assert [entry.text for entry in split_entries("---\n\n- First\n\n---\n\n- Second\n")] == ["First", "Second"]
