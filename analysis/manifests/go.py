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
                unversioned = re.sub(r"[/.]v\d+$", "", module)
                parts = unversioned.split("/")
                reading.dependency("go", module, version, line, unversioned, "/".join(parts[-2:]), parts[-1])
