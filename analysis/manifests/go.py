"""Go modules."""

import re

from analysis.manifests.reading import Reading


def go_mod(reading: Reading) -> None:
    block = ""
    for line, text in enumerate(reading.text.split("\n"), 1):
        words = text.partition("//")[0].replace("(", " ( ").split()
        match [block, *words] if block else words:
            case [directive, "("]:
                block = directive
            case [_, ")"]:
                block = ""
            case ["go" | "toolchain", version] if version != "default":
                reading.tool("go", version.removeprefix("go"), line)
            case ["require", module, version]:
                _module(reading, module, version, line)
            case ["replace", module, *_, "=>", other, version]:
                # The build uses this version, whichever name a note knows the module by.
                _module(reading, module, version, line)
                _module(reading, other, version, line)
            case ["module", module]:
                reading.own(module, None, line)


def _module(reading: Reading, module: str, version: str, line: int) -> None:
    unversioned = re.sub(r"[/.]v\d+$", "", module)
    parts = unversioned.split("/")
    reading.dependency("go", module, version, line, unversioned, "/".join(parts[-2:]), parts[-1])
