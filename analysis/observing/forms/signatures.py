"""Claims about a function's parameters. Most argument lists in notes are sketches of a call, and claim nothing."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

from msgspec import Struct

from analysis.facts import Definition, Parameter
from analysis.observing.claim import Claim, Observation
from analysis.observing.following.lost import find_lost
from analysis.observing.resolving.references import Reference
from analysis.observing.resolving.scope import Scope
from analysis.reading.blocks import Block
from analysis.repository.owners import find_members
from analysis.repository.roles import is_test

_NESTED = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}|<[^<>]*>|\"[^\"]*\"|'[^']*'")
_KEYWORD = re.compile(r"(\w+)\??\s*[=:](?![=:])")
_TYPED = re.compile(r"\w+\??\s*:\s*&?(?!(?i:true|false|nil|null)\b)[A-Za-z]")
_NAME_THEN_TYPE = re.compile(r"\b([a-z]\w*) [*\[\]\w.]+(?=,|$)")
_DECLARED = re.compile(r"(?:[\w:.*&]+\s+)*[*&]*([A-Za-z_]\w*)\??")


class _Arguments(Struct, frozen=True):
    """`names` has None for an argument that is a value, and `keywords` those that are given by name.

    `is_typed` says that each has a type, as in a declaration, which lists them all.
    """

    names: tuple[str | None, ...]
    keywords: frozenset[str]
    is_open: bool
    is_typed: bool

    def fit(self, parameters: Sequence[Parameter]) -> bool:
        """Whether a call written so could be made."""
        if any(parameter.variadic or not parameter.name.isidentifier() for parameter in parameters):
            return True
        required = sum(parameter.default is None and not _is_optional(parameter) for parameter in parameters)
        is_long_enough = self.is_open or len(self.names) >= required
        return self.keywords <= _names(parameters) and len(self.names) <= len(parameters) and is_long_enough

    def spell_out(self, parameters: Sequence[Parameter]) -> bool:
        """Whether they are these parameters, by name, rather than somebody's own variables."""
        named = set(filter(None, self.names))
        if self.keywords and not self.is_typed:
            return self.keywords <= _names(parameters)
        is_whole = self.is_open or self.fit(parameters)
        return len(named) == len(self.names) and named <= _names(parameters) and is_whole


def _names(parameters: Sequence[Parameter]) -> set[str]:
    """An underscore before a name only says that the body does not use it."""
    spellings = ((parameter.name, parameter.name.removeprefix("_"), parameter.label) for parameter in parameters)
    return {name for names in spellings for name in names if name}


def _is_optional(parameter: Parameter) -> bool:
    return parameter.optional or "?" in (parameter.type or "")


def _read(arguments: str, *, types_follow: bool) -> _Arguments:
    if types_follow:
        arguments = _NAME_THEN_TYPE.sub(r"\1: T", arguments)
    for _ in range(4):
        arguments = _NESTED.sub("", arguments) if _NESTED.sub("", arguments).strip() else "0"
    pieces = [piece.strip() for piece in arguments.split(",")]
    is_open = any(piece in ("...", "…") for piece in pieces)
    pieces = [piece for piece in pieces if piece not in ("self", "&self", "&mut self", "cls", "*", "/", "...", "…")]
    keywords = [_KEYWORD.match(piece) for piece in pieces]
    found = [keyword or _DECLARED.fullmatch(piece) for keyword, piece in zip(keywords, pieces, strict=True)]
    names = tuple(name[1] if name else None for name in found)
    return _Arguments(
        names, frozenset(keyword[1] for keyword in keywords if keyword), is_open, all(map(_TYPED.match, pieces))
    )


def find(block: Block, scope: Scope) -> Iterator[Claim]:
    for reference in scope.references[block]:
        if reference.arguments and block.code_span_at(reference.mention.start):
            yield Claim("signature", reference.mention, partial(_check, reference, scope), reference.parts)


def _check(reference: Reference, scope: Scope) -> Observation | None:
    project, name = scope.project, reference.name
    if not any(_read(reference.arguments or "", types_follow=False).names):
        return None
    today = [found for found in islice(find_members(project, reference.parts), 30) if not is_test(found.file.path)]
    arguments = _read(reference.arguments or "", types_follow=all(found.file.path.endswith(".go") for found in today))
    signatures = [found.definition.parameters for found in today]
    for found, parameters in zip(today, signatures, strict=True):
        if parameters is not None and arguments.spell_out(parameters) and all(arguments.names):
            return Observation("holds", f"It is defined so in {found.file.path}.", found=[found])
    if not today or any(parameters is None or arguments.spell_out(parameters) for parameters in signatures):
        return None
    owners = {found.definition.container for found in today}
    lost = find_lost(
        project,
        name,
        (change for change in project.changes_with(name) if not is_test(change.path)),
        lambda _, old: old.container in owners and old.parameters is not None and arguments.spell_out(old.parameters),
        in_detail=True,
    )
    if lost is None:
        return None
    is_declaration = len(arguments.names) == len(lost.definition.parameters or ()) > 1
    still_fits = any(arguments.fit(parameters or ()) for parameters in signatures)
    leading = (tuple(one.name for one in each or ())[: len(arguments.names)] for each in signatures)
    only_gained = any(names == arguments.names for names in leading)
    if still_fits and (only_gained or not is_declaration):
        return None
    if any(parameter.variadic for parameters in signatures for parameter in parameters or ()):
        return None
    found = next((found for found in today if found.file.path == lost.file.path), today[0])
    now = _written(found.definition)
    return Observation(
        "changed", f"Its signature is {now}.", now, lost.departure, [found], lost=lost, is_minor=still_fits
    )


def _written(definition: Definition) -> str:
    parameters = (
        parameter.name + (f"={parameter.default}" if parameter.default else "")
        for parameter in definition.parameters or ()
    )
    return f"{definition.name}({', '.join(parameters)})"
