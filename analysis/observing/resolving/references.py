"""Read the names in a block, each with its qualifiers, its arguments and the file that the note puts it in."""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING

from msgspec import Struct

from analysis.observing.resolving.locate import Located
from analysis.observing.resolving.places import Place
from analysis.observing.resolving.quantities import LITERAL
from analysis.reading.blocks import CODE, Block, Mention, Style, of_text_alone
from analysis.repository.roles import Role, role_of
from analysis.secrets import looks_secret

if TYPE_CHECKING:
    from analysis.observing.resolving.scope import Scope

_NAME = r"[A-Za-z_][A-Za-z0-9_]{0,120}+"
_SEPARATOR = re.compile(r"\.|::|#|->|\\")
_CHAIN = re.compile(rf"(?<![A-Za-z0-9_]){_NAME}(?:(?:{_SEPARATOR.pattern}){_NAME}){{0,12}}+(?:[?!](?=[`(]|$))?")
_DISTINCTIVE = re.compile(
    r"[A-Za-z0-9]_+[A-Za-z0-9]|^_+[A-Za-z]{2}|[a-z][a-z0-9][A-Z]|^[a-z][A-Z][a-z]|[A-Z]{2}[a-z]{2}"
)
_NAME_LIST = re.compile(rf"[\s*-]*{_NAME}(?:\(\))?(?:,\s*{_NAME}(?:\(\))?)*,?\s*(?:\(.*\))?\s*")
_EXPORTED = re.compile(r"[a-z]{2,}\.[A-Z][a-z]+")
_QUOTED_OR_WRAPPED = re.compile(r"\n|\(\s*[\"']")
_DECLARATION = re.compile(r"(?:\w+ ){0,3}(?:def|func|fn|fun|function|void) ")
_SETTING = re.compile(rf"(?:: | = ){LITERAL}")
_MAX_ARGUMENTS = 400

_SIBLINGS = rf"(?:[\s,/+&{CODE}]|\b(?:and|or)\b)*+"
_STATES = r"(?:(?:is|are)\s+)?(?:defined|declared|implemented|lives?|located)\s+(?:in|at)|(?:is|are)\s+(?:in|at)"
_BEFORE_HOME = re.compile(
    rf"{_SIBLINGS}(?:[a-z]+\s+){{0,2}}?(?:(?P<states>{_STATES})|in|at|from|inside|\((?:in |at )?|[—–@]|--?)\s*$"
)
_OWNER = re.compile(
    r"(?:\s+(?:method|field|property|flag)?\s*(?:on|of|in)|[^.;]{0,60}?\b(?P<states>(?:defined|declared|lives) in))"
    r"\s+`?(?P<owner>[A-Z]\w+)\b(?!\.\w)"
)
_TITLE = re.compile(r"[\s`]*(?P<owner>[A-Z]\w+)\b(?!\.\w)")
_IMPORTS = re.compile(r"\s+import\s[\w\s,(]*$")
_ASIDE = re.compile(r"\s*\([^()]*$")


class Tie(IntEnum):
    """How firmly the note puts a name in a file."""

    LISTED = 0
    """Under a heading or an item that the file leads."""
    BESIDE = 1
    STATED = 2


class Home(Struct, frozen=True):
    place: Place
    tie: Tie


class Reference(Struct, eq=False):
    """`arguments` is the text between its parentheses, where it has any."""

    mention: Mention
    parts: tuple[str, ...]
    arguments: str | None
    style: Style
    home: Home | None

    @property
    def name(self) -> str:
        return self.parts[-1]

    @property
    def chain(self) -> str:
        """As written, up to its arguments."""
        return self.mention.text.partition("(")[0]

    @property
    def tail(self) -> str:
        """The last two parts, with the separator that the note puts between them."""
        return self.chain[self.chain.rindex(self.parts[-2], 0, len(self.chain) - len(self.name)) :]

    @property
    def as_field(self) -> str:
        """The field that a variable of the environment would fill; empty if the name cannot be such a variable."""
        return self.name.lower() if self.name.isupper() and "_" in self.name else ""

    @property
    def is_distinctive(self) -> bool:
        return is_distinctive(self.name)

    @property
    def is_word(self) -> bool:
        """Whether it is an everyday word in backticks, which might be anything."""
        return not self.is_distinctive and self.arguments is None

    @property
    def is_in_sample(self) -> bool:
        """Sample code makes up its own variables, and only borrows the project's types and functions."""
        block = self.mention.block
        return (
            block.kind == "code" and (self.style is Style.SNIPPET or bool(block.language)) and not self.name.isupper()
        )

    def with_name(self, old: str, new: str) -> str:
        """The mention, with one of its parts renamed."""
        before, _, after = self.chain.rpartition(old)
        return before + new + after + self.mention.text[len(self.chain) :]


@lru_cache(maxsize=1 << 14)
def is_distinctive(name: str) -> bool:
    """Whether a name could not be an ordinary word."""
    return bool(_DISTINCTIVE.search(name))


def read_references(block: Block, scope: "Scope") -> list[Reference]:
    return [
        Reference(mention, parts, arguments, style, _home(mention, scope))
        for end, mention, parts, arguments, style in _names_in(block)
        if block.is_free(mention.start, end)
    ]


