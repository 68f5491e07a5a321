"""The commands that a block of a note spells out, as a shell would split them. Reads no repository."""

import re
from collections.abc import Container, Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from analysis.reading.blocks import Block, Mention, Span

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

_MAX_LENGTH = 1000
_MAX_CONTINUED = 20
_SHELL_FENCES = frozenset(
    {"", "sh", "bash", "zsh", "fish", "shell", "console", "shell-session", "terminal", "text", "txt", "plaintext"}
    | {"powershell", "pwsh", "ps1", "cmd", "bat", "yaml", "yml", "dockerfile", "make", "makefile"}
)
_PROMPT = re.compile(r"(?:[$>%❯!@-] *|(?:run|command): +|RUN +)*")
# Only these words make a command of text that is not marked as one.
_UNMARKED = re.compile(r"(?<![\w.-])(?:npm|pnpm|yarn|bun) run [A-Za-z][\w:./-]*(?<![:./])(?![\w/=*<{$-]|[:.-][*<{$])")
_PLACEHOLDER = re.compile(r"<[\w][^<>\n]{0,60}(?<! )>|\{\{[^{}]*\}\}|(?<= )\[(?!-)[^\[\]]*\]|\.\.\.|…")
_OPTIONAL = re.compile(r"\[(--?\w[^\[\]]*)\]")
_PLAIN = re.compile(r"[\w@%+=:,./\\ -]*")
_LITERAL = re.compile(r"[\w@%+=:,./\\ -]+")


class Word(NamedTuple):
    """`text` is empty where it is a placeholder, a pattern or something that the shell would expand."""

    text: str
    block: Block
    start: int
    end: int

    def part(self, start: int, end: int | None = None) -> "Word":
        text = self.text[start:end]
        return Word(text, self.block, self.start + start, self.start + start + len(text))

    def mention(self, first: "Word | None" = None) -> Mention:
        """From `first` on, if that stands in the same line."""
        return Mention.at(self.block, first.start if first and first.block is self.block else self.start, self.end)


Command = list[Word]


class Line(NamedTuple):
    """One command line, which a fence may continue over several blocks."""

    pieces: list[tuple[Block, int, int]]

    @property
    def text(self) -> str:
        return " ".join(block.text[start:end] for block, start, end in self.pieces)

    def commands(self) -> list[Command]:
        """In order, those inside pipes, lists and substitutions included."""
        text = _PLACEHOLDER.sub(lambda found: "*" * len(found[0]), _OPTIONAL.sub(r" \1 ", self.text))
        if _PLAIN.fullmatch(text):
            # Most lines are bare words, and are spared loading the grammar.
            words = list(re.finditer(r"\S+", text))
            while words and re.match(r"\w+=", words[0][0]):
                del words[0]
            commands = [[word.span() for word in words]]
        else:
            commands = list(_commands_in(_parser().parse(text.encode("ascii", "replace")).root_node))
        return [[self._word(text, *span) for span in spans] for spans in commands if spans]

    def _word(self, text: str, start: int, end: int) -> Word:
        if end - start > 1 and text[start] == text[end - 1] and text[start] in "\"'":
            start, end = start + 1, end - 1
        value = text[start:end]
        if not _LITERAL.fullmatch(value):
            # The name of an option stands, whatever its value.
            option = re.match(r"--?[\w-]+=", value)
            value = option[0] if option else ""
        for block, first, last in self.pieces:
            if start <= last - first:
                return Word(value, block, first + start, min(first + end, last))
            start, end = start - (last - first + 1), end - (last - first + 1)
        raise IndexError(start)


def lines_in(block: Block, own_programs: Container[str]) -> Iterator[Line]:
    """What one of the project's own programs is given to run, it runs in its user's project."""
    is_shell = block.kind != "code" or block.language in _SHELL_FENCES
    marked = [] if not is_shell else [_without_comment(block)] if block.kind == "code" else block.code_spans
    handed_over = []
    for start, end in marked:
        prompt = _PROMPT.match(block.text, start, end)
        start = prompt.end() if prompt else start
        if (" " in block.text[start:end] or block.kind == "code") and start < end < start + _MAX_LENGTH:
            yield _continued(block, start, end)
            if block.text[start:end].partition(" ")[0] in own_programs:
                handed_over.append(range(start, end))
    for found in _UNMARKED.finditer(block.text) if " run " in block.text else ():
        # A script's name is taken once it has been read.
        if block.is_free(*found.span()) and not any(found.start() in each for each in handed_over):
            yield Line([(block, *found.span())])


def _without_comment(line: Block) -> Span:
    """To a shell, `--` starts no comment."""
    start, end = line.code_spans[0]
    rest = re.match(r"\s+-- .*?(?=\s+#|\s*$)", line.text[end:])
    return start, end + rest.end() if rest else end


def _continued(block: Block, start: int, end: int) -> Line:
    pieces = [(block, start, end)]
    if block.kind == "code" and block.text[start:end].endswith(" \\"):
        for following in block.group[block.group.index(block) + 1 :][:_MAX_CONTINUED]:
            last, start, end = pieces.pop()
            pieces += [(last, start, end - 1), (following, *_without_comment(following))]
            if not following.text[slice(*_without_comment(following))].endswith(" \\"):
                break
    return Line([(each, start, min(end, start + _MAX_LENGTH)) for each, start, end in pieces])


@cache
def _parser() -> "Parser":
    from tree_sitter import Parser
    from tree_sitter_language_pack import get_language

    return Parser(get_language("bash"))


def _commands_in(root: "Node") -> Iterator[list[tuple[int, int]]]:
    pending = [root]
    while pending:
        node = pending.pop()
        pending += reversed(node.named_children)
        if node.type == "command" and (name := node.child_by_field_name("name")):
            yield [word.byte_range for word in (name, *node.children_by_field_name("argument"))]
