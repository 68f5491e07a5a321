"""A name in a note, with its qualifiers, its arguments and the file that the note puts it in."""

from enum import IntEnum

from msgspec import Struct

from analysis.observing.resolving.places import Place
from analysis.reading.blocks import Mention, Style
from analysis.reading.names import is_distinctive


class Tie(IntEnum):
    """How firmly the note puts a name in a file."""

    LISTED = 0
    """Under a heading or an item that the file leads."""
    BESIDE = 1
    STATED = 2


class Home(Struct, frozen=True):
    place: Place
    tie: Tie


class Reference(Struct, eq=False):
    """`arguments` is the text between its parentheses, where it has any."""

    mention: Mention
    parts: tuple[str, ...]
    arguments: str | None
    style: Style
    home: Home | None

    @property
    def name(self) -> str:
        return self.parts[-1]

    @property
    def chain(self) -> str:
        """As written, up to its arguments."""
        return self.mention.text.partition("(")[0]

    @property
    def tail(self) -> str:
        """The last two parts, with the separator that the note puts between them."""
        return self.chain[self.chain.rindex(self.parts[-2], 0, len(self.chain) - len(self.name)) :]

    @property
    def as_field(self) -> str:
        """The field that a variable of the environment would fill; empty if the name cannot be such a variable."""
        return self.name.lower() if self.name.isupper() and "_" in self.name else ""

    @property
    def is_distinctive(self) -> bool:
        return is_distinctive(self.name)

    @property
    def is_word(self) -> bool:
        """Whether it is an everyday word in backticks, which might be anything."""
        return not self.is_distinctive and self.arguments is None

    @property
    def is_in_sample(self) -> bool:
        """Sample code makes up its own variables, and only borrows the project's types and functions."""
        block = self.mention.block
        return (
            block.kind == "code" and (self.style is Style.SNIPPET or bool(block.language)) and not self.name.isupper()
        )

    def with_name(self, old: str, new: str) -> str:
        """The mention, with one of its parts renamed."""
        before, _, after = self.chain.rpartition(old)
        return before + new + after + self.mention.text[len(self.chain) :]
