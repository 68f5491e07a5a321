"""Reads a command by what `tools` knows of its program."""

import posixpath
import re
from collections.abc import Iterator

from msgspec import Struct

from analysis.manifests import Offer
from analysis.observing.commands.shell import Command, Word
from analysis.observing.commands.tools import COMPOSE_HOSTS, OTHER_NAMES, TOOLS, Tool

_NAME = re.compile(r":?[A-Za-z][\w:./-]*(?<![:./-])")
_PACKAGE = re.compile(r"@?\w[\w./-]*(?<!\.)")
_OWN_EXTRAS = re.compile(r"(?<![\w.])\.\[([\w, -]+)\]")


class Wanted(Struct):
    """A name that the project must declare. It `is_sure` unless the tool could make something else of it."""

    sort: Offer
    word: Word
    is_sure: bool = False
    is_first: bool = False


class Invocation(Struct):
    """One program's run. `folder` is relative to wherever the line starts, and None where that cannot be told.

    `tool` is empty for a program that is not in the table. `passed` are the words that are left for the project's own
    code: that of the `source` that an interpreter is given, or of the program itself.
    """

    program: Word
    tool: str
    folder: str | None
    file: str = ""
    package: str = ""
    action: Word | None = None
    wanted: list[Wanted] = []
    source: str = ""
    passed: list[Word] = []
    is_foreign: bool = False


def tool_named(program: str) -> str:
    name = re.split(r"[/\\]", program)[-1]
    name = OTHER_NAMES.get(name, name)
    return name if name in TOOLS and (program != "compose") else ""


def invocations_in(commands: list[Command]) -> Iterator[Invocation]:
    folder: str | None = ""
    for words in commands:
        if words[0].text in ("cd", "pushd"):
            folder = _joined(folder, words[1].text if len(words) > 1 else "")
            continue
        within = folder
        while words:
            invocation, words = _Reader(words, within).read()
            within = invocation.folder
            yield invocation


def _joined(folder: str | None, step: str) -> str | None:
    return None if folder is None or not step else posixpath.normpath(posixpath.join(folder, step))


class _Reader:
    def __init__(self, words: Command, folder: str | None) -> None:
        program, *rest = words
        name = tool_named(program.text)
        if program.text in COMPOSE_HOSTS and rest and rest[0].text == "compose":
            name, rest = "compose", rest[1:]
        self._run = Invocation(program, name, folder)
        self._tool = TOOLS.get(name, Tool())
        self._rest = rest[::-1]

    def read(self) -> tuple[Invocation, Command]:
        """Also gives the command that this one runs in turn, if any."""
        run, tool = self._run, self._tool
        if not run.tool:
            run.passed = self._remaining()
            return run, []
        if run.tool in ("pip", "uv"):
            self._read_own_extras()
        if (word := self._next()) is None:
            return run, []
        if tool.wraps == "*":
            return run, [word, *self._remaining()]
        run.action = word
        if _among(word, tool.wraps):
            word = self._next()
            return run, [word, *self._remaining()] if word else []
        is_sure, may_run = _among(word, tool.run), _among(word, tool.may_run)
        if is_sure or may_run:
            word = self._next()
        elif self._is_built_in(word) or not (tool.bare or (tool.interprets and not tool.may_run)):
            self._read_options()
            return run, []
        return run, self._read_names(word, is_sure or tool.bare == "always", may_run) if word else []

    def _is_built_in(self, word: Word) -> bool:
        tool = self._tool
        return not _among(word, tool.bare_only) if tool.bare_only else _among(word, tool.built_in)

    def _read_names(self, word: Word, is_sure: bool, may_run: bool) -> Command:
        run, tool = self._run, self._tool
        if tool.interprets and (not tool.scripts or re.search(r"/|\.[cm]?[jt]sx?$", word.text)):
            run.source, run.passed = word.text, self._remaining()
            return []
        self._want(word, is_sure, is_first=True)
        if tool.takes_many and not may_run:
            while other := self._next():
                self._want(other, False)
        elif tool.scripts == "python" or (tool.scripts == "npm" and not is_sure and run.tool != "npm"):
            return [word, *self._remaining()]
        elif run.tool in ("npm", "cargo"):
            self._read_options()
        return []

    def _want(self, word: Word, is_sure: bool, *, is_first: bool = False) -> None:
        if self._tool.scripts and _NAME.fullmatch(word.text):
            self._run.wanted.append(Wanted(self._tool.scripts, word, is_sure, is_first))

    def _remaining(self) -> Command:
        words, self._rest = self._rest[::-1], []
        return words

    def _read_options(self) -> None:
        while self._next():
            pass

    def _next(self) -> Word | None:
        """The next word that is neither an option, an option's value nor a setting."""
        run, tool = self._run, self._tool
        while self._rest:
            word = self._rest.pop()
            run.is_foreign |= _among(word, tool.foreign)
            if word.text == "--":
                if tool.wraps == "*" or (run.action and _among(run.action, f"{tool.wraps} {tool.may_run}")):
                    continue
                run.passed = self._remaining()
            elif word.text == "-m" and run.tool in ("python", "uv"):
                self._read_module()
            elif word.text.startswith("-") or _among(word, tool.package):
                self._read_option(word)
            elif not re.match(r"[\w.]+=|\+|\d+[smh]?$", word.text):
                return word
        return None

    def _read_module(self) -> None:
        if self._rest:
            module = self._rest.pop()
            self._run.action, self._run.passed = module, self._remaining()
            self._run.source = module.text.replace(".", "/")

    def _read_option(self, word: Word) -> None:
        run, tool = self._run, self._tool
        name, equals, _ = word.text.partition("=")
        option = word.part(0, len(name))
        # Compose has its own `-f` before the action, and `logs -f` after it.
        is_file = _among(option, tool.file) and not (run.tool == "compose" and run.action)
        if _among(option, tool.paired):
            del self._rest[-2:]
        if not (is_file or name in tool.choices or _among(option, f"{tool.valued} {tool.folder} {tool.package}")):
            return
        if not equals and not self._rest:
            return
        value = word.part(len(name) + 1) if equals else self._rest.pop()
        if is_file:
            # Several files are merged, and then none of them says it all.
            run.file, run.folder = value.text, run.folder if value.text and not run.file else None
        elif _among(option, tool.folder):
            run.folder = _joined(run.folder, value.text)
        elif _among(option, tool.package):
            if not run.package and _PACKAGE.fullmatch(value.text):
                run.package = value.text
                run.wanted.append(Wanted("npm package", value))
            else:
                run.folder = None
        elif name in tool.choices:
            self._want_each(tool.choices[name], value)

    def _want_each(self, sort: Offer, value: Word) -> None:
        for found in re.finditer(r"[^\s,]+", value.text):
            if re.fullmatch(r"[A-Za-z][\w-]*", found[0]):
                self._run.wanted.append(Wanted(sort, value.part(*found.span())))

    def _read_own_extras(self) -> None:
        """`.[dev,docs]` is a pattern to the shell, so it is read as written."""
        for word in self._rest:
            if found := _OWN_EXTRAS.fullmatch(word.block.text, word.start, word.end):
                self._want_each("extra", Word(found[1], word.block, *found.span(1)))


def _among(word: Word, words: str) -> bool:
    return word.text in words.split()
