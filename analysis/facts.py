"""What a parser learns from one file, in the same terms for every language."""

from typing import Literal

from msgspec import Struct

DefinitionKind = Literal[
    "module", "class", "interface", "enum", "type", "extension", "function", "method", "constructor", "macro",
    "constant", "variable", "field", "variant", "key",
]  # fmt: skip


class Parameter(Struct, frozen=True, array_like=True, gc=False):
    """`label` is the name that callers use where that differs, as in Swift. Receivers such as `self` are left out."""

    name: str
    type: str | None = None
    default: str | None = None
    variadic: bool = False
    label: str | None = None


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
