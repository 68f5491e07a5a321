"""pub."""

from analysis.manifests.reading import Reading, table, version_in
from stilltrue.formats import dig


def pubspec(reading: Reading) -> None:
    package = reading.yaml()
    reading.own_from(package)
    for section in ("dependencies", "dev_dependencies", "dependency_overrides"):
        for name, entry in table(package, section).items():
            if not dig(entry, "sdk"):
                short = name.removeprefix("flutter_")
                reading.dependency("pub", name, version_in(entry), reading.line_of(section, name), short)
    for key, version in table(package, "environment").items():
        reading.tool("dart" if key == "sdk" else key, version, reading.line_of("environment", key))
    for name in table(package, "executables"):
        reading.choice("program", name, reading.line_of("executables", name))
