"""The languages that are parsed, and which files are written in them. Loads no grammar."""

import re
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, NamedTuple

from stilltrue.artifact import ParserIdentity

_HERE = Path(__file__).parent


class Language(NamedTuple):
    """`files` lists suffixes and whole file names. The fields name children of a definition's node in the grammar.

    `regions` names the function that says which parts of a file to parse. `body_sibling` is the node that holds a
    function's body, where that follows the definition's node. `interpreters` are the programs that a shebang may name.
    """

    files: str
    queries: str = ""
    grammar: str = ""
    distribution: str = "tree_sitter_language_pack"
    config: bool = False
    constructor: str = ""
    returns_field: str = "return_type"
    value_field: str = "value"
    parameter_style: Literal["fields", "c", "go", "kotlin", "swift", "dart", "elixir", "zig"] = "fields"
    has_macros: bool = False
    enum_variables_are_variants: bool = False
    regions: Literal["", "component", "sql"] = ""
    body_sibling: str = ""
    owner_names: Mapping[str, str] = {}
    interpreters: str = ""


LANGUAGES: dict[str, Language] = {
    "python": Language(
        ".py .pyi .pyw",
        constructor="__init__",
        value_field="right",
        enum_variables_are_variants=True,
        interpreters="python pypy uv",
    ),
    "javascript": Language(
        ".js .jsx .mjs .cjs", "ecmascript javascript jsx", constructor="constructor", interpreters="node nodejs zx"
    ),
    "typescript": Language(
        ".ts .mts .cts", "ecmascript typescript", constructor="constructor", interpreters="bun deno tsx ts-node"
    ),
    "tsx": Language(".tsx", "ecmascript typescript jsx", constructor="constructor"),
    "go": Language(".go", returns_field="result", value_field="", parameter_style="go"),
    "rust": Language(".rs"),
    "java": Language(".java", returns_field="type"),
    "kotlin": Language(".kt .kts", parameter_style="kotlin"),
    "csharp": Language(".cs .csx", distribution="tree_sitter_c_sharp", returns_field="returns"),
    "c": Language(".c", returns_field="type", parameter_style="c", has_macros=True),
    # A .h file may be either language, and the C++ grammar reads both.
    "cpp": Language(
        ".cpp .cc .cxx .c++ .h .hpp .hh .hxx .h++ .inl .ipp .tpp .cppm .ixx .cu .cuh .ino",
        "cpp c",
        returns_field="type",
        parameter_style="c",
        has_macros=True,
    ),
    "swift": Language(".swift", parameter_style="swift"),
    "ruby": Language(
        ".rb .rake .gemspec .podspec .ru .jbuilder Rakefile Gemfile Podfile Fastfile Guardfile Vagrantfile Brewfile",
        constructor="initialize",
        value_field="right",
        interpreters="ruby",
    ),
    "php": Language(".php .phtml", constructor="__construct", interpreters="php"),
    "dart": Language(".dart", parameter_style="dart", body_sibling="function_body", interpreters="dart"),
    "elixir": Language(".ex .exs", parameter_style="elixir", interpreters="elixir"),
    "zig": Language(".zig", parameter_style="zig"),
    "scala": Language(".scala .sc", interpreters="scala scala-cli"),
    "lua": Language(".lua", interpreters="lua luajit"),
    "vue": Language(".vue", "ecmascript typescript", "typescript", regions="component"),
    "svelte": Language(".svelte", "ecmascript typescript", "typescript", regions="component"),
    "astro": Language(".astro", "ecmascript typescript", "typescript", regions="component"),
    "sql": Language(".sql .psql .pgsql", regions="sql"),
    "terraform": Language(".tf .tfvars .tofu .hcl", grammar="hcl", owner_names={"variable": "var", "locals": "local"}),
    "shell": Language(
        ".sh .bash .zsh .ksh .bashrc .zshrc .envrc", grammar="bash", interpreters="sh bash zsh ksh dash ash"
    ),
    "json": Language(".json .jsonc .webmanifest .babelrc .swcrc .asmdef .uplugin .uproject", config=True),
    "yaml": Language(".yaml .yml", distribution="tree_sitter_yaml", config=True),
    "toml": Language(".toml Pipfile", config=True),
}

