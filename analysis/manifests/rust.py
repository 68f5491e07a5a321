"""Cargo and rustup."""

from analysis.manifests.reading import Reading, listed, table, version_in
from stilltrue.formats import dig


def cargo_toml(reading: Reading) -> None:
    cargo = reading.toml()
    for parent in ((), ("workspace",), *(("target", name) for name in table(cargo, "target"))):
        for section in ("dependencies", "dev-dependencies", "build-dependencies"):
            for name, entry in table(cargo, *parent, section).items():
                aliases = name.replace("-", "_"), str(dig(entry, "package") or "")
                reading.dependency("cargo", name, version_in(entry), reading.line_of(*parent, section, name), *aliases)
                if dig(entry, "optional"):
                    reading.choice("feature", name, reading.line_of(*parent, section, name))
    for keys in (("package", "rust-version"), ("workspace", "package", "rust-version")):
        if isinstance(version := dig(cargo, *keys), str):
            reading.tool("rust", version, reading.line_of(*keys))
    for binary in listed(cargo, "bin"):
        if isinstance(name := dig(binary, "name"), str):
            reading.script("cargo", name, reading.line_of("bin", name))
            reading.choice("program", name, reading.line_of("bin", name))
    for section in ("bin", "example", "test", "bench"):
        for name in (dig(target, "name") for target in listed(cargo, section)):
            reading.choice("cargo target", name, reading.line_of(section, str(name)))
    for name in table(cargo, "features"):
        reading.choice("feature", name, reading.line_of("features", name))
    reading.choice("crate", dig(cargo, "package", "name"), reading.line_of("package", "name"))
    if version := dig(cargo, "workspace", "package", "version"):
        reading.own(dig(cargo, "package", "name"), version, reading.line_of("workspace", "package", "version"))
    reading.own_from(cargo, "package")
    # Any installed `cargo-x` program is a subcommand.
    reading.open_ended = True


def cargo_config(reading: Reading) -> None:
    for name in table(reading.toml(), "alias"):
        reading.script("cargo", name, reading.line_of("alias", name))
    reading.open_ended = True


def toolchain(reading: Reading) -> None:
    if "[toolchain]" in reading.text:
        reading.tool("rust", dig(reading.toml(), "toolchain", "channel"), reading.line_of("channel"))
    else:
        reading.tool("rust", reading.text.strip().partition("\n")[0], 1)
