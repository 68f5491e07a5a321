"""Nests a query's matches by position and turns them into definitions."""

from typing import cast, get_args

from msgspec import Struct
from msgspec.structs import force_setattr
from tree_sitter import Node

from analysis.facts import Definition, DefinitionKind
from analysis.languages.declarators import unwrap_declarator
from analysis.languages.nodes import MAX_TEXT, Captures, segments, text_of, without_arguments
from analysis.languages.parts import CALLABLES, VALUES, PartReader
from analysis.languages.registry import Language

# Start byte, negated end byte, pattern and arrival, so that outer nodes and earlier patterns sort first.
Match = tuple[int, int, int, int, str, Node, Captures]

# A pattern's role is the first of these that it captures. `@type` marks a declared type, so an alias is `@alias`.
_KINDS = [kind for kind in get_args(DefinitionKind) if kind != "type"]
ROLES = (*_KINDS, "alias", "member", "entry", "scope", "exports", "base")

_TYPES = frozenset({"class", "interface", "enum", "extension"})
_KEY_HOLDERS = VALUES | {"exports"}
_KIND_OF_ROLE = {"entry": "method", "alias": "type", "member": "field"}


class _Scope(Struct):
    """`container` and `local` are those of what is defined inside."""

    end: int
    kind: str
    container: tuple[str, ...]
    local: bool
    definition: Definition | None = None


def build_outline(
    language: Language, content: bytes, matches: list[Match], outline_only: bool
) -> tuple[Definition, ...]:
    outline = _Outline(language, content, outline_only)
    scopes = outline.scopes
    for start, negated_end, _, _, role, node, captures in matches:
        while scopes[-1].end <= start:
            scopes.pop()
        scope = scopes[-1]
        if role in ("key", "entry"):
            if not scope.local and scope.kind in _KEY_HOLDERS:
                outline.define(role, node, captures, start, -negated_end)
        elif role in ("scope", "exports"):
            if not scope.local:
                scopes.append(_Scope(-negated_end, role, scope.container, role == "scope"))
        elif role == "base":
            _add_base(scope.definition, without_arguments(text_of(content, node)))
        elif "declarator" in captures:
            outline.declare(role, node, captures, start, -negated_end)
        elif role != "variable" or not scope.local or scope.kind in _TYPES or _is_upper(content, captures["name"][0]):
            outline.define(role, node, captures, start, -negated_end)
    return tuple(each for each in outline.definitions if not each.local) if outline_only else tuple(outline.definitions)


