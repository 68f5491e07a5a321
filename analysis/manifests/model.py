"""What a manifest declares, in the same terms for every ecosystem."""

from typing import Literal

from msgspec import Struct

Runner = Literal["npm", "make", "just", "task", "python", "gradle", "cargo", "composer", "rake"]


class Dependency(Struct, frozen=True, array_like=True):
    """`version` is the requirement as written. `aliases` are other names that a note may use.

    Languages and tools have the ecosystem `tool` and a plain lower-case name; container images have `image`.
    """

    name: str
    version: str | None
    line: int
    ecosystem: str
    aliases: tuple[str, ...] = ()


class Script(Struct, frozen=True, array_like=True):
    runner: Runner
    name: str
    line: int


class Manifest(Struct, frozen=True, array_like=True):
    """`variables` are names of environment variables. `open_ended` says that includes, pattern rules or plugins may
    supply scripts that are not listed.
    """

    dependencies: tuple[Dependency, ...] = ()
    scripts: tuple[Script, ...] = ()
    variables: tuple[str, ...] = ()
    open_ended: bool = False
