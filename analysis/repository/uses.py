"""The ways in which a name can occur in a file."""

from enum import IntEnum

from msgspec import Struct

from analysis.facts import Definition
from analysis.repository.files import File


class Use(IntEnum):
    COMMENT = 0
    IN_STRING = 1
    """One word of a longer string."""
    TEXT = 2
    """In a file that is not parsed."""
    STRING = 3
    CODE = 4
    DEFINED = 5


class Sighting(Struct, frozen=True):
    use: Use
    file: File
    line: int
    definition: Definition | None = None


class Defined(Sighting, frozen=True):
    definition: Definition

    @classmethod
    def at(cls, file: File, definition: Definition) -> "Defined":
        return cls(Use.DEFINED, file, definition.line, definition)