class _Outline:
    def __init__(self, language: Language, content: bytes, outline_only: bool) -> None:
        self.definitions: list[Definition] = []
        self.scopes = [_Scope(len(content) + 1, "exports" if language.config else "module", (), False)]
        self._language = language
        self._content = content
        self._read_parts = None if outline_only else PartReader(language, content).read
        self._name_starts: set[int] = set()
        self._members: set[tuple[tuple[str, ...], str]] = set()

    def declare(self, role: str, node: Node, captures: Captures, start: int, end: int) -> None:
        """In C and C++ it is the declarator that tells a function from a variable."""
        scope = self.scopes[-1]
        in_body = scope.local and scope.kind not in _TYPES and not _is_at(scope.definition, start, end)
        if in_body and role != "function":
            return
        name, parameters, value = unwrap_declarator(captures["name"][0])
        captures["name"] = captures["qualified"] = [name]
        if parameters and role != "alias":
            role = "function"
            captures["parameters"] = [parameters]
            captures.pop("value", None)
        elif value:
            captures["value"] = [value]
        if role == "function" and not node.child_by_field_name("type") and _is_upper(self._content, name):
            # A macro call with a body, such as `TEST(Suite, Case) {...}`.
            self.scopes.append(_Scope(end, "scope", scope.container, True))
            return
        if in_body:
            # Functions do not nest here: an `#if` has unbalanced the braces before this one.
            outside = next(each for each in reversed(self.scopes) if not each.local)
            self.scopes.append(_Scope(end, outside.kind, outside.container, False))
        self.define(role, node, captures, start, end)

    def define(self, role: str, node: Node, captures: Captures, start: int, end: int) -> None:
        name_node = captures["name"][0]
        name_start, name_end = name_node.byte_range
        if name_start in self._name_starts:
            return
        self._name_starts.add(name_start)
        scopes = self.scopes
        if _is_at(scopes[-1].definition, start, end):
            scopes.pop()  # One node may define several names, as in `int a, b`.
        scope = self._home(role)
        if scope is None or name_end - name_start > MAX_TEXT:
            scopes.append(_Scope(end, "scope", scopes[-1].container, True))
            return

        container = scope.container
        if "owner" in captures:
            owners = segments(text_of(self._content, captures["owner"][0]))[-1:]
            container = (*container, *(self._language.owner_names.get(owner, owner) for owner in owners))
        name = self._content[name_start:name_end].decode("utf-8", "replace")
        if not name.isidentifier():
            *qualifiers, name = (segments(name) or [""]) if "qualified" in captures else [_unquoted(name)]
            container = (*container, *qualifiers)
            role = "method" if qualifiers and role == "function" else role
        if name in ("", "_"):
            return
        if role == "member":
            if "assigned" in captures and (container, name) in self._members:
                return
            self._members.add((container, name))

        kind = self._kind(role, name, scope.kind, container)
        parameters, declared, value = self._read_parts(kind, node, captures) if self._read_parts else (None, None, None)
        first_line = node.start_point[0] + 1
        last_row, last_column = (captures["body"][0] if "body" in captures else node).end_point
        last_line = last_row + 1 if last_column or last_row < first_line else last_row
        line = first_line if first_line == last_line else name_node.start_point[0] + 1
        definition = Definition(
            name, kind, container, start, end, first_line, last_line, line, parameters, declared, value, (), scope.local
        )
        self.definitions.append(definition)
        scopes.append(
            _Scope(
                len(self._content) if "rest" in captures else end,
                "class" if "mixin" in captures else kind,
                (*container, name),
                scope.local or kind in CALLABLES or "opaque" in captures,
                definition,
            )
        )

    def _home(self, role: str) -> _Scope | None:
        """The scope that a definition belongs to, which is usually the one that it stands in."""
        scope = self.scopes[-1]
        if role == "member":
            return next((each for each in reversed(self.scopes) if each.kind in _TYPES), None)
        if role == "macro":
            return self.scopes[0]
        # Neither the tag in `typedef struct tag {...} name` nor the `b` in `a = b = 1` is a member.
        if (scope.kind in VALUES or scope.kind == "type") and (role in _TYPES or role in ("variable", "constant")):
            return next(each for each in reversed(self.scopes) if each.kind not in VALUES and each.kind != "type")
        return scope

    def _kind(self, role: str, name: str, within: str, container: tuple[str, ...]) -> DefinitionKind:
        if role == "variable":
            if within == "enum" and self._language.enum_variables_are_variants:
                return "variant"
            if len(name) > 1 and name.isupper():
                return "constant"
            return "field" if within in _TYPES else "variable"
        if role == "method" or (role == "function" and within in _TYPES):
            is_namesake = self._language.has_macros and container[-1:] == (name,)
            return "constructor" if is_namesake or name == self._language.constructor else "method"
        return cast(DefinitionKind, _KIND_OF_ROLE.get(role, role))


def _is_at(definition: Definition | None, start: int, end: int) -> bool:
    return definition is not None and definition.start_byte == start and definition.end_byte == end


def _is_upper(content: bytes, name: Node) -> bool:
    start, end = name.byte_range
    return end - start > 1 and content[start:end].isupper()


def _unquoted(name: str) -> str:
    """Keys may be quoted, and symbols, instance variables and Elixir's keywords carry a mark."""
    return name[1:-1] if name.startswith(('"', "'", "`")) else name.lstrip(":@").rstrip().removesuffix(":")


def _add_base(definition: Definition | None, base: str) -> None:
    if definition is not None and definition.kind not in CALLABLES and base and base not in definition.bases:
        force_setattr(definition, "bases", (*definition.bases, base))
