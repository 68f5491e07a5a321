"""Claims that a constant, a default or a configuration key has a value."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from analysis.claims.claim import Claim, Outcome
from analysis.claims.members import find_members, is_inside
from analysis.claims.quantities import LITERAL, Stated, bare, literals_in, sort_of
from analysis.following.names import find_lost
from analysis.mentions.references import Reference
from analysis.mentions.scope import Scope
from analysis.notes.blocks import Block, Mention, Style
from analysis.repository.declaring import line_around
from analysis.repository.files import File
from analysis.repository.history import Departure, last_departure
from analysis.repository.project import Project
from analysis.repository.roles import is_borrowed, is_test
from analysis.repository.sightings import Sighting, Use, use_at
from analysis.repository.words import offsets_of

_VALUE = rf"(?:`?(?P<literal>{LITERAL})`?|`(?P<word>[^`\s]{{1,200}})`)"
_ENDS = r"(?=[\s`]*(?:$|[,;.)|—(#/]|--|->|→|\b(?:in|for|by|and|means|on|at)\b)|[^\x00-\x7f])"
_NAME_END = r"[`\"']?\s*"
_ASSIGNED = re.compile(
    rf"{_NAME_END}(?::\s*[\w.<>\[\]]+\s*)?(?:=|:=|:|is(?: set to)?|equals)\s*{_VALUE}(?!\s*[-*/+<>]\s*[\w(])"
)
_ARITHMETIC = re.compile(rf"{_NAME_END}=\s*(?P<literal>\d[\d_.]*(?:\s*(?:\*\*?|<<)\s*\d[\d_.]*)+)(?P<word>)")
_BRACKETED = re.compile(rf"{_NAME_END}\(\s*{_VALUE}(?:\s[a-z]+)?\s*(?:\)|(?=,\s))")
_DEFAULT = re.compile(
    rf"[^`|\n]{{0,70}}?(?P<start>\b(?:defaults?(?: to| is| of)?|padrão|por defecto|par défaut)|默认值?为?|デフォルト)"
    rf"[\s:=]*(?:[\d.]+\s?(?:->|→)\s?)?{_VALUE}"
)
_CELL = re.compile(rf"\|\s*{_VALUE}\s*(?=\||$)")
_VALUE_COLUMN = re.compile(r"value|default|valor|wert|默认|值", re.IGNORECASE)
_SETS = re.compile(
    r"\b(?:set(?:s|ting)?|pass(?:ing)?|with|when|if|override|use|export|try|unless|while)\b", re.IGNORECASE
)
_MAX_FILES = 30


def find(block: Block, scope: Scope) -> Iterator[Claim]:
    for reference in scope.references[block]:
        if reference.arguments is None or not block.code_span_at(reference.mention.end - 1):
            if value := _read_value(reference, scope):
                yield Claim("value", value.mention, value.check, reference.parts, reference.chain, value.stated.text)


def _read_value(reference: Reference, scope: Scope) -> "_Value | None":
    block = reference.mention.block
    text, start = block.text, reference.mention.start
    end = start + len(reference.chain)
    limit = reference.mention.sentence[1]
    if found := _ARITHMETIC.match(text, end) or _ASSIGNED.match(text, end, limit) or _BRACKETED.match(text, end, limit):
        is_prose = not block.code_span_at(found.end() - 1) and text[found.end() - 1] not in "`)"
        if found["word"] and "=" not in found[0]:
            return None
        if is_prose and "=" not in found[0] and not re.match(_ENDS, text[found.end() : found.end() + 20]):
            return None
        span, is_default = (start, found.end()), False
    elif found := _DEFAULT.match(text, reference.mention.outer[1], limit):
        others = (other for other in scope.references[block] if end < other.mention.start < found.start("start"))
        if any(others):
            return None
        is_aside = "(" in text[end : found.start("start")] or found.start("start") - end > 4
        span, is_default = (found.start("start") if is_aside else start, found.end()), True
    elif block.columns and block.cell_at(start) == 0:
        cells = (cell for cell in _CELL.finditer(text, end) if _VALUE_COLUMN.search(block.column_title(cell.end())))
        if not (found := next(cells, None)):
            return None
        span, is_default = found.span("literal" if found["literal"] else "word"), True
    else:
        return None
    group = "literal" if found["literal"] else "word"
    return _Value(scope, reference, Mention.spanning(block, *span), found.span(group), Stated(found[group]), is_default)


@dataclass
class _Value:
    scope: Scope
    reference: Reference
    mention: Mention
    value_span: tuple[int, int]
    stated: Stated
    is_default: bool

    @property
    def project(self) -> Project:
        return self.scope.project

    def check(self) -> Outcome | None:
        defined = self._definitions()
        for found in defined:
            if found.definition and self._agrees(found.definition.value or ""):
                return Outcome("holds", f"It has that value in {found.file.path}.", found=[found])
        files = self._files()
        if not (defined and (self.is_default or self._is_constant(defined))):
            for file in files:
                if line := next((line for line, rest in self._uses(file) if self._agrees(rest)), None):
                    return Outcome(
                        "holds", f"It has that value in {file.path}.", found=[Sighting(Use.CODE, file, line)]
                    )
        if not self._states_a_fact(defined):
            return None
        return self._changed_definition(defined) if defined else self._changed_use(files)

    def _agrees(self, actual: str) -> bool:
        return self.stated.agrees_with(actual) or bare(self.stated.text).replace(" ", "") == bare(actual).replace(
            " ", ""
        )

    def _files(self) -> list[File]:
        files = self.project.files_with(self.reference.name)
        home = self.reference.home
        at_home = [file for file in files if home and file.path in home.place.located.today]
        return at_home or [file for file in files if not is_test(file.path) and not is_borrowed(file.path)][:_MAX_FILES]

    def _definitions(self) -> list[Sighting]:
        paths = {file.path for file in self._files()}
        found = islice(find_members(self.project, self.reference.parts), 40)
        return [one for one in found if one.definition and one.definition.value and one.file.path in paths]

    def _is_constant(self, defined: list[Sighting]) -> bool:
        kinds = {found.definition.kind for found in defined if found.definition and not found.definition.local}
        return self.reference.name.isupper() or bool(kinds) and kinds <= {"constant", "variant", "key"}

    def _states_a_fact(self, defined: list[Sighting]) -> bool:
        """`DEBUG=1` in a command, or "set `retries = 0`", tells the reader what to do, not what the code has."""
        if self.is_default:
            return True
        is_setting = "=" in self.mention.text and " =" not in self.mention.text
        is_instruction = bool(_SETS.search(self.mention.before[-40:])) or self.mention.block.language in ("bash", "sh")
        if is_instruction or not (
            self.reference.is_distinctive or self.reference.home or len(self.reference.parts) > 1
        ):
            return self.reference.name.isupper() and not is_instruction and not is_setting
        if not self._is_constant(defined):
            return self.stated.sort == "number" and not is_setting
        return (
            not is_setting
            or all(found.definition and sort_of(found.definition.value or "") != "expression" for found in defined)
            and bool(defined)
        )

    def _changed_definition(self, defined: list[Sighting]) -> Outcome | None:
        qualifiers, name = self.reference.parts[:-1], self.reference.name
        paths = {found.file.path for found in defined}
        changes = [change for change in self.project.changes_with(name) if not is_test(change.path)]
        lost = find_lost(
            self.project,
            name,
            changes,
            lambda file, old: (
                self._agrees(old.value or "")
                and (not qualifiers or is_inside(qualifiers, file, old) or file.path in paths)
            ),
            in_detail=True,
        )
        if lost:
            defined = [found for found in defined if found.file.path == lost.file.path] or defined
            same = [
                found
                for found in defined
                if found.definition and found.definition.container == lost.definition.container
            ]
            if not same and lost.definition.kind in ("key", "field"):
                return None
            defined = same or defined
        values = {found.definition.value or "" for found in defined if found.definition}
        actual = _shown(min(values), self.stated)
        if not lost:
            is_comparable = {sort_of(value) for value in values} == {self.stated.sort} and self.stated.sort != "list"
            if self.stated.sort == "string" and bare(self.stated.text).rstrip(".…") in actual:
                return None
            is_sure = self._is_constant(defined) or self.is_default or self.reference.style is Style.CODE
            if len(values) > 1 or not is_comparable or not is_sure or not self._is_singled_out(defined):
                return None
        outcome = self._changed(actual, lost.departure if lost else None, defined[0])
        outcome.lost = lost
        return outcome

    def _is_singled_out(self, defined: list[Sighting]) -> bool:
        """Without history's word, only a name that can mean one thing is held to its value."""
        is_key = any(found.definition and found.definition.kind == "key" for found in defined)
        is_placed = self.reference.home is not None or len(self.reference.parts) > 1
        is_example = self.mention.block.kind == "code"
        return (is_placed or not is_key) and not is_example and (self.stated.sort != "boolean" or self.is_default)

    def _uses(self, file: File) -> Iterator[tuple[int, str]]:
        """Each line that gives the name a value without defining it, with the text of that value."""
        content = self.project.files.content(file.blob)
        word = self.reference.name.encode()
        for at in islice(offsets_of(word, content), 50):
            rest = content[at + len(word) : line_around(content, at)[1]].decode(errors="replace")
            given = re.match(r"[\"'\])]*\s*(?::[^=]{1,40}=|:-|[=:,]|\?\?|\|\||or\b)\s*([^;#]+)", rest)
            if given and use_at(self.project, file, at, at + len(word)) > Use.COMMENT:
                yield content.count(b"\n", 0, at) + 1, re.split(r",\s*\w+\s*[=:]", given[1])[0].strip(" \r,)}")

    def _changed_use(self, files: Iterable[File]) -> Outcome | None:
        """For defaults that no definition holds, such as a parameter's or that of a variable of the environment."""
        for file in islice(files, 5):
            values = [(line, _shown(rest, self.stated)) for line, rest in self._uses(file) if literals_in(rest)]
            if len({value for _, value in values}) == 1 and (
                departure := last_departure(
                    self.project.history.changes_of(file.path)[:60],
                    lambda path, blob: any(self._agrees(rest) for _, rest in self._uses(File(path, blob))),
                )
            ):
                return self._changed(values[0][1], departure, Sighting(Use.CODE, file, values[0][0]))
        return None

    def _changed(self, actual: str, departure: Departure | None, found: Sighting) -> Outcome:
        replacement = None
        if sort_of(actual) == self.stated.sort != "list" and not self.stated.has_unit:
            text, (start, end) = self.mention.block.source, self.value_span
            quote = self.stated.text[0] if self.stated.sort == "string" else ""
            replacement = text[self.mention.start : start] + quote + bare(actual) + quote + text[end : self.mention.end]
        now = " ".join(bare(actual).split()) if sort_of(actual) == "string" else " ".join(actual.split())
        message = f"Its value is {now} in {found.file.path}."
        return Outcome("changed", message, now, departure, [found], replacement=replacement, is_minor=departure is None)


def _shown(expression: str, stated: Stated) -> str:
    """The one literal of the stated sort that an expression holds, or else all of it."""
    if sort_of(expression) != "expression":
        return expression
    literals = literals_in(expression)
    alike = [literal for literal in literals if Stated(literal).sort == stated.sort]
    return alike[0] if len(alike) == 1 and "*" not in expression else expression
