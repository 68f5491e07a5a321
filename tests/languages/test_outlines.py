"""Each language's sample gives the outline that stands beside it, however the file was saved."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.languages.extract import extract_facts
from analysis.languages.registry import LANGUAGES, language_of
from tests.support.outlines import outline

SAMPLES = sorted((Path(__file__).parent / "samples").glob("sample.*.txt"))
each_sample = pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.stem)


def read(sample, content):
    return extract_facts(language_of(sample.stem), content)


def assert_sound(facts, content):
    for definition in facts.definitions:
        assert definition.name in content[definition.start_byte : definition.end_byte].decode(errors="replace")
        assert definition.start_line == content.count(b"\n", 0, definition.start_byte) + 1
        assert definition.start_line <= definition.line <= definition.end_line
    for edges in (facts.comments, facts.strings):
        assert len(edges) % 2 == 0
        assert list(edges) == sorted(edges)
        assert not edges or edges[-1] <= len(content)


def test_every_language_has_a_sample():
    assert {language_of(sample.stem) for sample in SAMPLES} == set(LANGUAGES)


@each_sample
@pytest.mark.parametrize(
    "save",
    [lambda text: text, lambda text: text.replace(b"\n", b"\r\n"), lambda text: b"\xef\xbb\xbf" + text],
    ids=["plain", "crlf", "bom"],
)
def test_sample_gives_its_outline(sample, save):
    content = save(sample.read_bytes())
    facts = read(sample, content)
    assert outline(facts, content) == sample.with_suffix(".outline").read_text("utf-8")
    assert_sound(facts, content)


@each_sample
@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(data=st.data())
def test_damaged_file_still_gives_sound_ranges(sample, data):
    content = sample.read_bytes()
    start = data.draw(st.integers(0, len(content)))
    end = data.draw(st.integers(start, min(start + 80, len(content))))
    junk = data.draw(st.sampled_from([b"", b"\xff\xfe", "日本語🙂".encode(), b"(", b"}", b'"', b"\0", b"\n"]))
    damaged = content[:start] + junk + content[end:]
    assert_sound(read(sample, damaged), damaged)


@each_sample
def test_an_outline_alone_has_every_definition_that_is_not_local(sample):
    def places(definitions):
        return [(each.name, each.kind, each.start_byte, each.end_byte) for each in definitions if not each.local]

    content = sample.read_bytes()
    alone = extract_facts(language_of(sample.stem), content, outline_only=True).definitions
    assert places(alone) == places(read(sample, content).definitions)
    assert len(places(alone)) == len(alone)
