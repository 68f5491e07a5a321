"""Composer."""

from analysis.manifests.reading import Reading, table


def composer_json(reading: Reading) -> None:
    package = reading.json()
    reading.own_from(package)
    for section in ("require", "require-dev"):
        for name, version in table(package, section).items():
            line = reading.line_of(section, name)
            vendor, _, short = name.partition("/")
            if name == "php":
                reading.tool(name, version, line)
            else:
                # People say "Laravel" for laravel/framework.
                alias = vendor if short in ("framework", "core", "framework-bundle") else short
                reading.dependency("composer", name, version, line, alias)
    for name in table(package, "scripts"):
        reading.script("composer", name, reading.line_of("scripts", name))
    reading.open_ended = any(table(package, "config", "allow-plugins").values())
