"""Parses one file and runs its language's query. docs/languages.md explains the captures."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any, cast

import tree_sitter
from tree_sitter import Node, Parser, Query, QueryCursor, Range
from tree_sitter_language_pack import get_language

from analysis.facts import FileFacts, Import
from analysis.languages import regions
from analysis.languages.imports import read_imports
from analysis.languages.nodes import Captures
from analysis.languages.outline import ROLES, Match, build_outline
from analysis.languages.parts import CALLABLES
from analysis.languages.regions import Regions
from analysis.languages.registry import LANGUAGES, grammar_of, query_source
from analysis.languages.sql import Span

# The query engine is quadratic in a tree's depth, and in the width of an error node full of unclosed brackets.
MAX_DEPTH = 200
MAX_ERROR_WIDTH = 2000

_DETAILS = ("comment", "string", "code", "import")
# What these define inside a function is seen outside it, as `self.total = 0` is.
_REACHING_OUT = frozenset({"member", "macro"})
_FEW_NODES = 60
_CAPTURE = re.compile(r"@(\w+)")


@cache
def load_grammar(language: str) -> tree_sitter.Language:
    return get_language(cast(Any, grammar_of(language)))


@cache
def _load_language(language: str, outline_only: bool) -> tuple[Parser, Query, list[str]]:
    """The list gives the role of each pattern."""
    grammar, source = load_grammar(language), query_source(language)
    query, encoded, roles = Query(grammar, source), source.encode(), []
    for pattern in range(query.pattern_count):
        text = encoded[query.start_byte_for_pattern(pattern) : query.end_byte_for_pattern(pattern)].decode()
        captures = _CAPTURE.findall(text)
        roles.append(next(name for name in (*_DETAILS, *ROLES) if name in captures))
        if outline_only and roles[-1] in (*_DETAILS, "base"):
            query.disable_pattern(pattern)
    return Parser(grammar), query, roles


def extract_facts(language: str, content: bytes, outline_only: bool = False) -> FileFacts:
    """An outline is the name, kind and range of each definition that is not local, and nothing else."""
    layout = LANGUAGES[language].regions
    pieces: Regions | None = getattr(regions, layout)(content) if layout else None
    language = pieces.language if pieces else language
    descriptor = LANGUAGES[language]
    parser, query, roles = _load_language(language, outline_only)
    # Query predicates raise on invalid UTF-8. Each bad byte becomes one `?`, so nothing moves.
    source = pieces.source if pieces else content
    source = source if source.isascii() else source.decode("utf-8", "surrogateescape").encode("utf-8", "replace")
    if descriptor.has_macros:
        from analysis.languages.macros import hide_macros  # its patterns are slow to compile

        source = hide_macros(source)
    roots = list(_parse_each(language, source, pieces.code)) if pieces else [parser.parse(source).root_node]
    skips_bodies = outline_only and _REACHING_OUT.isdisjoint(roles)

    matches: list[Match] = []
    imports: list[Import] = []
    spans: dict[str, list[Span]] = {"comment": [], "string": [], "code": []}
    if pieces and not outline_only:
        spans |= {"comment": pieces.comments, "string": pieces.strings}
    errors = [node for root in roots for node in _broken(root) if node.is_error]
    is_quick = all(error.child_count - error.named_child_count < MAX_ERROR_WIDTH for error in errors)
    for subtree in roots if is_quick else _intact_parts(roots):
        for pattern, captures in (
            _outside_bodies(query, roles, subtree) if skips_bodies else _cursor(query).matches(subtree)
        ):
            role = roles[pattern]
            node = captures[role][0]
            if role in spans:
                spans[role].append(node.byte_range)
            elif role == "import":
                imports += read_imports(content, node, captures)
            else:
                if descriptor.body_sibling and role in CALLABLES:
                    captures["body"] = [_body_after(node, descriptor.body_sibling)]
                end = (captures["body"][0] if "body" in captures else node).end_byte
                matches.append((node.start_byte, -end, pattern, len(matches), role, node, captures))
    matches.sort()
    imports.sort(key=lambda found: found.start_byte)
    comments = spans["comment"]
    strings = set(spans["string"]).difference(comments)
    return FileFacts(
        build_outline(descriptor, content, matches, outline_only),
        tuple(imports),
        _flatten(sorted(comments)),
        _without_code(strings, spans["code"] + comments) if spans["code"] else _flatten(sorted(strings)),
        # A stray comma or a missing semicolon hides no name.
        any(error.end_byte - error.start_byte > 1 for error in errors),
    )


def _parse_each(language: str, source: bytes, spans: list[Span]) -> Iterator[Node]:
    """Every node has its place in the whole file."""
    parser, row, reached = Parser(load_grammar(language)), 0, 0

    def point(offset: int) -> tuple[int, int]:
        nonlocal row, reached
        row, reached = row + source.count(b"\n", reached, offset), offset
        return row, offset - source.rfind(b"\n", 0, offset) - 1

    for start, end in spans:
        parser.included_ranges = [Range(point(start), point(end), start, end)]
        yield parser.parse(source).root_node


def _body_after(signature: Node, body_type: str) -> Node:
    """The signature itself, if it has no body. That of a method is wrapped once more."""
    for node in (signature, signature.parent):
        if node and (following := node.next_named_sibling) and following.type == body_type:
            return following
    return signature


def _cursor(query: Query, depth: int = MAX_DEPTH) -> QueryCursor:
    """For the patterns that start at most `depth` below a node."""
    cursor = QueryCursor(query)
    cursor.set_max_start_depth(depth)
    return cursor


def _outside_bodies(query: Query, roles: list[str], root: Node) -> list[tuple[int, Captures]]:
    """Most of a tree is the inside of functions, where everything is local."""
    at_node, below_node = _cursor(query, 0), _cursor(query)
    found, pending = [], [(root, 0)]
    while pending:
        node, depth = pending.pop()
        if node.descendant_count < _FEW_NODES or depth == MAX_DEPTH:
            found += below_node.matches(node)
            continue
        found += (own := at_node.matches(node))
        if not any(roles[pattern] in CALLABLES and captures[roles[pattern]][0] == node for pattern, captures in own):
            pending += [(child, depth + 1) for child in node.named_children]
    return found


def _intact_parts(roots: list[Node]) -> list[Node]:
    """For trees that are too broken to search quickly."""
    parts = [child for root in roots for node in _broken(root) for child in node.named_children]
    return [node for node in (*roots, *parts) if not node.has_error]


def _broken(root: Node) -> Iterator[Node]:
    pending = [(root, 0)] if root.has_error else []
    while pending:
        node, depth = pending.pop()
        yield node
        if depth < MAX_DEPTH:
            pending += [(child, depth + 1) for child in node.named_children if child.has_error]


def _flatten(spans: list[Span]) -> tuple[int, ...]:
    edges: list[int] = []
    reached = -1
    for span in spans:
        if span[0] >= reached:
            edges += span
            reached = span[1]
        elif span[1] > reached:
            edges[-1] = reached = span[1]
    return tuple(edges)


def _without_code(strings: set[Span], code: list[Span]) -> tuple[int, ...]:
    """Strings and interpolations nest in each other, and the innermost decides what a byte is."""
    nested = sorted([(a, -b, False) for a, b in code] + [(a, -b, True) for a, b in strings])
    edges: list[int] = []
    enclosing: list[tuple[int, bool]] = []

    def switch(position: int, in_string: bool) -> None:
        if in_string != len(edges) % 2:
            if edges and edges[-1] == position:
                edges.pop()
            else:
                edges.append(position)

    for start, negated_end, is_string in (*nested, (1 << 62, 0, False)):
        while enclosing and enclosing[-1][0] <= start:
            end = enclosing.pop()[0]
            switch(end, bool(enclosing) and enclosing[-1][1])
        switch(start, is_string)
        enclosing.append((-negated_end, is_string))
    return tuple(edges)
