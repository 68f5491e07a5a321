"""Claims that a version, a port, a limit or a model is the code's: a line of it had that number by the same word."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import islice, product

from analysis.kept import stored
from analysis.manifests import is_manifest
from analysis.observing.claim import Claim, Observation
from analysis.observing.following.periphery import is_at_the_edge
from analysis.observing.resolving.grounding import changes_since, earliest, edits_since, today_of
from analysis.observing.resolving.homing import files_named
from analysis.observing.resolving.origins import NOT_CODE
from analysis.observing.resolving.scope import Scope
from analysis.reading.blocks import Block, Mention, Style
from analysis.reading.numbers import Number, numbers_in, telling_words
from analysis.reading.quantities import Stated
from analysis.repository.files import Files
from analysis.repository.history import Departure, FileChange
from analysis.repository.project import Project
from analysis.repository.sightings import Sighting, Use
from analysis.repository.tree import name_of, stem_of
from analysis.repository.words import offsets_of

_NUMBER = re.compile(rb"(\d[\d_]*(?:\.\d+)*)")
_WORD_BEFORE = re.compile(r"\b[A-Za-z]+ $")
_WORD_AFTER = re.compile(r"[ -][A-Za-z]+\b")
_PACKAGE_LINE = re.compile(r'("@types/[^"]+"(?=:)|[\w-]+(?= = \{))')
_ONE_WORD = 3
_COMMENT = (b"#", b"//", b"* ", b"/*", b"<!--")
_SETTINGS = ("", "yaml", "yml", "toml", "ini", "env", "dotenv", "properties", "xml", "dockerfile")
_MAX_LINE = 200
_MAX_FILES = 30
_MAX_MANIFESTS = 12
_TOO_GENERAL = frozenset(
    [
        "version",
        "max",
        "min",
        "size",
        "count",
        "value",
        "test",
        "file",
        "code",
        "type",
        "time",
        "name",
        "second",
        "minute",
        "hour",
        "day",
        "byte",
        "char",
        "item",
        "line",
    ]
)


def find(block: Block, scope: Scope) -> Iterator[Claim]:
    for number in numbers_in(block):
        # A number in a sample is the sample's own. In quoted code, its whole line is compared.
        if number.beside and (block.kind != "code" or (number.is_distinctive and _states_facts(block, number))):
            names = _spellings(number) if number.is_distinctive else []
            yield Claim("value", number.mention, _Tied(number, scope).check, names, stated=number.stated)


def _states_facts(line: Block, number: Number) -> bool:
    is_comment = not line.code_span_at(number.mention.start)
    return is_comment or line.language in _SETTINGS or line.language in NOT_CODE or "port" in number.beside


def _spellings(number: Number) -> list[str]:
    digits, prefix = number.digits.replace(",", ""), number.prefix
    grouped = [f"{int(digits):_}"] if digits.isdigit() and len(digits) > 3 else []
    if len(digits) < 3:
        return list(dict.fromkeys((prefix + digits, prefix.lower() + digits)))
    return list(dict.fromkeys((digits, (prefix.lower() or "v") + digits, prefix + digits, *grouped)))


class _Tied:
    def __init__(self, number: Number, scope: Scope) -> None:
        self._number = number
        self._scope = scope
        self._project = scope.project
        self._stated = Stated(number.stated)
        self._is_version = "." in number.digits or bool(number.prefix)

    @cached_property
    def _named(self) -> list[str]:
        return files_named(self._number.mention.block, self._scope)

    def check(self) -> Observation | None:
        fit, change, old = max(self._edits(), key=lambda edit: (edit[0], -edit[1].age), default=(0, None, ""))
        today = self._best_today([*self._named, change.path] if change else self._named)
        if change is not None:
            # A sample of the environment overrides the code's own default, which may still stand.
            is_override = name_of(change.path).startswith(".env")
            return None if today and (today[0] >= fit or is_override) else self._changed(change, old)
        if today is None and ("." in self._number.digits or self._number.prefix.endswith("-")):
            return self._dropped()
        if today is None or not (self._number.is_distinctive or today[0] > _ONE_WORD):
            return None
        _, found, line = today
        if self._named and found.file.path not in self._named and self._number.mention.text.endswith("+"):
            return None
        return Observation("holds", f"It is in {found.file.path}.", found=[found], words=self._with_its_word(line))

    def _changed(self, change: FileChange, old: str) -> Observation | None:
        file = today_of(self._project, change.path)
        later = _counterparts(self._project.files, old, file.blob) if file else []
        if file is None or len(later) != 1:
            return None
        line, text = later[0]
        values = zip(_numbers(old), _numbers(text), strict=True)
        now = next((new for before, new in values if self._is(before) and not self._is(new)), None)
        if now is None:
            return None
        found, departure = [Sighting(Use.CODE, file, line)], Departure(change, change.landing)
        seen = Observation("changed", f"It is {now} in {file.path}.", now, departure, found, is_minor=True)
        seen.scope, seen.words = file.path if file.path in self._named else None, self._with_its_word(old)
        seen.is_a_guess = len(self._number.digits) == 1 and not self._is_version
        seen.then = f"{change.path} had {next(filter(self._is, _numbers(old)))}"
        return seen

    def _dropped(self) -> Observation | None:
        """A version or a model whose line was rewritten, and that the code has nowhere now."""
        project, spellings = self._project, _spellings(self._number)
        if any(_speaks_for_project(file.path) for word in spellings for file in project.files_with(word)):
            return None
        for word in spellings:
            changes = changes_since(project, word, earliest(self._number.mention, self._scope))
            for change in islice((each for each in changes if _speaks_for_project(each.path)), _MAX_FILES):
                lines = (text for _, text in _lines_with(project.files, word, change.old))
                if old := next(
                    (text for text in lines if (self._number.beside - _TOO_GENERAL) & telling_words(text)), None
                ):
                    departure = Departure(change, change.landing)
                    seen = Observation("gone", f"It is no longer in {change.path}.", departure=departure, is_minor=True)
                    seen.words, seen.is_circumstantial = self._with_its_word(old), True
                    return seen
        return None

    def _with_its_word(self, line: str) -> Mention:
        """A reader knows "port 3000" sooner than "3000"."""
        mention, words = self._number.mention, telling_words(line)
        block, start, end = mention.block, mention.start, mention.end
        before, after = _WORD_BEFORE.search(block.prose, max(0, start - 30), start), _WORD_AFTER.match(block.prose, end)
        if before and telling_words(before[0]) & words:
            return Mention.at(block, before.start(), end)
        return Mention.at(block, start, after.end()) if after and telling_words(after[0]) & words else mention

    def _is(self, actual: str) -> bool:
        digits = self._number.digits
        if self._is_version or actual.count(".") > 1:
            return f"{actual}.".startswith(f"{digits}.") or digits == f"{actual}.0"
        return self._stated.agrees_with(actual)

    def _fit(self, line: str, path: str) -> int:
        """Zero unless a word beside the number is in the line. The more words they share, the higher."""
        number, words = self._number, telling_words(line)
        if not words - _TOO_GENERAL:
            words |= telling_words(name_of(path) if name_of(path).startswith(".") else stem_of(path))
        package = _PACKAGE_LINE.match(line) if is_manifest(path) else None
        if package and (line.startswith('"@types/') or number.beside.isdisjoint(telling_words(package[1]))):
            return 0
        shared = number.beside & words
        names_release = not number.beside.isdisjoint({"version", "release", *telling_words(self._project.pinned.name)})
        is_own_version = (
            names_release
            and number.mention.style is not Style.SNIPPET
            and "version" in words
            and number.digits.count(".") > 1
            and len(words) <= 2
        )
        is_named = bool(shared) and path in self._named and not is_manifest(path)
        if not (shared - _TOO_GENERAL or len(shared) > 1 or is_named or is_own_version):
            return 0
        is_near = path in self._named or (bool(self._scope.package) and path.startswith(self._scope.package))
        return 2 * len(shared) + len((number.around - shared) & words) + 2 * is_near + is_own_version

    def _best_today(self, paths: list[str]) -> tuple[int, Sighting, str] | None:
        project, number = self._project, self._number
        spellings = _spellings(number) if number.is_distinctive else [""]
        files = [file for path in paths if (file := project.file(path))]
        if number.is_distinctive:
            anywhere = (file for word in spellings for file in project.files_with(word))
            files += [file for file in anywhere if not is_at_the_edge(file.path)][:_MAX_FILES]
        fits = [
            (fit, Sighting(Use.CODE, file, line), text)
            for file, word in product(files, spellings)
            for line, text in _lines_with(project.files, word, file.blob)
            if (fit := self._fit(text, file.path)) and any(map(self._is, _numbers(text)))
        ]
        return max(fits, key=lambda entry: entry[0], default=None)

    def _edits(self) -> Iterator[tuple[int, FileChange, str]]:
        """Each line that had it and was given another, with how well it fits."""
        project, number = self._project, self._number
        time = earliest(number.mention, self._scope)
        paths = list(self._named)
        if number.is_distinctive:
            changes = {change for word in _spellings(number) for change in changes_since(project, word, time)}
        else:
            changes = set()
            paths += [file.path for file, _ in self._scope.declarations.today[:_MAX_MANIFESTS]]
        changes.update(change for path in paths for change in edits_since(project, path, time))
        for change in sorted(changes):
            if change.old and change.new and (change.path in self._named or _speaks_for_project(change.path)):
                for line, before, after in _renumbered(project, change.old, change.new):
                    is_major = "." in before and not self._is_version and is_manifest(change.path)
                    is_so = before.startswith(f"{number.digits}.") if is_major else self._is(before)
                    if is_so and not self._is(after) and (fit := self._fit(line, change.path)):
                        yield fit, change, line


def _speaks_for_project(path: str) -> bool:
    """A base image is one machine's choice of tools, and an editor's settings are nobody's."""
    return not (is_at_the_edge(path) or name_of(path).startswith("Dockerfile"))


