"""Whether one of the project's own programs still has a sub-command or a flag, in whatever language it is written."""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import cached_property
from itertools import islice

from msgspec import Struct

from analysis.kept import stored
from analysis.observing.claim import Observation
from analysis.observing.commands.programs import Home
from analysis.observing.commands.shell import Word
from analysis.observing.following.words import follow_word
from analysis.observing.resolving.scope import Scope
from analysis.repository.declaring import line_around
from analysis.repository.files import File, Files
from analysis.repository.history import Departure, last_departure
from analysis.repository.roles import is_own_source, is_peripheral
from analysis.repository.sightings import Sighting, Use
from analysis.repository.words import folded, offsets_of

_MAX_DEPTH = 3
_MAX_CHANGES = 300
_MAX_VERSIONS = 30
_MAX_OCCURRENCES = 2000

_FLAG = re.compile(r"--?[a-z][a-z0-9]*(?:[-_][a-z0-9]+)*(?==|$)", re.IGNORECASE)
_SUB_COMMAND = re.compile(r"[a-z][a-z0-9]*(?:[-_:][a-z0-9]+)*")
_UNIVERSAL = ("--help", "-h", "--version", "help", "completion")

# Each pattern is matched against the text around a spelling, in which \0 stands for that spelling.
_QUOTED = rb"""["'`]\0["'`]"""
_DECLARES_COMMAND = (
    rb"""(?:add_parser|[cC]ommand(?:::new|::with_name)?|\.group|desc|SubCommand|NewFlagSet)"""
    rb"""\(?\s*(?:name\s*[=:]\s*)?["'`]\0["'` ]"""
    rb"""|(?:add_typer|add_command)\([^()]*["']\0["']|\b(?:Use|command|commandName):\s*["'`]\0["'` ]"""
    rb"""|(?:cmd|command|action|argv\[\d\]|args\[\d\]|\$1)\}?"? *===? *["']\0["']"""
)
_DISPATCHES = (
    rb"""\bcase (?:["'][\w-]+["'], )*["']\0["']|"\0"\)? =>|Name: +"\0\""""
    rb"""|\n\s*(?:[\w"-]+ ?\| ?)*"?\0"?(?: ?\| ?[\w"-]+)*\)"""
)
_DECLARES_FLAG = (
    rb"""(?:add_argument|[oO]ption\w*|Opt|\.on|addFlag)\(\s*(?:[^()\n]{0,40}[,|]\s*)?["'`]?(?:-\w,? )?\0["'` /=]"""
    rb"""|(?:case |===? *|includes\(|indexOf\(|has\(|[fF]lag\w*\()["']\0=?["']|["']\0["'] in |"\0" =>"""
    rb"""|\n\s*(?:[\w"-]+ ?\| ?)*"?\0(?:=\*)?"?(?: ?\| ?[\w"=*-]+)*\)"""
)
_DECLARES_BARE_FLAG = (
    rb"""(?:[fF]lags?\w*(?:\(\))?|\bfs?)\.\w+\((?:&[\w.]+, *)?"\0",|(?:long ?[=(:]|Arg::new\() ?"\0\""""
    rb"""|\.option\(\s*["']\0["']|Flag\{\s*Name: +"\0"|add(?:Flag|Option)\(\s*'\0'"""
)
_DERIVES_FLAG = (
    rb"#\[(?:arg|clap|structopt)\([^\]]*\blong\b(?! ?=)[^\]]*\]\s*(?:pub(?:\(\w+\))? )?\0:"
    rb"|\0: [^\n]*(?:\n[^\n:]*){0,2}typer\.Option\(|\0: Flags\."
    rb"""|\0["']?: \{\s*type: ["'](?:string|boolean)["'](?![^{}]*description)"""
)
_DERIVES_COMMAND = rb"\.command(?:\((?![\"']|[^()]*\bname ?=)[^()]*\))?\s+(?:@[^\n]*\s+)*(?:async )?def \0\("
_VARIANT = rb"\n    \0(?:,| \{|\()"
_COMMENT = rb"\s*(?:#(?!\[)|//|\*|-- )"


