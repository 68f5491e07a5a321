"""Version managers: asdf, mise, and the files that hold one version each."""

import re

from analysis.manifests.reading import Reading, listed, table, version_in
from stilltrue.formats import dig


def _without_vendor(version: object) -> object:
    """`temurin-21.0.2` and `ruby-3.3.0` name a distribution first."""
    return re.sub(r"^[a-z][a-z-]*-(?=\d)", "", version) if isinstance(version, str) else version


def tool_versions(reading: Reading) -> None:
    for match, line in reading.find(r"^[ \t]*([\w-]+)[ \t]+([^\s#]+)"):
        reading.tool(match[1], _without_vendor(match[2]), line)


def mise_tasks(reading: Reading) -> None:
    """An included file, which holds nothing else."""
    _add_tasks(reading, reading.toml())


def _add_tasks(reading: Reading, settings: object, *keys: str) -> None:
    for name, task in table(settings, *keys).items():
        alias = dig(task, "alias")
        for each in (name, *([alias] if isinstance(alias, str) else listed(task, "alias"))):
            reading.script("mise", str(each), reading.line_of(*keys, name))
            # Files are tasks too.
            reading.open_ended = True


def mise(reading: Reading) -> None:
    settings = reading.toml()
    _add_tasks(reading, settings, "tasks")
    for key, entry in table(settings, "tools").items():
        # A key may name a backend and an owner, as in `aqua:owner/tool`.
        name = re.split("[:/]", key)[-1]
        reading.tool(name, _without_vendor(version_in(entry)), reading.line_of("tools", key))


def version_file(reading: Reading) -> None:
    name = "node" if reading.name == ".nvmrc" else reading.name[1:].removesuffix("-version")
    for match, line in reading.find(r"^[ \t]*([^\s#]+)"):
        reading.tool(name, _without_vendor(match[1]), line)
