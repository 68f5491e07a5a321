"""What a parser learns from one file, in the same terms for every language."""

from functools import cached_property
from typing import Literal

from msgspec import Raw, Struct, msgpack

DefinitionKind = Literal[
    "module", "class", "interface", "enum", "type", "extension", "function", "method", "constructor", "macro",
    "constant", "variable", "field", "variant", "key",
]  # fmt: skip


class Parameter(Struct, frozen=True, array_like=True, gc=False):
    """`label` is the name that callers use where that differs, as in Swift. Receivers such as `self` are left out.

    One that is `optional` may be left out of a call though it has no default.
    """

    name: str
    type: str | None = None
    default: str | None = None
    variadic: bool = False
    label: str | None = None
    optional: bool = False


class Definition(Struct, frozen=True, array_like=True, gc=False):
    """A named thing. Its range is a whole syntax node that holds the name; `line` is where the name stands.

    `container` lists the enclosing names, outermost first: classes, namespaces and functions, a Go receiver, a Rust
    `impl` type, a C++ qualifier, or the parent keys in a configuration file. `value` is the source text of an
    initialiser, `type` that of a declared or returned type. `local` marks what only a function body can see.
    """

    name: str
    kind: DefinitionKind
    container: tuple[str, ...]
    start_byte: int
    end_byte: int
    start_line: int
    end_line: int
    line: int
    parameters: tuple[Parameter, ...] | None = None
    type: str | None = None
    value: str | None = None
    bases: tuple[str, ...] = ()
    local: bool = False


class Import(Struct, frozen=True, array_like=True, gc=False):
    """Brings `name` from `module` in as `alias`. `name` is empty for the module itself and `*` for all of it."""

    module: str
    name: str
    alias: str
    start_byte: int
    end_byte: int
    line: int


class FileFacts(Struct, frozen=True, array_like=True, gc=False):
    """Definitions are in source order. `comments`, docstrings included, and `strings` are flat, sorted, disjoint
    lists of start and end bytes. `has_errors` says that the grammar could not read all of the file.
    """

    definitions: tuple[Definition, ...] = ()
    imports: tuple[Import, ...] = ()
    comments: tuple[int, ...] = ()
    strings: tuple[int, ...] = ()
    has_errors: bool = False


class _Parts(Struct, array_like=True):
    definitions: Raw
    imports: Raw
    comments: Raw
    strings: Raw
    has_errors: bool


_decode_parts = msgpack.Decoder(_Parts).decode
_decode_rows = msgpack.Decoder(list[Raw]).decode
_decode_definition = msgpack.Decoder(Definition).decode
_decode_definitions = msgpack.Decoder(tuple[Definition, ...]).decode
_decode_imports = msgpack.Decoder(tuple[Import, ...]).decode
_decode_edges = msgpack.Decoder(tuple[int, ...]).decode


class PackedFacts:
    """`FileFacts` as they are encoded. Unpacked they take ten times the room, so each part waits to be asked for."""

    def __init__(self, encoded: bytes) -> None:
        self.encoded = encoded
        self._parts = _decode_parts(encoded)
        self.has_errors = self._parts.has_errors

    def named(self, name: str) -> list[Definition]:
        wanted = msgpack.encode(name)
        rows = _decode_rows(self._parts.definitions) if wanted in self.encoded else ()
        # A row is one byte that counts its fields, and then its name.
        return [_decode_definition(row) for row in rows if bytes(row).startswith(wanted, 1)]

    @cached_property
    def definitions(self) -> tuple[Definition, ...]:
        return _decode_definitions(self._parts.definitions)

    @cached_property
    def imports(self) -> tuple[Import, ...]:
        return _decode_imports(self._parts.imports)

    @cached_property
    def comments(self) -> tuple[int, ...]:
        return _decode_edges(self._parts.comments)

    @cached_property
    def strings(self) -> tuple[int, ...]:
        return _decode_edges(self._parts.strings)


def packed(facts: FileFacts | PackedFacts) -> PackedFacts:
    return facts if isinstance(facts, PackedFacts) else PackedFacts(msgpack.encode(facts))
