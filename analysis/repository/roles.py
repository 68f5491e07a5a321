"""What a file is to a check, judged by its path."""

import re
from enum import Enum, auto
from functools import lru_cache

from analysis.languages.registry import is_config, is_unsupported_source, language_of, may_be_script
from analysis.manifests import is_lock_file
from analysis.repository.tree import extension_of, name_of


class Role(Enum):
    SOURCE = auto()
    CONFIG = auto()
    UNSUPPORTED = auto()
    """Program source in a language without a parser."""
    TEXT = auto()
    """Templates, styles, schemas and build files, in which a name is only matched as text."""
    INERT = auto()
    """Documents, lock files, logs and binaries. A name that survives only here does not hold."""


PROGRAM_ROLES = (Role.SOURCE, Role.UNSUPPORTED)


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


DOCUMENTS = _words("md mdx mdc markdown txt rst adoc org tex rtf")
_RECORDS = _words("log jsonl ndjson csv tsv patch diff snap map lock lockb sum har ipynb bak orig meta po tsbuildinfo")
_BINARIES = _words(
    """png jpg jpeg gif webp avif ico icns bmp tiff svg psd pdf doc docx xls xlsx ppt pptx zip gz tgz bz2 xz zst 7z tar
    jar war aar apk dll so dylib a o lib exe pdb bin class pyc wasm ttf otf woff woff2 eot mp3 mp4 wav ogg mov webm
    db sqlite parquet npy npz pkl pt onnx safetensors fbx glb uasset umap"""
)
_INERT = DOCUMENTS | _RECORDS | _BINARIES
# Notes name the tables, fields and tasks in these, which a text match settles.
_DECLARATIVE = _words("graphql gql proto prisma thrift gradle cmake bicep nix erb haml slim jsp cshtml bat cmd")
_OTHER_EXTENSIONS = _words("html htm css scss sass less xml ini cfg conf properties plist csproj sln mk storyboard xib")
_KNOWN_EXTENSIONS = _INERT | _DECLARATIVE | _OTHER_EXTENSIONS
_ALSO_MEMBERS = _words(
    "map log sum lock class patch diff lib bin db a o d m r s v res for cls move meta org mod snap sc pt"
)
_BARE_NAMES = _words("Makefile Dockerfile Justfile justfile Gemfile Rakefile Podfile Procfile Pipfile Jenkinsfile")
_BUILD_TEXT = re.compile(r"CMakeLists\.txt|requirements.*\.txt|conanfile\.txt")
# Elsewhere a file without a suffix is more often data, or a program that was compiled.
_SCRIPT_FOLDERS = re.compile(
    r"^[^/]+$|(^|/)\.?(s?bin|exe|libexec|scripts?|tools?|hack|dev|ci|(git)?hooks|husky|[\w-]*tasks)/"
)
_AGENT_RULES = re.compile(r"\.\w+rules")
_TEST = re.compile(
    r"(^|/)(tests?|specs?|__tests__|__mocks__|testdata|fixtures?|e2e|[\w.]*Tests?)/"
    r"|(^|/)(test_[^/]*|conftest\.py)$|[._-](tests?|spec|stories)\.\w+$|[a-z](Tests?|Spec)\.\w+$"
)
_TOOL_SETTING = re.compile(
    r"(^|/)\.(?!github/|gitlab/|circleci/)[\w-]+/.+\.(json|ya?ml|toml|xml)$|(^|/)(\.\w+ignore|\.?cspell\.[\w.]+)$"
)
# A tool's cache, or a second work tree, that was committed by mistake.
_COPY = re.compile(r"(^|/)\.(vite|([\w-]+/)?(cache|worktrees))/")
_BORROWED = re.compile(
    r"(^|/)(node_modules|vendor|third_party|site-packages|Pods|dist|\.?venv|\.\w+/skills)/|\.min\.(js|css)$"
    r"|(^|/)(\.(output|next|nuxt|svelte-kit|dart_tool|terraform|zig-cache)|target/(debug|release)|coverage/lcov-report)/"
    rf"|{_COPY.pattern}"
)


@lru_cache(maxsize=1 << 16)
def role_of(path: str) -> Role:
    extension = extension_of(path)
    if _AGENT_RULES.fullmatch(name_of(path)) or is_a_stray_copy(path):
        return Role.INERT
    if is_lock_file(path) or (extension in _INERT and not _BUILD_TEXT.fullmatch(name_of(path))):
        return Role.INERT
    if language := language_of(path):
        return Role.CONFIG if is_config(language) else Role.SOURCE
    if may_be_script(path) and _SCRIPT_FOLDERS.search(path) and not is_test(path):
        return Role.SOURCE
    return Role.UNSUPPORTED if is_unsupported_source(path) and extension not in _DECLARATIVE else Role.TEXT


@lru_cache(maxsize=1 << 16)
def is_test(path: str) -> bool:
    return bool(_TEST.search(path))


@lru_cache(maxsize=1 << 16)
def is_borrowed(path: str) -> bool:
    """Whether it is somebody else's code, or a build's output, that was checked in."""
    return bool(_BORROWED.search(path))


def is_a_stray_copy(path: str) -> bool:
    return bool(_COPY.search(path))


def is_a_schema(path: str) -> bool:
    """Whether it declares types and fields that code is then generated from."""
    return extension_of(path) in ("prisma", "graphql", "gql", "proto", "thrift")


def is_tool_setting(path: str) -> bool:
    """Whether it sets up a tool, such as an editor or an agent. What it names is the tool's, and outlives it."""
    return bool(_TOOL_SETTING.search(path))


@lru_cache(maxsize=1 << 16)
def is_peripheral(path: str) -> bool:
    return is_test(path) or is_borrowed(path)


def is_own_source(path: str) -> bool:
    return role_of(path) in PROGRAM_ROLES and not is_peripheral(path)


@lru_cache(maxsize=1 << 16)
def prominence(path: str) -> tuple[bool, bool, bool, str]:
    """Sorts first the files that a note most likely means."""
    return is_borrowed(path), role_of(path) is not Role.SOURCE, is_test(path), path


@lru_cache(maxsize=1 << 14)
def is_known_file_name(path: str) -> bool:
    """Whether the end of a path is how files are named, rather than how members or hosts are."""
    name = name_of(path)
    extension = name.rpartition(".")[2] if extension_of(name) else ""
    if name in _BARE_NAMES or extension in _KNOWN_EXTENSIONS:
        return extension not in _ALSO_MEMBERS or "/" in path
    is_program = bool(language_of(name)) or is_unsupported_source(name)
    return extension.islower() and is_program and (extension not in _ALSO_MEMBERS or "/" in path)