@of_text_alone
def _names_in(block: Block) -> list[tuple[int, Mention, tuple[str, ...], str | None, Style]]:
    """Each with where it ends before its arguments."""
    names = []
    text = block.text
    is_list = block.kind == "code" and not block.language and bool(_NAME_LIST.fullmatch(text, *block.code_spans[0]))
    for found in _CHAIN.finditer(text):
        start, end = found.span()
        in_code = block.prose[start] == CODE
        if not in_code and found[0].isalpha() and found[0][1:].islower() and not text.startswith("(", end):
            continue
        parts = tuple(_SEPARATOR.split(found[0]))
        closing = _closing_parenthesis(text, end) if text[end : end + 1] == "(" else None
        if closing and not in_code and text[end + 1 : closing] == "s":
            closing = None
        distinctive = any(map(is_distinctive, parts)) or bool(_EXPORTED.fullmatch(found[0]))
        is_call = closing == end + 1 or (closing is not None and not in_code and text[end + 1] in "\"'")
        if not (in_code or distinctive or is_call) or len(found[0]) < 2:
            continue
        if _is_fragment(text, start, end) or looks_secret(found[0]):
            continue
        # Quoted arguments are not checked, so a verdict must not seem to cover them.
        is_whole_call = closing is not None and not _QUOTED_OR_WRAPPED.search(text, end, closing)
        mention = Mention.at(block, start, closing + 1 if closing and is_whole_call else end)
        style = Style.CODE if is_list and in_code and "(" not in text[:start].replace("()", "") else mention.style
        if (
            style is Style.CODE
            or distinctive
            or is_call
            or _is_spelled_out(block, start, end, closing)
            or (closing and len(parts) > 1 and in_code)
        ):
            arguments = text[end + 1 : closing] if closing else None
            names.append((end, mention, parts, arguments, style))
    return names


def _is_spelled_out(block: Block, start: int, end: int, closing: int | None) -> bool:
    """Whether a code span declares an everyday word, as `def send(to)` does, or is all about it, as `port: 80` is."""
    span = block.code_span_at(start)
    if span is None or block.kind == "code":
        return False
    if closing:
        return bool(_DECLARATION.fullmatch(block.text, span[0], start))
    return start == span[0] and bool(_SETTING.fullmatch(block.text, end, span[1]))


def _is_fragment(text: str, start: int, end: int) -> bool:
    """Part of a pattern, a placeholder or a hyphenated word."""
    before, after = text[max(0, start - 2) : start], text[end : end + 3]
    is_open_ended = text[end - 1] == "_" and not text[start:end].startswith("__")
    is_tail = before.endswith(("*", "}", "…", "`/")) or (text[start] == "_" and before.endswith(">"))
    is_hyphenated = bool(re.match(r"-\w", after) or re.fullmatch(r"[\w-]-", before))
    return is_open_ended or is_tail or is_hyphenated or after.startswith(("*", "…", "{"))


def _closing_parenthesis(text: str, opening: int) -> int | None:
    depth = 0
    for at in range(opening, min(len(text), opening + _MAX_ARGUMENTS)):
        depth += (text[at] == "(") - (text[at] == ")")
        if depth == 0:
            return at
        if text[at] == "`":
            break
    return None


def _home(mention: Mention, scope: "Scope") -> Home | None:
    block = mention.block
    places = scope.places[block]
    before = [place for place in places if place.mention.end <= mention.start][-8:]
    after = next((place for place in places if place.mention.start >= mention.end), None)
    if before:
        nearest = before[-1]
        between = block.text[nearest.mention.end : mention.start]
        if between in (":", "::", "#") or (nearest.is_module and _IMPORTS.match(between)):
            return Home(nearest, Tie.STATED)
    is_near = after is not None and after.mention.outer[0] - mention.outer[1] < 200
    if after and is_near and (found := _BEFORE_HOME.match(block.prose, mention.outer[1], after.mention.outer[0])):
        return Home(after, Tie.STATED if found["states"] else Tie.BESIDE)
    if before and not before[-1].is_folder and _ASIDE.match(block.prose, before[-1].mention.outer[1], mention.outer[0]):
        return Home(before[-1], Tie.BESIDE)
    if (owner := _OWNER.match(block.text, mention.outer[1])) and (
        place := _file_named(block, owner.span("owner"), scope)
    ):
        return Home(place, Tie.STATED if owner["states"] else Tie.LISTED)
    subject = next(subjects(block, scope), None)
    if subject is None and len(before) == 1 and not after and before[0].mention.start >= mention.sentence[0]:
        subject = None if before[0].is_folder or before[0].is_module else before[0]
    subject = subject or _class_above(block, scope)
    return Home(subject, Tie.LISTED) if subject else None


def _class_above(block: Block, scope: "Scope") -> Place | None:
    """The file of the class that names the list or the section."""
    for outer in islice(block.context(), 2):
        if (title := _TITLE.match(outer.text)) and (place := _file_named(outer, title.span("owner"), scope)):
            return place
    return None


def _file_named(block: Block, span: tuple[int, int], scope: "Scope") -> Place | None:
    """Many languages keep a class in a file of its name."""
    mention, project = Mention.at(block, *span), scope.project
    files = [path for path in project.tree.paths.with_stem(mention.text) if role_of(path) is Role.SOURCE]
    is_telling = is_distinctive(mention.text) or mention.style is Style.CODE
    return Place(project, mention, mention.text, Located(tuple(files))) if is_telling and 0 < len(files) < 3 else None


def subjects(block: Block, scope: "Scope") -> Iterator[Place]:
    """The file that the block is about, then those of the blocks that introduce it, until one names several."""
    for outer in islice((block, *block.context()), 8):
        files = [place for place in scope.places.get(outer, ()) if not place.is_folder and not place.is_module]
        if len(files) == 1 and files[0].leads:
            yield files[0]
        elif files:
            return
