"""Claims that a constant, a default or a configuration key has a value."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice

from msgspec.structs import replace

from analysis.facts import Definition
from analysis.observing.claim import Claim, Observation
from analysis.observing.following.lost import find_lost
from analysis.observing.resolving.references import Reference
from analysis.observing.resolving.scope import Scope
from analysis.observing.resolving.stated_values import StatedValue, read_value
from analysis.reading.blocks import Block, Style
from analysis.reading.quantities import Stated, bare, literals_in, sort_of
from analysis.repository.declaring import line_around
from analysis.repository.files import File
from analysis.repository.history import Departure, last_departure
from analysis.repository.owners import find_members, is_inside
from analysis.repository.project import Project
from analysis.repository.roles import is_peripheral
from analysis.repository.sightings import Defined, Sighting, Use, use_at
from analysis.repository.tree import name_of
from analysis.repository.words import offsets_of

_GIVEN = re.compile(r"[\"'\])]*\s*(?::[^=]{1,40}=|:-|[=:,]|\?\?|\|\||or\b)\s*([^;#]+)")
_NEXT_ARGUMENT = re.compile(r",\s*\w+\s*[=:]")
_CONSTANT = re.compile(r"\b[A-Z][A-Z\d]*_[A-Z\d_]+\b")
_OTHER_NAME = re.compile(r"[A-Z][A-Z\d_]+$|[a-z_][\w.]*(?:\(|\.\w+$)")
_EXPLAINED = re.compile(r"\s*,?\s*(?:means|meaning|so|[—–-] \w+|\([a-z\d]+ [a-z]+)(?!\w)")
_MAX_FILES = 30
_MAX_VERSIONS = 60


def find(block: Block, scope: Scope) -> Iterator[Claim]:
    references = scope.references[block]
    for reference in references:
        if value := read_value(reference, references):
            block.take(*value.span)
            check = _Value(reference, value, scope.project).check
            yield Claim("value", value.mention, check, reference.parts, reference.chain, value.stated.text)


class _Value:
    def __init__(self, reference: Reference, value: StatedValue, project: Project) -> None:
        self._reference = reference
        self._value = value
        self._stated = value.stated
        self._project = project

    @cached_property
    def _files(self) -> list[File]:
        files, home = self._project.files_with(self._reference.name), self._reference.home
        at_home = [file for file in files if home and file.path in home.place.located.today]
        return at_home or self._users

    @property
    def _users(self) -> list[File]:
        files = (file for file in self._project.files_with(self._reference.name) if not is_peripheral(file.path))
        return list(islice(files, _MAX_FILES))

    @cached_property
    def _defined(self) -> list[Defined]:
        found = islice(find_members(self._project, self._reference.parts), 40)
        return [one for one in found if one.definition.value and one.file in self._files]

    @cached_property
    def _is_constant(self) -> bool:
        kinds = {found.definition.kind for found in self._defined if not found.definition.local}
        return self._reference.name.isupper() or (bool(kinds) and kinds <= {"constant", "variant", "key"})

    def check(self) -> Observation | None:
        if found := next(self._agreeing(), None):
            return Observation("holds", f"It has that value in {found.file.path}.", found=[found])
        if not self._states_a_fact():
            return None
        if not self._defined:
            return self._changed_use()
        if self._may_be_another_key():
            return None
        return self._changed_definition() or self._never_right()

    def _agreeing(self) -> Iterator[Sighting]:
        yield from (found for found in self._defined if self._has_value(found.definition))
        yield from (found for found in self._defined[:3] if self._is_passed_on(found.definition.value or ""))
        # A variable takes other values as the program runs. A constant or a default has only the one.
        # A file of settings only overrides the default that the code has.
        is_overridden = self._value.is_default and all(found.definition.kind == "key" for found in self._defined)
        if is_overridden or not (self._defined and (self._value.is_default or self._is_constant)):
            for file in self._users if is_overridden else self._files:
                yield from (Sighting(Use.CODE, file, line) for line, _ in self._uses(file, self._is))

    def _is(self, actual: str) -> bool:
        return self._stated.agrees_with(actual)

    def _has_value(self, definition: Definition) -> bool:
        return self._is(definition.value or "")

    def _states_a_fact(self) -> bool:
        """`DEBUG=1` and `user.age = 3` give a value rather than report one."""
        mention, reference = self._value.mention, self._reference
        if self._value.is_default:
            return True
        is_setting = "=" in mention.text and " =" not in mention.text
        is_on_instance = len(reference.parts) > 1 and reference.parts[0].islower() and not reference.name.isupper()
        if is_on_instance and (is_setting or ("=" in mention.text and mention.block.kind == "code")):
            return False
        if not (reference.is_distinctive or reference.home or len(reference.parts) > 1):
            return reference.name.isupper() and not is_setting
        if not self._is_constant:
            return self._stated.sort == "number" and not is_setting
        sorts = {sort_of(found.definition.value or "") for found in self._defined}
        return not is_setting or (bool(sorts) and "expression" not in sorts)

    def _may_be_another_key(self) -> bool:
        """Many files of settings have the same keys, and a sample of one need not be any of them."""
        paths, home = {found.file.path for found in self._defined}, self._reference.home
        if self._value.mention.block.kind != "code" or any(found.definition.kind != "key" for found in self._defined):
            return False
        return not paths.intersection(home.place.located.today) if home else len(paths) > 1

    def _changed_definition(self) -> Observation | None:
        *qualifiers, name = self._reference.parts
        paths = {found.file.path for found in self._defined}

        def was_so(file: File, old: Definition) -> bool:
            return self._has_value(old) and (not qualifiers or file.path in paths or is_inside(qualifiers, file, old))

        changes = (change for change in self._project.changes_with(name) if not is_peripheral(change.path))
        lost = find_lost(self._project, name, changes, was_so, in_detail=True)
        if lost is None:
            return None
        candidates = [found for found in self._defined if found.file.path == lost.file.path] or self._defined
        same = [found for found in candidates if found.definition.container == lost.definition.container]
        if not same and lost.definition.kind in ("key", "field"):
            return None
        heir = (same or candidates)[0]
        seen = self._changed(heir.definition.value or "", lost.departure, heir)
        # What is worked out from other names may well come to the stated value.
        is_worked_out = sort_of(heir.definition.value or "") == "expression" and bool(_OTHER_NAME.match(seen.now or ""))
        seen.lost, seen.is_a_guess = lost, is_worked_out and not _OTHER_NAME.match(self._stated.text)
        if len({found.definition.value for found in self._defined}) > 1 and not self._reference.home and not qualifiers:
            seen.replacement = None
        return seen

    def _is_passed_on(self, expression: str) -> bool:
        """Whether the value now comes from a constant, as in `Field(default=LIMIT)`."""
        names = _CONSTANT.findall(expression)[:3] if sort_of(expression) == "expression" else []
        self._project.expect(names)
        constants = (found for name in names for found in islice(find_members(self._project, (name,)), 3))
        return any(self._has_value(found.definition) for found in constants)

    def _never_right(self) -> Observation | None:
        """Without history's word, only a name that can mean one plain value is held to it."""
        reference, stated, is_default = self._reference, self._stated, self._value.is_default
        actual, *others = {found.definition.value or "" for found in self._defined}
        is_placed = reference.home is not None or len(reference.parts) > 1
        is_doubtful = (
            sort_of(actual) != stated.sort
            or stated.sort in ("list", "expression")
            or (stated.sort == "boolean" and not is_default)
            or (stated.sort == "string" and bare(stated.text).rstrip(".…") in actual)
            or (not is_placed and any(found.definition.kind == "key" for found in self._defined))
            or not (self._is_constant or is_default or reference.style is Style.CODE)
            or reference.mention.block.kind == "code"
        )
        is_doubtful = is_doubtful or any(
            found.definition.local or _is_deployment(found.file.path) for found in self._defined
        )
        return (
            None
            if others or is_doubtful or self._is_given_somewhere()
            else self._changed(actual, None, self._defined[0])
        )

    def _is_given_somewhere(self) -> bool:
        """The default may stand where the variable is read, or in a sample of the environment."""
        return self._reference.name.isupper() and any(any(self._uses(file, self._is)) for file in self._files)

    def _uses(self, file: File, is_wanted: Callable[[str], object]) -> Iterator[tuple[int, str]]:
        """Each line that gives the name a wanted value without defining it, with the text of that value."""
        content, word = self._project.files.content(file.blob), self._reference.name.encode()
        for at in islice(offsets_of(word, content), 50):
            given = _GIVEN.match(content[at + len(word) : line_around(content, at)[1]].decode(errors="replace"))
            value = _NEXT_ARGUMENT.split(given[1])[0].strip(" \r,)}") if given else ""
            if given and is_wanted(value) and use_at(self._project, file, at, at + len(word)) > Use.COMMENT:
                yield content.count(b"\n", 0, at) + 1, value

    def _changed_use(self) -> Observation | None:
        """For defaults that no definition holds, such as a parameter's or that of a variable of the environment."""

        def was_so(path: str, blob: str) -> bool:
            return any(self._uses(File(path, blob), self._is))

        for file in self._files[:5]:
            uses = list(self._uses(file, literals_in))
            if len({_shown(given, self._stated) for _, given in uses}) != 1:
                continue
            if departure := last_departure(self._project.history.changes_of(file.path)[:_MAX_VERSIONS], was_so):
                line, given = uses[0]
                seen = self._changed(given, departure, Sighting(Use.CODE, file, line))
                others = {
                    _shown(each, self._stated) for other in self._files for _, each in self._uses(other, literals_in)
                }
                return seen if len(others) == 1 else replace(seen, replacement=None)
        return None

    def _changed(self, expression: str, departure: Departure | None, found: Sighting) -> Observation:
        actual = _shown(expression, self._stated)
        now = " ".join((bare(actual) if sort_of(actual) == "string" else actual).split())
        message, replacement = f"Its value is {now} in {found.file.path}.", self._with_value(actual)
        return Observation(
            "changed", message, now, departure, [found], replacement=replacement, is_minor=departure is None
        )

    def _with_value(self, actual: str) -> str | None:
        stated, mention, (start, end) = self._stated, self._value.mention, self._value.span
        if sort_of(actual) != stated.sort or stated.sort in ("list", "expression") or stated.has_unit:
            return None
        if _EXPLAINED.match(mention.after):
            return None
        quote = stated.text[0] if stated.sort == "string" else ""
        source = mention.block.source
        return f"{source[mention.start : start]}{quote}{bare(actual)}{quote}{source[end : mention.end]}"


def _is_deployment(path: str) -> bool:
    """A Compose file overrides defaults."""
    return "compose" in name_of(path)


def _shown(expression: str, stated: Stated) -> str:
    """The one literal of the stated sort that an expression holds, or else all of it."""
    if sort_of(expression) != "expression":
        return expression
    alike = [literal for literal in literals_in(expression) if Stated(literal).sort == stated.sort]
    return alike[0] if len(alike) == 1 and "*" not in expression else expression
