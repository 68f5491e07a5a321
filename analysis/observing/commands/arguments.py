"""Whether one of the project's own programs still has a sub-command or a flag, in whatever language it is written."""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import cached_property
from itertools import islice

from msgspec import Struct

from analysis.kept import stored
from analysis.observing.claim import Observation
from analysis.observing.commands.shell import Word
from analysis.observing.following.words import follow_word
from analysis.observing.resolving.scope import Scope
from analysis.repository.declaring import line_around
from analysis.repository.files import File, Files
from analysis.repository.history import Departure, last_departure
from analysis.repository.roles import Role, is_peripheral, role_of
from analysis.repository.sightings import Sighting, Use
from analysis.repository.tree import extension_of
from analysis.repository.words import folded, offsets_of

_MAX_DEPTH = 3
_MAX_CHANGES = 300
_MAX_OCCURRENCES = 2000

_FLAG = re.compile(r"--[a-z][a-z0-9]*(?:[-_][a-z0-9]+)*(?==|$)", re.IGNORECASE)
_SUB_COMMAND = re.compile(r"[a-z][a-z0-9]*(?:[-_:][a-z0-9]+)*")
_UNIVERSAL = ("--help", "--version", "help", "completion")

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
_DERIVES_COMMAND = rb"\.command(?:\(\))?\s+(?:@[^\n]*\s+)*(?:async )?def \0\("
_VARIANT = rb"\n    \0(?:,| \{|\()"
_COMMENT = rb"\s*(?:#(?!\[)|//|\*|-- )"
_COMMAND_LINE_FILE = re.compile(r"(?i)(?:^|[/_.-])(?:cli|cmds?|commands?|main|args|flags|options|bin)(?:[/_.-]|$)")


class Trace(IntEnum):
    NAMED = 1
    """The word is there in a way that some framework could make an argument of."""
    DECLARED = 2


def arguments_in(words: list[Word]) -> Iterator[Word]:
    """The words that may be sub-commands, and the long flags."""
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
    home: str
    word: Word
    written: str
    """The mention, which ends in the word."""

    def check(self) -> Observation | None:
        traces = self._traces_today(self.word.text)
        if found := self._declared(traces):
            return Observation("holds", f"It is declared in {found.file.path}.", found=[found])
        project, name = self.scope.project, self.word.text
        changes = {change for spelling in spellings(name) for change in project.changes_with(spelling)[:_MAX_CHANGES]}
        departure = last_departure(sorted(each for each in changes if self._is_own(each.path)), self._was_declared)
        if departure is None or any(self._may_still_declare(file, departure) for file, _, _ in traces):
            return None
        if self._has_a_file_of_its_own():
            return None
        now = follow_word(project, name, departure, rb"[\w:-]*\w")
        if now and now.startswith("--") == name.startswith("--") and (found := self._declared(self._traces_today(now))):
            replacement = self.written.removesuffix(name) + now
            return Observation("renamed", f"It was renamed to {now}.", now, departure, [found], replacement=replacement)
        is_still_named = any(self._is_own(file.path) and self._is_entry(file.path) for file, _, _ in traces)
        message = f"It was removed from {departure.change.path}."
        # A sub-command may be registered in a table that no framework is known for.
        is_a_guess = is_still_named and not name.startswith("--")
        return Observation("gone", message, departure=departure, is_minor=is_still_named, is_a_guess=is_a_guess)

    @cached_property
    def _prefix(self) -> str:
        return f"{self.home}/" if self.home else ""

    def _is_own(self, path: str) -> bool:
        if path == self.home:
            return True
        # A helper script has a command line of its own.
        is_helper = extension_of(path) in ("sh", "bash") or bool(re.match(r"(?:scripts|examples?)/", path))
        is_source = role_of(path) in (Role.SOURCE, Role.UNSUPPORTED) and not is_peripheral(path)
        return is_source and path.startswith(self._prefix) and (not is_helper or self.home.startswith(path[:7]))

    def _is_entry(self, path: str) -> bool:
        return path == self.home or bool(_COMMAND_LINE_FILE.search(path))

    def _traces_today(self, argument: str) -> list[tuple[File, Trace, int]]:
        """In all of the project's source, since a program may hand its arguments on."""
        project = self.scope.project
        files = {file for spelling in spellings(argument) for file in project.files_with(spelling)}
        traces = []
        for file in sorted(files, key=lambda file: (not self._is_own(file.path), not self._is_entry(file.path), file)):
            is_source = role_of(file.path) in (Role.SOURCE, Role.UNSUPPORTED) and not is_peripheral(file.path)
            if (is_source or file.path == self.home) and (
                trace := _trace_in(project.files, argument, file.blob, self._is_entry(file.path))
            ):
                traces.append((file, *trace))
                if trace[0] is Trace.DECLARED and self._is_own(file.path):
                    break
        return traces

    def _declared(self, traces: list[tuple[File, Trace, int]]) -> Sighting | None:
        own = ((file, line) for file, trace, line in traces if trace is Trace.DECLARED and self._is_own(file.path))
        return next((Sighting(Use.CODE, file, line) for file, line in own), None)

    def _was_declared(self, path: str, blob: str) -> bool:
        trace = _trace_in(self.scope.project.files, self.word.text, blob, self._is_entry(path))
        return trace is not None and trace[0] is Trace.DECLARED

    def _may_still_declare(self, file: File, departure: Departure) -> bool:
        """A file that has taken the word up since may declare it in a way that is not known here."""
        project, name, left = self.scope.project, self.word.text, departure.change
        is_entry = self._is_entry(file.path)
        if file.path == left.path:
            content = project.files.content(file.blob)
            return any(re.search(rb"""["'`]%s["'`=]|\b%s[:=]""" % (each, each), content) for each in self._escaped)
        since = [change for change in project.history.changes_of(file.path) if change.time >= left.time]
        return bool(since) and _trace_in(project.files, name, since[-1].old, is_entry) is None

    @cached_property
    def _escaped(self) -> list[bytes]:
        return [re.escape(spelling).encode() for spelling in spellings(self.word.text)]

    def _has_a_file_of_its_own(self) -> bool:
        """Some frameworks make a sub-command of each file in a folder."""
        paths, name = self.scope.project.tree.paths, self.word.text
        named = (path for each in spellings(name) for path in (*paths.with_stem(each), *paths.named(each)))
        return not name.startswith("--") and any(
            folded(path).startswith(folded(self._prefix))
            and re.search(r"(?:^|/)commands?/", path)
            and not is_peripheral(path)
            for path in named
        )