class Trace(IntEnum):
    NAMED = 1
    """The word is there in a way that some framework could make an argument of."""
    DECLARED = 2


def arguments_in(words: list[Word]) -> Iterator[Word]:
    """The words that may be sub-commands, and the flags."""
    depth = 0
    for before, word in zip([None, *words], words, strict=False):
        if word.text == "--" and before:
            return
        if word.text in _UNIVERSAL:
            continue
        if flag := _FLAG.match(word.text):
            yield word.part(*flag.span())
        elif not word.text.startswith("-") and not (before and re.fullmatch(r"-[^=]*\w", before.text)):
            depth = depth + 1 if _SUB_COMMAND.fullmatch(word.text) else _MAX_DEPTH + 1
            if depth <= _MAX_DEPTH:
                yield word


def spellings(argument: str) -> list[str]:
    """Frameworks make `--dry-run` of `dry_run` and `dryRun`, and `--no-cache` of `cache`."""
    names = [argument.lstrip("-"), argument.removeprefix("--no-").lstrip("-")]
    words = [re.split(r"[-_:]", name) for name in names]
    pascal = ["".join(word.capitalize() for word in each) for each in words]
    camel = [each[0].lower() + each[1:] for each in pascal]
    return list(dict.fromkeys([argument, *names, *map("_".join, words), *camel, *pascal]))


@stored
def _trace_in(files: Files, argument: str, blob: str, is_entry: bool) -> tuple[Trace, int] | None:
    """The strongest, with its line. In an entry file, a branch on the word is taken for dispatch."""
    content, best = files.content(blob), None
    for spelling in spellings(argument):
        word = spelling.encode()
        for at in islice(offsets_of(word, content), _MAX_OCCURRENCES):
            end, line_start = at + len(word), line_around(content, at)[0]
            is_part = content[end : end + 1] == b"-" or (content[at - 1 : at] == b"-" and word[0] != ord("-"))
            is_in_passing = content[at - 1 : at] in b".(" or content[end : end + 1] in b".["
            if is_part or (is_in_passing and best) or re.match(_COMMENT, content[line_start:at]):
                continue
            around = content[max(0, at - 200) : at] + b"\0" + content[end : end + 120]
            if re.search(_declaring(argument, spelling, is_entry, content, at), around):
                return Trace.DECLARED, content.count(b"\n", 0, at) + 1
            is_flag = spelling.startswith("--")
            if best is None and (is_flag or is_entry or re.search(_QUOTED, around)):
                is_prose = not is_flag and re.search(rb"\w \0 \w", around)
                best = None if is_prose else (Trace.NAMED, content.count(b"\n", 0, at) + 1)
    return best


def _declaring(argument: str, spelling: str, is_entry: bool, content: bytes, at: int) -> bytes:
    if argument.startswith("--"):
        if spelling == argument:
            return _DECLARES_FLAG
        return _DERIVES_FLAG + b"|" + _DECLARES_BARE_FLAG
    if spelling == argument:
        return b"|".join([_DECLARES_COMMAND, _DERIVES_COMMAND, *[_DISPATCHES] * is_entry])
    # With clap, each variant of an enum that derives `Subcommand` is one.
    is_in_commands = content.rfind(b"Subcommand", 0, at) > content.rfind(b"\n}", 0, at)
    return _VARIANT if is_in_commands else _DERIVES_COMMAND


