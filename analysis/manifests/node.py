"""npm, pnpm, Yarn and Bun."""

from analysis.manifests.reading import Reading, table
from stilltrue.formats import dig

_SECTIONS = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies", "catalog")


def package_json(reading: Reading) -> None:
    package = reading.json()
    for keys in (*((section,) for section in _SECTIONS), ("workspaces", "catalog")):
        for name, version in table(package, *keys).items():
            reading.dependency("npm", name, version, reading.line_of(*keys, name))
    for section in ("engines", "volta"):
        for name, version in table(package, section).items():
            if name != "extends":
                reading.tool(name, version, reading.line_of(section, name))
    if isinstance(manager := dig(package, "packageManager"), str):
        name, _, version = manager.partition("@")
        reading.tool(name, version.partition("+")[0], reading.line_of("packageManager"))
    for name in table(package, "scripts"):
        reading.script("npm", name, reading.line_of("scripts", name))
    reading.own_from(package)
    reading.choice("npm package", own := dig(package, "name"), reading.line_of("name"))
    for name in [str(own).rpartition("/")[2]] if isinstance(dig(package, "bin"), str) else table(package, "bin"):
        reading.choice("program", name, reading.line_of("bin", name))


def deno_json(reading: Reading) -> None:
    reading.drop_comments("//")
    settings = reading.json()
    reading.own_from(settings)
    for name in table(settings, "tasks"):
        reading.script("deno", name, reading.line_of("tasks", name))
    # Deno runs the scripts of a package.json too.
    reading.open_ended = True


def pnpm_workspace(reading: Reading) -> None:
    workspace = reading.yaml()
    for keys in (("catalog",), *(("catalogs", name) for name in table(workspace, "catalogs"))):
        for name, version in table(workspace, *keys).items():
            reading.dependency("npm", name, version, reading.line_of(*keys, name))
