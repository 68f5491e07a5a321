"""Zig's package file and build script."""

import re

from analysis.manifests.reading import Reading


def package(reading: Reading) -> None:
    reading.drop_comments("//")
    fields = {
        match[1]: (match[2] or match[3], line)
        for match, line in reading.find(r'\.(name|version|minimum_zig_version) *= *(?:\.?@?"([^"\n]*)"|\.(\w+))')
    }
    if "name" in fields:
        reading.own(fields["name"][0], *fields.get("version", (None, fields["name"][1])))
    if least := fields.get("minimum_zig_version"):
        reading.tool("zig", f">={least[0]}", least[1])
    for match, line in reading.find(r'\.(?:@"([^"\n]+)"|(\w+)) *= *\.\{([^{}]*?\.(?:url|path) *=[^{}]*+)\}'):
        version = re.search(r"(?:/|#|ref=|\w-)v?(\d+\.\d+\.\d+)", match[3])
        # Zig gives a package without a version 0.0.0.
        reading.dependency("zig", match[1] or match[2], version[1] if version and version[1] != "0.0.0" else None, line)


def build_script(reading: Reading) -> None:
    reading.drop_comments("//")
    for match, line in reading.find(r'\.step\(\s*"([\w:.-]+)"'):
        reading.script("zig", match[1], line)
    # A step's name may be computed.
    reading.open_ended = True