class Argument(Struct, dict=True):
    scope: Scope
    home: Home
    word: Word
    written: str
    """The mention, which ends in the word."""

    @cached_property
    def name(self) -> str:
        """Go takes one dash for two."""
        return re.sub(r"^-(?=\w)", "--", self.word.text)

    @cached_property
    def declaration(self) -> Sighting | None:
        return self._declared(self._traces_today(self.name))

    def has_left(self, file: File) -> bool:
        project = self.scope.project
        if _trace_in(project.files, self.name, file.blob, self.home.is_entry(file.path)):
            return False
        versions = (change.old for change in project.history.changes_of(file.path)[:_MAX_VERSIONS] if change.old)
        return any(self._was_declared(file.path, blob) for blob in versions)

    def check(self) -> Observation | None:
        traces = self._traces_today(self.name)
        if found := self._declared(traces):
            return Observation("holds", f"It is declared in {found.file.path}.", found=[found])
        project, name = self.scope.project, self.name
        changes = {each for spelling in spellings(name) for each in project.changes_dropping(spelling)}
        suspects = sorted(each for each in changes if self.home.has(each.path))
        departure = last_departure(suspects[:_MAX_CHANGES], self._was_declared)
        if departure is None or any(self._may_still_declare(file, departure) for file, _, _ in traces):
            return None
        if self._has_a_file_of_its_own():
            return None
        now = follow_word(project, name, departure, rb"[\w:-]*\w")
        if now and now.startswith("--") == name.startswith("--") and (found := self._declared(self._traces_today(now))):
            now = now[len(name) - len(self.word.text) :]
            replacement = self.written.removesuffix(self.word.text) + now
            return Observation("renamed", f"It was renamed to {now}.", now, departure, [found], replacement=replacement)
        is_still_named = any(self.home.has(file.path) and self.home.is_entry(file.path) for file, _, _ in traces)
        message = f"It was removed from {departure.change.path}."
        # A sub-command may be registered in a table that no framework is known for.
        is_a_guess = is_still_named and not name.startswith("--")
        return Observation("gone", message, departure=departure, is_minor=is_still_named, is_a_guess=is_a_guess)

    def _traces_today(self, argument: str) -> list[tuple[File, Trace, int]]:
        """In all of the project's source, since a program may hand its arguments on."""
        project = self.scope.project
        files = {file for spelling in spellings(argument) for file in project.files_with(spelling)}
        traces = []
        for file in sorted(
            files, key=lambda file: (not self.home.has(file.path), not self.home.is_entry(file.path), file)
        ):
            if (is_own_source(file.path) or file.path == self.home.path) and (
                trace := _trace_in(project.files, argument, file.blob, self.home.is_entry(file.path))
            ):
                traces.append((file, *trace))
                if trace[0] is Trace.DECLARED and self.home.has(file.path):
                    break
        return traces

    def _declared(self, traces: list[tuple[File, Trace, int]]) -> Sighting | None:
        own = ((file, line) for file, trace, line in traces if trace is Trace.DECLARED and self.home.has(file.path))
        return next((Sighting(Use.CODE, file, line) for file, line in own), None)

    def _was_declared(self, path: str, blob: str) -> bool:
        trace = _trace_in(self.scope.project.files, self.name, blob, self.home.is_entry(path))
        return trace is not None and trace[0] is Trace.DECLARED

    def _may_still_declare(self, file: File, departure: Departure) -> bool:
        """A file that has taken the word up since may declare it in a way that is not known here."""
        project, name, left = self.scope.project, self.name, departure.change
        is_like_a_declaration = self._like_a_declaration.search(project.files.content(file.blob)) is not None
        if file.path == left.path or (name.startswith("--") and not is_like_a_declaration):
            return is_like_a_declaration
        since = [change for change in project.history.changes_of(file.path) if change.time >= left.time]
        return bool(since) and _trace_in(project.files, name, since[-1].old, self.home.is_entry(file.path)) is None

    @cached_property
    def _like_a_declaration(self) -> re.Pattern[bytes]:
        """A flag's bare name is no flag where a value is compared with it, as after `--json` became `--format json`."""
        whole, words = re.escape(self.name), "|".join(map(re.escape, spellings(self.name)))
        uncompared = r"(?<!case )(?<![=!]= )" if self.name.startswith("--") else ""
        return re.compile(rf"""{uncompared}["'`](?:{words})["'`=]|\b(?:{words})[:=]|["'`|, ]{whole}[="'`|)]""".encode())

    def _has_a_file_of_its_own(self) -> bool:
        """Some frameworks make a sub-command of each file in a folder."""
        paths, name = self.scope.project.tree.paths, self.name
        named = (path for each in spellings(name) for path in (*paths.with_stem(each), *paths.named(each)))
        return not name.startswith("--") and any(
            folded(path).startswith(folded(self.home.prefix))
            and re.search(r"(?:^|/)commands?/", path)
            and not is_peripheral(path)
            for path in named
        )
