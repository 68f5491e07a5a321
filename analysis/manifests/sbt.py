"""sbt."""

from analysis.manifests.maven import add_artifact
from analysis.manifests.reading import Reading


def build(reading: Reading) -> None:
    reading.drop_comments("//")
    values = {match[1]: match[2] for match, _ in reading.find(r'\bval +(\w+)(?: *: *String)? *= *"([^"\n]*)"')}
    literal_or_name = r'(?:"([^"\n]*)"|(?:\w++\.)*+(\w+))'
    for match, line in reading.find(rf'"([\w.-]++)" *%{{1,3}} *"([\w.-]++)" *% *{literal_or_name}'):
        add_artifact(reading, match[1], match[2], match[3] or values.get(match[4]), line)
    settings: dict[str, tuple[str | None, int]] = {}
    for match, line in reading.find(rf"\b(name|version|scalaVersion) *:= *{literal_or_name}"):
        settings.setdefault(match[1], (match[2] or values.get(match[3]), line))
    name, line = settings.get("name", (None, 1))
    reading.own(name, *settings.get("version", (None, line)))
    if "scalaVersion" in settings:
        reading.tool("scala", *settings["scalaVersion"])


def properties(reading: Reading) -> None:
    for match, line in reading.find(r"^sbt\.version *= *(\S+)"):
        reading.tool("sbt", match[1], line)
