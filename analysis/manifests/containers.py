"""The images that Dockerfiles and Compose files name, and Compose's services."""

import re
from contextlib import suppress

from analysis.manifests.reading import UNREADABLE, Reading, resolve, table


def _image(reading: Reading, reference: str, values: dict[str, str], line: int) -> None:
    with_defaults = re.sub(r"\$\{(\w+):?-([^{}]*)\}", lambda match: values.get(match[1], match[2]), reference)
    resolved = resolve(with_defaults, r"\$\{(\w+)\}|\$(\w+)", values) or with_defaults
    folder, slash, last = resolved.partition("@")[0].rpartition("/")
    short, _, tag = last.partition(":")
    if short != "scratch" and "$" not in short:
        name = short if "$" in folder else folder + slash + short
        reading.dependency("image", name, None if "$" in tag else tag, line, short)


def dockerfile(reading: Reading) -> None:
    values: dict[str, str] = {}
    stages: set[str] = set()
    for match, line in reading.find(r"(?i)^[ \t]*(?:ARG +(\w+)=(\S+)|FROM +(?:--\S+ +)*(\S+)(?: +AS +(\S+))?[ \t]*$)"):
        if match[1]:
            values.setdefault(match[1], match[2].strip("\"'"))
            continue
        if match[3].lower() not in stages:
            _image(reading, match[3], values, line)
        stages.add((match[4] or "").lower())


def compose(reading: Reading) -> None:
    for match, line in reading.find(r"""^[ \t]+image: +(?:&\S+ +)?["']?([^\s"'*][^\s"']*)"""):
        _image(reading, match[1], {}, line)
    # A template that is no valid YAML still names its images.
    with suppress(*UNREADABLE):
        for name in table(reading.yaml(), "services"):
            reading.choice("service", name, reading.line_of("services", name))
