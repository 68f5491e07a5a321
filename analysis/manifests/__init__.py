"""Reads dependencies, tool versions and scripts from manifests. A reader's module loads only when it is needed."""

import re
from functools import cache, lru_cache
from importlib import import_module

from analysis.manifests.model import Dependency, Manifest, Offer, Package, Script
from analysis.manifests.reading import UNREADABLE, Reading

__all__ = [
    "Dependency",
    "Manifest",
    "Offer",
    "Package",
    "Script",
    "is_lock_file",
    "is_manifest",
    "locked_versions",
    "read_manifest",
]

# Each reader, as module.function, with the ends of the paths that it reads. The first match wins.
_READERS = {
    "node.package_json": "package.json",
    "node.deno_json": "deno.json deno.jsonc",
    "node.pnpm_workspace": "pnpm-workspace.yaml",
    "python.requirements": "*requirements*.txt *requirements*.in requirements/*.txt requirements/*.in constraints.txt",
    "python.pyproject": "pyproject.toml",
    "python.pipfile": "Pipfile",
    "python.setup_cfg": "setup.cfg",
    "python.setup_py": "setup.py",
    "go.go_mod": "go.mod go.work",
    "rust.cargo_toml": "Cargo.toml",
    "rust.cargo_config": ".cargo/config.toml .cargo/config",
    "rust.toolchain": "rust-toolchain rust-toolchain.toml",
    "maven.pom": "pom.xml",
    "gradle.build_script": "*.gradle *.gradle.kts",
    "gradle.catalogue": "*.versions.toml",
    "gradle.wrapper": "gradle-wrapper.properties",
    "gradle.properties": "gradle.properties",
    "dotnet.project": "*.csproj *.fsproj *.vbproj Directory.Packages.props Directory.Build.props packages.config",
    "dotnet.global_json": "global.json",
    "dotnet.unity_packages": "Packages/manifest.json",
    "dotnet.unity_version": "ProjectVersion.txt",
    "swift.package": "Package.swift Package@swift-*.swift Project.swift Tuist/Dependencies.swift",
    "swift.xcode_project": "project.pbxproj",
    "swift.podfile": "Podfile *.podspec",
    "ruby.gemfile": "Gemfile gems.rb *.gemspec",
    "ruby.rakefile": "Rakefile *.rake",
    "php.composer_json": "composer.json",
    "dart.pubspec": "pubspec.yaml",
    "elixir.mix_exs": "mix.exs",
    "sbt.build": "*.sbt project/Dependencies.scala",
    "sbt.properties": "project/build.properties",
    "zig.package": "build.zig.zon",
    "zig.build_script": "build.zig",
    "c_family.cmake_lists": "CMakeLists.txt",
    "c_family.vcpkg_json": "vcpkg.json",
    "c_family.conanfile": "conanfile.txt conanfile.py",
    "runners.makefile": "Makefile makefile GNUmakefile *.mk Makefile.* *.Makefile",
    "runners.justfile": "justfile Justfile .justfile *.just",
    "runners.taskfile": "Taskfile*.yml Taskfile*.yaml taskfile*.yml taskfile*.yaml",
    "containers.compose": "docker-compose*.yml docker-compose*.yaml compose*.yml compose*.yaml *.compose.yml"
    " *.compose.yaml *-compose.yml *-compose.yaml",
    "containers.dockerfile": "Dockerfile Dockerfile.* Dockerfile-* *.Dockerfile *.dockerfile Containerfile",
    "tools.tool_versions": ".tool-versions",
    "tools.mise": "mise.toml .mise.toml mise/config.toml .mise/config.toml",
    "tools.mise_tasks": "tasks.toml",
    "tools.version_file": ".nvmrc .node-version .python-version .ruby-version .go-version .java-version .swift-version"
    " .php-version .bun-version .terraform-version",
    "environment.example": "*.env*.example *.env*.sample *.env*.template *.env*.dist .env.example.* .env.defaults"
    " env.example env.sample env.template example.env sample.env",
}
_LOCK_READERS = {
    "package-lock.json": "package_lock",
    "npm-shrinkwrap.json": "package_lock",
    "yarn.lock": "yarn_lock",
    "pnpm-lock.yaml": "pnpm_lock",
    "bun.lock": "bun_lock",
    "uv.lock": "toml_lock",
    "poetry.lock": "toml_lock",
    "pdm.lock": "toml_lock",
    "Pipfile.lock": "pipfile_lock",
    "Cargo.lock": "toml_lock",
    "Gemfile.lock": "gemfile_lock",
    "Podfile.lock": "podfile_lock",
    "composer.lock": "composer_lock",
    "pubspec.lock": "pubspec_lock",
    "mix.lock": "mix_lock",
    ".terraform.lock.hcl": "terraform_lock",
    "Package.resolved": "package_resolved",
}


@cache
def _patterns() -> re.Pattern[str]:
    def either(globs: str) -> str:
        return "|".join(re.escape(glob).replace(r"\*", "[^/]*") for glob in globs.split())

    return re.compile("|".join(f"({either(globs)})" for globs in _READERS.values()))


@lru_cache(maxsize=1 << 16)
def _reader_of(path: str) -> str | None:
    if path.endswith((".md", "Makefile.toml", "Makefile.PL")):
        return None
    cut = path.rfind("/")
    fits = _patterns().fullmatch
    match = fits(path, cut + 1) or (cut > 0 and fits(path, path.rfind("/", 0, cut) + 1))
    return list(_READERS)[match.lastindex - 1] if match and match.lastindex else None


def is_manifest(path: str) -> bool:
    return _reader_of(path) is not None


def is_lock_file(path: str) -> bool:
    return path.rpartition("/")[2] in _LOCK_READERS


def read_manifest(path: str, content: bytes) -> Manifest:
    """A broken file declares nothing, and is open-ended because it proves no script absent."""
    reader = _reader_of(path)
    if reader is None:
        return Manifest()
    module, function = reader.split(".")
    read = getattr(import_module(f"{__name__}.{module}"), function)
    reading = Reading(path, content)
    try:
        read(reading)
    except UNREADABLE:
        return Manifest(open_ended=True)
    return reading.manifest()


def locked_versions(path: str, content: bytes, name: str) -> list[str]:
    """Every version of the package that the lock file pins, in the file's order."""
    reader = _LOCK_READERS.get(path.rpartition("/")[2])
    if reader is None or not name:
        return []
    read = getattr(import_module(f"{__name__}.locks"), reader)
    try:
        return list(dict.fromkeys(read(Reading(path, content).text, name)))
    except UNREADABLE:
        return []