def _numbers(line: str) -> list[str]:
    return [number.decode() for number in _NUMBER.findall(line.encode())]


def _frame(line: bytes) -> bytes:
    return _NUMBER.sub(b"0", line.rstrip(b",;"))


@stored
def _renumbered(project: Project, old: str, new: str) -> list[tuple[str, str, str]]:
    """The lines in which an edit changed only numbers: each with a number that it had, and the one that it got."""
    edit = project.edit_texts.of(old, new)
    before, after = (list(map(bytes.strip, text.split(b"\n"))) for text in (edit.dropped, edit.added))
    removed = [line for line in set(before).difference(after) if len(line) < _MAX_LINE and _NUMBER.search(line)]
    added = defaultdict(list)
    for line in set(after).difference(before) if removed else ():
        added[_frame(line[:_MAX_LINE])].append(line)
    return [
        (line.decode(errors="replace"), one.decode(), other.decode())
        for line in sorted(removed)
        if len(heirs := added.get(_frame(line), [])) == 1 and not line.startswith(_COMMENT)
        for one, other in zip(_NUMBER.findall(line), _NUMBER.findall(heirs[0]), strict=False)
        if one != other
    ]


@stored
def _counterparts(files: Files, line: str, blob: str) -> list[tuple[int, str]]:
    """The different lines that are the same but for their numbers."""
    frame, lead = _frame(line.encode()), _NUMBER.split(line.encode())[0]
    alike = {
        text: number
        for number, text in enumerate(files.lines(blob), 1)
        if text.startswith(lead) and _frame(text) == frame
    }
    return [(number, text.decode(errors="replace")) for text, number in alike.items()]


@stored
def _lines_with(files: Files, word: str, blob: str) -> list[tuple[int, str]]:
    """With no word, all that have a number. An amount may stand there in another unit."""
    content, lines = files.content(blob), files.lines(blob)
    offsets = islice(offsets_of(word.encode(), content), 20) if word else ()
    numbers = dict.fromkeys(content.count(b"\n", 0, at) + 1 for at in offsets) if word else range(1, len(lines) + 1)
    found = ((number, lines[number - 1]) for number in numbers)
    usable = (entry for entry in found if len(entry[1]) < _MAX_LINE and not entry[1].startswith(_COMMENT))
    return [(number, line.decode(errors="replace")) for number, line in usable if _NUMBER.search(line)][:_MAX_LINE]
