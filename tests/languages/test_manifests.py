"""samples/manifests.txt holds each sample as `=== path`, its content, `---` and what it declares."""

import re
from pathlib import Path

import pytest

from analysis import manifests
from analysis.manifests import Manifest, is_lock_file, is_manifest, locked_versions, read_manifest

TEXT = (Path(__file__).parent / "samples" / "manifests.txt").read_text("utf-8")
SAMPLES = re.findall(r"^=== (.*?)\n(.*?)^---\n(.*?)(?=^===|\Z)", TEXT, re.MULTILINE | re.DOTALL)
PATHS = [path for path, _, _ in SAMPLES]


def described(manifest):
    lines = [
        f"{each.line} {each.ecosystem} {each.name} {each.version or '-'}"
        + (f" ({' '.join(each.aliases)})" if each.aliases else "")
        for each in manifest.dependencies
    ]
    lines += [f"{each.line} run {each.runner} {each.name}" for each in manifest.scripts]
    lines += [f"{each.line} {each.sort} {each.name}" for each in manifest.choices]
    if own := manifest.package:
        lines.append(f"{own.line} own {own.name or '-'} {own.version or '-'}")
    lines += [f"variable {name}" for name in manifest.variables]
    return lines + ["open-ended"] * manifest.open_ended


def test_every_reader_has_a_sample():
    assert set(map(manifests._reader_of, PATHS)) == set(manifests._READERS)


@pytest.mark.parametrize(("path", "content", "expected"), SAMPLES, ids=PATHS)
def test_sample_declares_what_stands_beside_it(path, content, expected):
    manifest = read_manifest(path, content.encode())
    assert described(manifest) == expected.splitlines()
    assert read_manifest(path, content.replace("\n", "\r\n").encode("utf-8-sig")) == manifest


@pytest.mark.parametrize(("path", "content", "_"), SAMPLES, ids=PATHS)
def test_damaged_manifest_raises_nothing(path, content, _):
    whole = content.encode()
    damaged = [whole[:cut] for cut in range(0, len(whole), 7)]
    damaged += [b"\xff\xfe\0", b"[]", b"null", b'{"dependencies": 1, "scripts": [2]}', b"[" * 5000, b"project = 1"]
    assert all(isinstance(read_manifest(path, each), Manifest) for each in damaged)


def test_broken_manifest_proves_no_script_absent():
    assert read_manifest("package.json", b'{"scripts": {"build": ') == Manifest(open_ended=True)


def test_xml_entities_are_not_expanded():
    pom = b'<!DOCTYPE p [<!ENTITY v "21">]><project><properties><java.version>&v;</java.version></properties></project>'
    assert read_manifest("pom.xml", pom).dependencies == ()


def test_variable_that_refers_to_itself_has_no_version():
    pom = b"<project><properties><a.version>${a.version}${a.version}</a.version></properties></project>"
    assert [each.version for each in read_manifest("pom.xml", pom).dependencies] == [None]


@pytest.mark.parametrize("path", [".env", ".env.local", "public/manifest.json", "config.toml", "docs/Dockerfile.md"])
def test_lookalikes_and_real_environment_files_are_not_manifests(path):
    assert not is_manifest(path)


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("package-lock.json", '{"node_modules/a-kit": {"version": "9"},\n"node_modules/kit": {\n"version": "1.2.3"}}'),
        ("yarn.lock", '\na-kit@^9:\n  version "9"\n\nkit@^1, kit@^1.2:\n  version "1.2.3"\n'),
        ("yarn.lock", '\n"kit@npm:^1":\n  version: 1.2.3\n'),
        ("pnpm-lock.yaml", "packages:\n  kit-b@9:\n  kit@1.2.3:\nsnapshots:\n  kit@1.2.3(peer@2):\n"),
        ("bun.lock", '{"a-kit": ["a-kit@9", ""], "kit": ["kit@1.2.3", ""]}'),
        ("uv.lock", '[[package]]\nname = "kit-b"\nversion = "9"\n[[package]]\r\nname = "Kit"\r\nversion = "1.2.3"'),
        ("Pipfile.lock", '{"default": {"kit": {"hashes": ["a"], "version": "==1.2.3"}}}'),
        ("Gemfile.lock", "  specs:\n    kit (1.2.3-x86_64-linux)\n    other (2)\n      kit (>= 1)\n"),
        ("Podfile.lock", "PODS:\n  - kit/Core (1.2.3):\n  - kit (~> 1)\n"),
        ("composer.lock", '{"packages": [{"name": "kit",\n"version": "v1.2.3"}]}'),
        ("pubspec.lock", 'packages:\n  a:\n    version: "9"\n  kit:\n    source: hosted\n    version: "1.2.3"\n'),
        ("mix.lock", '%{"a_kit": {:hex, :a_kit, "9"},\n"kit": {:hex, :kit, "1.2.3", "ab"}}'),
        (".terraform.lock.hcl", 'provider "example.org/shop/kit" {\n  version     = "1.2.3"\n}'),
        ("a/Package.resolved", '{"identity" : "kit", "state" : {"revision" : "ab", "version" : "1.2.3"}}'),
    ],
)
def test_lock_file_gives_the_versions_of_one_package(path, content):
    assert is_lock_file(path)
    assert locked_versions(path, content.encode(), "kit") == ["1.2.3"]
    assert locked_versions(path, content.encode(), "absent") == []


@pytest.mark.long
@pytest.mark.parametrize(
    ("path", "head", "unit", "tail"),
    [
        ("pyproject.toml", "[tool", ".a", "]"),
        ("pnpm-workspace.yaml", "catalog:\n  ", "[", ""),
        ("setup.cfg", "[options]\n", "a\n", ""),
        ("Makefile", "test", "-%", ":\n"),
        ("Makefile", "A = " + "a " * 10_000 + "\n", "$(A)", ":\n"),
    ],
    ids=["dotted key", "nesting", "bad lines", "wildcards", "expansions"],
)
def test_manifest_that_would_take_hours_proves_no_script_absent(path, head, unit, tail):
    assert read_manifest(path, (head + unit * 1_000_000 + tail).encode()).open_ended


def test_lock_file_of_unclosed_entries_is_searched_once():
    assert locked_versions("Podfile.lock", b"\n  - kit (1.2" * 500_000, "kit") == []
    assert locked_versions("Package.resolved", b'"identity" : "kit", ' * 100_000, "kit") == []


def test_half_of_a_surrogate_pair_does_not_reach_the_artifact():
    manifest = read_manifest("package.json", rb'{"dependencies": {"a\ud800": "1\ud800"}, "scripts": {"\udc00": ""}}')
    assert described(manifest) == ["1 npm a? 1?", "1 run npm ?"]


@pytest.mark.long
def test_long_words_and_unclosed_blocks_are_passed_over_once():
    assert read_manifest("pnpm-workspace.yaml", b"catalog:\n  zod: " + b"_" * 1_000_000).dependencies[0].line == 2
    assert read_manifest("project.pbxproj", b'repositoryURL = "a"; requirement = {' * 200_000) == Manifest()
    assert read_manifest("build.gradle", b'api "a.b:c:${' * 100_000).open_ended
