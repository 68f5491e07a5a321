"""Gradle's build scripts in Groovy and Kotlin, version catalogues and properties."""

import re
from typing import Any

from analysis.manifests.maven import add_artifact, add_named_version
from analysis.manifests.reading import Reading, resolve, table
from stilltrue.formats import dig

_QUOTED = r"""["']([^"'\n]*)["']"""
_VARIABLE = r"""\$\{(?:\w+\.)*(\w+)\}|\$\{property\(["'](\w+)["']\)\}|\$(\w+)"""
_VERSION_NAME = re.compile(r"(.+?)(?:[_.-]version|Version|_VERSION)")
_ANDROID_LEVELS = r"\b(compileSdk|minSdk|targetSdk)(?:Version)?[ =(]+(\d+)"
_JAVA_LEVELS = (
    r"(?:JavaLanguageVersion\.of\(|jvmToolchain\(|JavaVersion\.VERSION_|JvmTarget\.JVM_"
    r"""|(?:sourceCompatibility|jvmTarget) *= *["']?)(\d+(?:[._]\d+)?)"""
)
_TASKS = (
    r"""\btasks\.(?:register|create)(?:<[^>\n]*>)?[ (]\s*["']([\w:.-]+)["']""",
    r"""\btask(?:<[^>\n]*>)?\(\s*["']([\w:.-]+)["']""",
    r"^[ \t]*task +(\w+)",
    r"\bval +(\w+) +by +tasks\.(?:registering|creating)",
)


def build_script(reading: Reading) -> None:
    reading.drop_comments("//")
    values = {}
    for match, line in reading.find(
        rf"""\b(\w++)(?:["']\])?(?: *: *String)?(?: *= *| +by +extra\(|["'], *){_QUOTED}"""
    ):
        values[match[1]] = match[2]
        _version_variable(reading, match[1], match[2], line)

    def resolved(text: str | None) -> str | None:
        return resolve(text, _VARIABLE, values) if text else None

    for match, line in reading.find(
        r"""["']([\w-]+(?:\.[\w-]+)*+):([\w.-]++)(?::((?:\$\{[^{}\n]*+\}|[^"':@\s])++))?"""
    ):
        is_dependency = match[3] is not None or ("." in match[1] and reading.text.startswith(("'", '"'), match.end()))
        if is_dependency:
            add_artifact(reading, match[1], match[2], resolved(match[3]), line)
    for match, line in reading.find(
        rf"\bgroup *[:=] *{_QUOTED},\s*name *[:=] *{_QUOTED}(?:,\s*version *[:=] *(?:{_QUOTED}|(\w+)))?"
    ):
        add_artifact(reading, match[1], match[2], values.get(match[4]) or resolved(match[3]), line)
    for match, line in reading.find(rf"\b(id|kotlin)[ (]+{_QUOTED}\)?(?:[ .]+version[ (]+(?:{_QUOTED}|(\w+)))?"):
        plugin = match[2] if match[1] == "id" else f"org.jetbrains.kotlin.{match[2]}"
        _plugin(reading, plugin, values.get(match[4]) or resolved(match[3]), line)

    name = next((match[1] for match, _ in reading.find(rf"\brootProject\.name *= *{_QUOTED}")), None)
    for match, line in reading.find(rf"(?:^(?: {{4}}|\t)?version|\bversionName)(?: *= *| +){_QUOTED}"):
        reading.own(name, resolved(match[1]), line)
    reading.own(name, None, reading.line_of("rootProject"))
    for match, line in reading.find(_JAVA_LEVELS):
        reading.tool("java", match[1].replace("_", "."), line)
    for match, line in reading.find(_ANDROID_LEVELS):
        reading.tool(match[1], match[2], line)
    for pattern in _TASKS:
        for match, line in reading.find(pattern):
            reading.script("gradle", match[1], line)
    # Every build has Gradle's own tasks, and its plugins add more.
    reading.open_ended = True


def _version_variable(reading: Reading, name: str, value: str, line: int) -> None:
    if (match := _VERSION_NAME.fullmatch(name)) and value[:1].isdigit():
        add_named_version(reading, match[1], value, line)


def _plugin(reading: Reading, plugin: str, version: object, line: int, *aliases: str) -> None:
    if plugin.startswith("org.jetbrains.kotlin.") and version:
        reading.tool("kotlin", version, line)
    known = {"org.springframework.boot": "spring-boot", "com.android.application": "agp", "com.android.library": "agp"}
    reading.dependency("maven", plugin, version, line, known.get(plugin, ""), *aliases)


def catalogue(reading: Reading) -> None:
    data = reading.toml()

    def version_of(declared: Any) -> Any:
        if isinstance(reference := dig(declared, "ref"), str):
            declared = dig(data, "versions", reference)
        return dig(declared, "strictly") or dig(declared, "require") or dig(declared, "prefer") or declared

    for name, declared in table(data, "versions").items():
        add_named_version(reading, name, version_of(declared), reading.line_of("versions", name))
    for name, entry in table(data, "libraries").items():
        module = dig(entry, "module") or f"{dig(entry, 'group') or ''}:{dig(entry, 'name') or ''}"
        group, artifact, version, *_ = *str(entry if isinstance(entry, str) else module).split(":"), "", ""
        line = reading.line_of("libraries", name)
        add_artifact(reading, group, artifact, version or version_of(dig(entry, "version")), line, name)
    for name, entry in table(data, "plugins").items():
        plugin, _, version = str(entry if isinstance(entry, str) else dig(entry, "id") or "").partition(":")
        _plugin(reading, plugin, version or version_of(dig(entry, "version")), reading.line_of("plugins", name), name)


def wrapper(reading: Reading) -> None:
    for match, line in reading.find(r"^distributionUrl.*/gradle-([\w.-]+?)-(?:bin|all)\.zip"):
        reading.tool("gradle", match[1], line)


def properties(reading: Reading) -> None:
    for match, line in reading.find(r"^([\w.-]+) *= *(\S+)"):
        if match[1] in ("version", "VERSION_NAME"):
            reading.own(None, match[2], line)
        _version_variable(reading, match[1], match[2], line)
