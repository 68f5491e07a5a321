"""What a manifest declares, in the same terms for every ecosystem."""

from typing import Literal

from msgspec import Struct

Runner = Literal[
    "npm", "make", "just", "task", "python", "gradle", "cargo", "composer", "rake", "mix", "zig", "deno", "mise",
]  # fmt: skip
Offer = Runner | Literal["program", "npm package", "crate", "feature", "cargo target", "extra", "group", "service"]
"""What a command may name: a runner's script, or a value of one of its options."""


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


class Choice(Struct, frozen=True, array_like=True):
    """What a command may name besides a script."""

    sort: Offer
    name: str
    line: int


class Package(Struct, frozen=True, array_like=True):
    """The project's own name and version. `line` is that of the version, if there is one."""

    name: str | None
    version: str | None
    line: int


class Manifest(Struct, frozen=True, array_like=True):
    """`variables` are names of environment variables. `open_ended` says that includes, pattern rules or plugins may
    supply scripts that are not listed.
    """

    dependencies: tuple[Dependency, ...] = ()
    scripts: tuple[Script, ...] = ()
    variables: tuple[str, ...] = ()
    open_ended: bool = False
    choices: tuple[Choice, ...] = ()
    package: Package | None = None

    def line_offering(self, sort: Offer, name: str) -> int | None:
        lines = [each.line for each in self.scripts if each.runner == sort and each.name == name]
        lines += [each.line for each in self.choices if each.sort == sort and each.name == name]
        return min(lines, default=None)
