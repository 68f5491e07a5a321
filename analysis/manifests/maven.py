"""Maven, and the coordinates that Gradle shares with it."""

from analysis.manifests.elements import parse_xml
from analysis.manifests.reading import Reading, resolve

_JAVA_PROPERTIES = ("java.version", "maven.compiler.release", "maven.compiler.source", "maven.compiler.target")


def add_artifact(reading: Reading, group: str, artifact: str, version: object, line: int, *aliases: str) -> None:
    # The parent, or bill of materials, carries the version of the whole framework.
    framework = artifact.removesuffix("-starter-parent").removesuffix("-dependencies").removesuffix("-bom")
    name = f"{group}:{artifact}" if group else artifact
    reading.dependency("maven", name, version, line, artifact, framework, *aliases)


def add_named_version(reading: Reading, name: str, version: object, line: int) -> None:
    """A version that has a name of its own, such as `<jackson.version>` or an entry in a catalogue."""
    if name.lower() in ("java", "kotlin", "gradle"):
        reading.tool(name, version, line)
    else:
        reading.dependency("maven", name, version, line)


def pom(reading: Reading) -> None:
    root = parse_xml(reading.text)
    properties = [each for group in root.all("properties") for each in group.children]
    values = {each.tag: each.text for each in reversed(properties)}
    if version := root.children[0].get("version"):
        values["project.version"] = version

    def resolved(text: str) -> str | None:
        return resolve(text, r"\$\{([^{}]*)\}", values)

    own = {each.tag: each for each in root.children[0].children}
    if "artifactId" in own:
        reading.own(own["artifactId"].text, resolved(version), own.get("version", own["artifactId"]).line)
    for each in properties:
        if each.tag in _JAVA_PROPERTIES:
            reading.tool("java", resolved(each.text), each.line)
        elif each.tag.endswith((".version", "-version")):
            add_named_version(reading, each.tag[: -len(".version")], resolved(each.text), each.line)
    for each in root.all("parent", "dependency", "plugin", "extension", "path"):
        line = next((child.line for child in each.children if child.tag == "version"), each.line)
        if artifact := each.get("artifactId"):
            add_artifact(reading, each.get("groupId"), artifact, resolved(each.get("version")), line)