_UNSUPPORTED = """
    .luau .cob .cbl .cobol .cpy .m .mm .pl .pm .r .jl .erl .hrl
    .hs .lhs .ml .mli .fs .fsx .fsi .clj .cljs .cljc .groovy .gradle .nim .cr .d .elm .purs .res .rkt .scm .lisp
    .el .vb .vbs .bas .pas .f .f77 .f90 .f95 .for .ada .adb .ads .asm .s .sol .move .cairo .v .sv .vhd .vhdl .gd .hx
    .coffee .pyx .pxd .ps1 .psm1 .bat .cmd .fish .nu .tcl .awk .vim .nix .bicep .proto .thrift .graphql .gql
    .prisma .glsl .hlsl .wgsl .metal .shader .razor .cshtml .erb .haml .slim .jsp .ipynb .cmake .bzl .gleam .mojo .odin
    .apex .cls .abap .qml
"""
_UNSUPPORTED_SUFFIXES = frozenset(_UNSUPPORTED.split())
_BY_ENDING = {ending: name for name, language in LANGUAGES.items() for ending in language.files.split()}
_BY_INTERPRETER = {program: name for name, language in LANGUAGES.items() for program in language.interpreters.split()}
# Gradle and Maven write their wrappers, whose names are no part of the project.
_NO_SCRIPTS = frozenset({"gradlew", "mvnw", "makefile", "justfile", "license", "readme"})


def _ending(path: str) -> str:
    name = path[path.rfind("/") + 1 :]
    dot = name.rfind(".")
    return name if dot < 0 else name[dot:].lower()


@lru_cache(maxsize=1 << 16)
def language_of(path: str) -> str | None:
    return _BY_ENDING.get(_ending(path))


def may_be_script(path: str) -> bool:
    """Whether only its first line can tell its language. `LICENSE` and `Makefile` are named otherwise."""
    name = path[path.rfind("/") + 1 :]
    return "." not in name and name.islower() and name not in _NO_SCRIPTS


def language_by_shebang(content: bytes) -> str | None:
    """The first word that names an interpreter decides, as in `#!/usr/bin/env -S uv run`."""
    line = content[:200].removeprefix(b"\xef\xbb\xbf").partition(b"\n")[0].decode(errors="replace")
    words = (word.rstrip("0123456789.") for word in re.split(r"[\s/]+", line[2:])) if line.startswith("#!") else ()
    return next((_BY_INTERPRETER[word] for word in words if word in _BY_INTERPRETER), None)


def is_config(language: str) -> bool:
    return LANGUAGES[language].config


def is_unsupported_source(path: str) -> bool:
    """Whether the file is program source in a language that is not parsed."""
    return _ending(path) in _UNSUPPORTED_SUFFIXES


def grammar_of(language: str) -> str:
    return LANGUAGES[language].grammar or language


def query_source(language: str) -> str:
    names = (LANGUAGES[language].queries or language).split()
    return "\n".join((_HERE / "queries" / f"{name}.scm").read_text("utf-8") for name in names)


def parser_identity(language: str) -> ParserIdentity:
    """The version is that of the package which ships the grammar."""
    return {"name": f"tree-sitter-{grammar_of(language)}", "version": _version(LANGUAGES[language].distribution)}


@cache
def facts_version(language: str) -> str:
    """Changes whenever the grammar, the query or the extractor does."""
    parts = (language, _version("tree_sitter"), parser_identity(language)["version"], query_source(language))
    return sha256("\0".join(parts).encode() + _extractor_digest()).hexdigest()[:16]


@cache
def _extractor_digest() -> bytes:
    sources = [_HERE.parent / "facts.py", *sorted(_HERE.glob("*.py"))]
    return sha256(b"".join(source.read_bytes() for source in sources)).digest()


@cache
def _version(package: str) -> str:
    # Importing importlib.metadata takes longer than a warm check, and a wheel's folder name says the same.
    spec = find_spec(package)
    if spec and spec.origin:
        for folder in Path(spec.origin).parent.parent.glob(f"{package}-*.dist-info"):
            return folder.stem.removeprefix(f"{package}-")
    from importlib.metadata import version

    return version(package)


def languages_with(extensions: Iterable[str]) -> set[str | None]:
    return {language_of(f"a.{extension}") for extension in extensions}
