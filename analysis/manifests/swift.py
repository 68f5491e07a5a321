"""The Swift package manager, Tuist, Xcode projects and CocoaPods."""

import re

from analysis.manifests.reading import Reading
from analysis.manifests.ruby import declarations

_PLATFORMS = "iOS|macOS|tvOS|watchOS|visionOS"
_XCODE_SETTINGS = {
    "IPHONEOS_DEPLOYMENT_TARGET": "ios",
    "MACOSX_DEPLOYMENT_TARGET": "macos",
    "TVOS_DEPLOYMENT_TARGET": "tvos",
    "WATCHOS_DEPLOYMENT_TARGET": "watchos",
    "SWIFT_VERSION": "swift",
}


def _package(reading: Reading, address: str, version: str | None, line: int) -> None:
    """`address` is a repository's URL or a registry's `scope.name`."""
    parts = address.rstrip("/").removesuffix(".git").split("/" if "/" in address else ".")
    reading.dependency("swift", parts[-1], version, line, "/".join(parts[-2:]))


def _requirement(rule: str, version: str) -> str:
    """Swift's rules, in the operators that other ecosystems use."""
    return version if "exact" in rule.lower() else f"~{version}" if "Minor" in rule else f"^{version}"


def package(reading: Reading) -> None:
    for match, line in reading.find(r"^// *swift-tools-version: *([\d.]+)"):
        reading.tool("swift", match[1], line)
    reading.drop_comments("//")
    for match, line in reading.find(
        r'\.(?:package|remote)\(\s*(?:name:\s*"[^"]*",\s*)?(?:url|id):\s*"([^"]+)"'
        r'(?:\s*,([^")]*)"(\d[^"]*)"(?:\s*\.\.([.<])\s*"([^"]+)")?)?'
    ):
        address, rule, version, bound, upper = match.groups()
        if upper:
            version = f">={version} {'<' if bound == '<' else '<='}{upper}"
        elif version:
            version = None if re.search("branch|revision", rule) else _requirement(rule, version)
        _package(reading, address, version, line)
    for match, line in reading.find(rf'\.({_PLATFORMS})\(\s*(?:targetVersion:\s*)?(?:\.v|")(\d[\d._]*)'):
        reading.tool(match[1], match[2].replace("_", "."), line)


def xcode_project(reading: Reading) -> None:
    for match, line in reading.find(r'repositoryURL = "([^"]+)";\s*requirement = \{([^{}]*+)\}'):
        version = re.search(r'\b(?:minimumVersion|version) = "?([^";]+)', match[2])
        _package(reading, match[1], _requirement(match[2], version[1]) if version else None, line)
    for match, line in reading.find(rf"\b({'|'.join(_XCODE_SETTINGS)}) = ([\d.]+);"):
        reading.tool(_XCODE_SETTINGS[match[1]], match[2], line)


def podfile(reading: Reading) -> None:
    reading.drop_comments("#")
    for name, version, line in declarations(reading, r"pod|\w+\.dependency"):
        reading.dependency("cocoapods", name, version, line, name.partition("/")[0])
    for match, line in reading.find(r"""^[ \t]*platform +:(\w+), *["']([\d.]+)"""):
        reading.tool("macos" if match[1] == "osx" else match[1], match[2], line)
