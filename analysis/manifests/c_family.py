"""CMake, vcpkg and Conan."""

import re

from analysis.manifests.reading import Reading, listed
from stilltrue.formats import dig


def cmake_lists(reading: Reading) -> None:
    reading.drop_comments("#")
    for match, line in reading.find(r"(?i)\bcmake_minimum_required\s*\(\s*VERSION\s+(\d+(?:\.\d+)*)"):
        reading.tool("cmake", f">={match[1]}", line)
    for match, line in reading.find(r'(?i)^[ \t]*project\s*\(\s*"?([\w.+-]+)(?:[^()]*?\bVERSION\s+"?(\d[\d.]*))?'):
        reading.own(match[1], match[2], line)
    for match, line in reading.find(r'\b(?:CMAKE_)?(CXX|C)_STANDARD\s+"?(\d+)|\b(cxx|c)_std_(\d+)'):
        reading.tool("c" if (match[1] or match[3]).lower() == "c" else "c++", match[2] or match[4], line)
    for match, line in reading.find(r"(?i)\bfind_package\s*\(\s*([\w.+-]+)(?:\s+(\d+(?:\.\d+)*)(\s+EXACT)?)?"):
        reading.dependency("cmake", match[1], match[2] and ("" if match[3] else ">=") + match[2], line)
    for match, line in reading.find(r"(?i)\b(?:FetchContent_Declare|ExternalProject_Add)\s*\(\s*([\w.+-]+)([^()]*)"):
        tag = re.search(r'GIT_TAG\s+"?([^\s"$]+)|\bURL\s\S*?[/-](v?\d+(?:\.\d+)+)', match[2])
        reading.dependency("cmake", match[1], tag and (tag[1] or tag[2]), line)


def vcpkg_json(reading: Reading) -> None:
    manifest = reading.json()
    for section in ("dependencies", "overrides"):
        for entry in listed(manifest, section):
            if isinstance(name := dig(entry, "name") or entry, str):
                least = dig(entry, "version>=")
                version = f">={least}" if least else dig(entry, "version")
                reading.dependency("vcpkg", name, version, reading.line_of(section, name))


def conanfile(reading: Reading) -> None:
    reading.drop_comments("#")
    for match, line in reading.find(r"""(?:^[ \t]*|["'])([a-z0-9_][\w.+-]*)/(\d[\w.+-]*|\[[^\]\n]+\])"""):
        reading.dependency("conan", match[1], match[2].strip("[]"), line)
