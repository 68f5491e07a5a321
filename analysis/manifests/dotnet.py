"""NuGet, the .NET SDK and Unity."""

import re

from analysis.manifests.elements import parse_xml
from analysis.manifests.reading import Reading, resolve, table
from stilltrue.formats import dig


def project(reading: Reading) -> None:
    root = parse_xml(reading.text)
    properties = [each for group in root.all("PropertyGroup") for each in group.children]
    values = {each.tag: each.text for each in properties}

    def resolved(text: str) -> str | None:
        return resolve(text, r"\$\(([^()]*)\)", values)

    for each in root.all("PackageReference", "PackageVersion", "GlobalPackageReference", "package"):
        name = each.get("Include") or each.get("Update") or each.get("id")
        version = each.get("VersionOverride") or each.get("Version") or each.get("version")
        reading.dependency("nuget", name, resolved(version), each.line)
    for each in properties:
        if each.tag in ("TargetFramework", "TargetFrameworks"):
            for version in re.findall(r"\bnet(?:coreapp)?(\d+\.\d+)", resolved(each.text) or ""):
                reading.tool("dotnet", version, each.line)
            for moniker in (resolved(each.text) or "").split(";"):
                reading.dependency("framework", moniker.strip(), None, each.line, moniker.strip().partition("-")[0])
        elif each.tag in ("Version", "VersionPrefix"):
            reading.own(values.get("PackageId") or values.get("AssemblyName"), resolved(each.text), each.line)
        elif each.tag == "LangVersion":
            reading.tool("csharp", resolved(each.text), each.line)


def global_json(reading: Reading) -> None:
    reading.drop_comments("//")
    if version := dig(reading.json(), "sdk", "version"):
        reading.tool("dotnet", version, reading.line_of("sdk", "version"))


def unity_packages(reading: Reading) -> None:
    for name, version in table(reading.json(), "dependencies").items():
        # A package from git gives its tag after the address.
        tag = str(version).rpartition("#")[2]
        short = "" if name.startswith("com.unity.modules.") else name.split(".", 2)[-1]
        reading.dependency("unity", name, tag, reading.line_of("dependencies", name), short)


def unity_version(reading: Reading) -> None:
    for match, line in reading.find(r"^m_EditorVersion: *(\S+)"):
        reading.tool("unity", match[1], line)
