"""Bundler, gem specifications and Rake."""

import re
from collections.abc import Iterator

from analysis.manifests.reading import Reading


def declarations(reading: Reading, call: str) -> Iterator[tuple[str, str, int]]:
    """The name, requirement and line of each call such as `gem "rails", "~> 8.0", ">= 8.0.1"`."""
    pattern = rf"""^[ \t]*(?:{call})[ (]+["']([^"'\n]+)["'](?:\.freeze)?((?:\s*,\s*\[?["'][^"'\n]*["'](?!:))*)"""
    for match, line in reading.find(pattern):
        yield match[1], ", ".join(re.findall(r"""["']([^"']*)["']""", match[2])), line


def gemfile(reading: Reading) -> None:
    reading.drop_comments("#")
    for name, version, line in declarations(reading, r"gem|\w+\.add_(?:runtime_|development_)?dependency"):
        reading.dependency("rubygems", name, version, line)
    for match, line in reading.find(r"""(?:^ruby[ (]+|\.required_ruby_version *= *(?:[\w:.]+\()?)["']([^"'\n]+)"""):
        reading.tool("ruby", match[1], line)
    own, stated = (next(reading.find(rf"""\.{key} *= *["']([^"'\n]+)"""), None) for key in ("name", "version"))
    if own:
        reading.own(own[0][1], stated and stated[0][1], (stated or own)[1])


def rakefile(reading: Reading) -> None:
    reading.drop_comments("#")
    namespaces: list[tuple[int, str]] = []
    for match, line in reading.find(r"""^([ \t]*+)(namespace|task|multitask)[ (]+:?["']?([\w-]+(?::[\w-]+)*)"""):
        indent = len(match[1])
        namespaces = [each for each in namespaces if each[0] < indent]
        if match[2] == "namespace":
            namespaces.append((indent, match[3]))
        else:
            reading.script("rake", ":".join([*(name for _, name in namespaces), match[3]]), line)
    # Gems define tasks too.
    reading.open_ended = True
