"""What Studio makes of text, without a browser."""

import re
from html.parser import HTMLParser
from pathlib import Path
from string import Formatter
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import api.studio
from api.studio.catalogue import LANGUAGES, catalogue, preferred_language
from api.studio.listings import MAX_LINES, code_listing
from api.studio.markdown import render_markdown
from api.studio.names import shortener
from api.studio.shares import Share
from stilltrue import artifact, contract, documents, inbox, memory
from tests.support.findings import finding

NAMED = {
    "verdict": artifact.Verdict,
    "meaning": artifact.Verdict,
    "severity": artifact.Severity,
    "kind": artifact.ClaimKind,
    "state": contract.JobState,
    "role": contract.Role,
    "outcome": inbox.Outcome,
    "category": memory.Category,
    "owner": memory.Owner,
    "change": memory.ItemAction,
    "scope": documents.Scope,
    "binding": documents.Binding,
    "document_role": documents.DocumentRole,
}


def placeholders(language):
    return {
        f"{section}.{name}": {field for _, field, _, _ in Formatter().parse("".join(message)) if field}
        for section, messages in catalogue(language).sections.items()
        for name, message in messages.items()
    }


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_language_has_every_message(language):
    assert placeholders(language) == placeholders("en")
    folder = Path(api.studio.__file__).parent
    source = "".join(path.read_text() for pattern in ("*.html", "*.js") for path in folder.rglob(pattern))
    used = set(re.findall(r"""\bt\(["'](\w+\.\w+)["'][,)]""", source))
    used |= {f"say.{name}" for name in re.findall(r'\bsay\("(\w+)"', source)}
    used |= {f"{section}.{name}" for section, names in NAMED.items() for name in get_args(names)}
    assert len(used) > 250
    assert used - placeholders(language).keys() == set()


def test_counts_and_languages_follow_the_reader():
    assert [catalogue("pt-BR").text("jobs.files", count=n) for n in (1, 1200)] == ["1 arquivo", "1.200 arquivos"]
    assert [preferred_language(each) for each in ("de, pt-PT;q=0.8, en;q=0.5", "en-US,pt", "")] == ["pt-BR", "en", "en"]


def test_a_share_is_full_only_where_nothing_is_stale():
    assert Share({"holds": 999, "gone": 1, "unchecked": 500}).percent == 99
    assert Share({"unchecked": 3}).percent is None


def test_long_paths_keep_the_parts_that_tell_them_apart():
    texts = [f"See packages/{app}/src/components/{part}/index.tsx now" for app, part in ("ax", "ay", "bx")]
    texts += ["app/cfg.py"]
    assert list(map(shortener(texts), texts)) == [
        "See …/a/…/x/index.tsx now",
        "See …/a/…/y/index.tsx now",
        "See …/b/…/index.tsx now",
        "app/cfg.py",
    ]


def marked(note, text, occurrence=0):
    lines = note.splitlines()
    places = [(n, m.start() + 1) for n, line in enumerate(lines, 1) for m in re.finditer(re.escape(text), line)]
    line, column = places[occurrence]
    return render_markdown(note, [finding(text, line=line, column=column)], lambda _, html, last: f"«{html}»")


@pytest.mark.parametrize(
    ("note", "text", "occurrence", "expected"),
    [
        ("`a.py` then `a.py`", "a.py", 1, "<code>a.py</code> then <code>«a.py»</code>"),
        ("# T\r\n\r\n- 🙂 **a.py**\r\n", "a.py", 0, "<strong>«a.py»</strong>"),
        ("`MAX` = 5 now", "MAX` = 5", 0, "<code>«MAX»</code>« = 5» now"),
        ("```\nsrc/\n  a.py\n```", "a.py", 0, "src/\n  «a.py»</pre>"),
        ("| f |\n|---|\n| a.py |", "a.py", 0, "<td>«a.py»</td>"),
        ("See [it](docs/a.md).", "docs/a.md", 0, "(«docs/a.md»)"),
        ("---\ndescription: in a.py\n---\nText", "a.py", 0, "description: in «a.py»</pre>"),
        ("\U00100000 a.py &#x100000;x", "a.py", 0, "\ufffd «a.py» \ufffdx"),
    ],
)
def test_a_claim_is_marked_where_it_stands(note, text, occurrence, expected):
    assert expected in marked(note, text, occurrence)


PIECES = [
    *"<>[]()!*`\"'&|\\\n #-:",
    "script",
    "javascript:x",
    "https://a.invalid",
    "<img src=x>",
    "&#106;",
    "1. ",
    "~~",
]


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_no_note_can_write_a_tag_or_an_attribute_of_its_own(note):
    class Reader(HTMLParser):
        def handle_starttag(self, tag, attributes):
            assert re.fullmatch(
                r"p|a|s|em|strong|code|pre|span|[uo]l|li|h[3-6r]|br|blockquote|t(able|head|body|[rhd])", tag
            )
            assert dict(attributes).keys() <= {"href", "target", "rel", "class", "start", "tabindex"}
            assert dict(attributes).get("href", "mailto:").startswith(("https://", "mailto:"))

    Reader().feed(render_markdown(note))


def listing_of(before, match, after, path="a.py"):
    texts = {"before": before, "match": match, "after": after}
    return code_listing(contract.SourceExcerpt(path=path, revision="r", start_line=7, **texts))


@pytest.mark.parametrize("path", ["a.py", "a.php", "a.unknown", "Makefile"])
def test_exactly_the_range_is_marked_in_code(path):
    lines = listing_of('end of a string"""\r\nx = ', "größe(\r\n  1)", "; y\r\n", path).lines
    assert [(line.number, "".join(piece.text for piece in line.pieces if piece.marked)) for line in lines] == [
        (7, ""),
        (8, "größe("),
        (9, "  1)"),
    ]


def test_a_long_range_and_a_long_line_are_cut():
    listing = listing_of("", "x" * 60_000 + "\n" + "y\n" * 99, "z\n")
    assert (len(listing.lines), listing.left_out) == (MAX_LINES, 100 - MAX_LINES)
    assert sum(len(piece.text) for piece in listing.lines[0].pieces) < 400
