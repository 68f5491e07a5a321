"""The share of another tool's definitions that we find too, for each language.

python -m benchmarks.definitions FOLDER... [--misses N]

The reference is Universal Ctags 6, or `ast-grep` for what Ctags reads badly or not at all. Zig 0.15 is read by `zig`,
and components by `node` with @vue/compiler-sfc, svelte and @astrojs/compiler on NODE_PATH. Left out of it are
imports, export lists, `_`, and what Ctags misreads: macro calls such as `TEST(...)`, SQL's `INDEX` and `ALTER TYPE`.
"""

import argparse
import json
import re
import shutil
import subprocess
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from analysis.languages.extract import extract_facts
from analysis.languages.registry import is_config, language_of

MAX_FILE_BYTES = 1 << 20
AST_GREP_LANGUAGES = {"javascript", "typescript", "tsx", "swift", "kotlin"}
REFERENCES = Path(__file__).parent / "references"
# `ast-grep outline` knows neither language, so it is asked for the name in each of these nodes.
NAMED_NODES = {
    "dart": "class_declaration mixin_declaration enum_declaration enum_entry extension_declaration"
    " function_signature getter_signature setter_signature static_final_declaration initialized_identifier",
    "scala": "class_definition object_definition trait_definition enum_definition simple_enum_case full_enum_case"
    " function_definition function_declaration type_definition class_parameter",
}
# Ctags also lists these, and they define nothing in the file.
NOT_DEFINITIONS = {"packageName", "anonMember", "heredoc", "unknown", "label", "local", "test"}


class Tag(NamedTuple):
    path: Path
    name: str
    line: int
    kind: str


def source_files(folder: Path) -> dict[str, list[Path]]:
    files = defaultdict(list)
    for path in sorted(folder.rglob("*")):
        language = language_of(path.name)
        is_source = language and not is_config(language) and not path.name.endswith(".min.js")
        if language and is_source and path.is_file() and path.stat().st_size <= MAX_FILE_BYTES:
            files[language].append(path)
    return files


def ctags(paths: list[Path]) -> Iterator[Tag]:
    command = ["ctags", "--output-format=json", "--fields=+nKl", "--kinds-C=+p", "--kinds-C++=+p", "-L", "-"]
    command += ["--extras=-{anonymous}{subparser}", "--sort=no"]
    listing = subprocess.run(command, input="\n".join(map(str, paths)), capture_output=True, text=True, check=True)
    for tag in map(json.loads, listing.stdout.splitlines()):
        if tag["_type"] == "tag" and _defines(tag):
            yield Tag(Path(tag["path"]), tag["name"], tag["line"], tag["kind"])


def _defines(tag: dict[str, str]) -> bool:
    is_import = "nameref" in tag or (tag["language"], tag["kind"]) == ("PHP", "alias")
    is_macro_call = (
        tag["language"] in ("C", "C++") and tag["kind"] in ("function", "prototype") and tag["name"].isupper()
    )
    is_misread = tag["language"] == "SQL" and (tag["name"] == "INDEX" or tag["pattern"].startswith("/^ALTER TYPE"))
    return not (is_import or is_misread or is_macro_call or tag["name"] == "_" or tag["kind"] in NOT_DEFINITIONS)


def ast_grep(paths: list[Path]) -> Iterator[Tag]:
    command = ["ast-grep", "outline", "--items", "structure", "--json=stream", *map(str, paths)]
    for file in map(json.loads, subprocess.run(command, capture_output=True, check=True).stdout.splitlines()):
        for item in file["items"]:
            for each in (item, *item.get("members", ())):
                if each["astKind"] != "export_statement" or each["symbolType"] != "module":
                    line = each["range"]["start"]["line"] + 1
                    yield Tag(Path(file["path"]), each["name"], line, each["symbolType"])


def ast_grep_nodes(paths: list[Path]) -> Iterator[Tag]:
    language = language_of(paths[0].name) or ""
    rules = (
        {"id": kind, "language": language, "rule": {"kind": kind, "has": {"field": "name", "pattern": "$NAME"}}}
        for kind in NAMED_NODES[language].split()
    )
    command = ["ast-grep", "scan", "--inline-rules", "\n---\n".join(map(json.dumps, rules)), "--json=stream"]
    listing = subprocess.run([*command, *paths], capture_output=True, check=True)
    for match in map(json.loads, listing.stdout.splitlines()):
        name = match["metaVariables"]["single"]["NAME"]
        yield Tag(Path(match["file"]), name["text"], name["range"]["start"]["line"] + 1, match["ruleId"])


def own_compiler(paths: list[Path]) -> Iterator[Tag]:
    is_zig = paths[0].suffix == ".zig"
    command = ["zig", "run", f"{REFERENCES}/outline.zig", "--"] if is_zig else ["node", f"{REFERENCES}/components.cjs"]
    for row in subprocess.run([*command, *paths], capture_output=True, text=True, check=True).stderr.splitlines():
        path, line, kind, name = row.split("\t")
        if name != "_":
            yield Tag(Path(path), name, int(line), kind)


def reference_for(language: str) -> tuple[str, Callable[[list[Path]], Iterator[Tag]]]:
    if language in ("zig", "vue", "svelte", "astro"):
        return "zig" if language == "zig" else "node", own_compiler
    if language in NAMED_NODES:
        return "ast-grep", ast_grep_nodes
    return ("ast-grep", ast_grep) if language in AST_GREP_LANGUAGES else ("ctags", ctags)


def missing(language: str, tags: list[Tag]) -> Iterator[Tag]:
    """A tag is found if a definition has its name and reaches to within three lines of it."""
    by_path = defaultdict(list)
    for tag in tags:
        by_path[tag.path].append(tag)
    for path, expected in by_path.items():
        spans = defaultdict(list)
        for definition in extract_facts(language, path.read_bytes()).definitions:
            spans[last_name(definition.name)].append(range(definition.start_line - 3, definition.end_line + 4))
        yield from (tag for tag in expected if not any(tag.line in span for span in spans[last_name(tag.name)]))


def last_name(name: str) -> str:
    """The tools differ on qualifiers, sigils and spaces."""
    return "".join(re.findall(r"\w+", name)[-1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--misses", type=int, default=0, help="list this many misses for each language")
    arguments = parser.parse_args()
    for folder in arguments.folders:
        for language, paths in sorted(source_files(folder).items()):
            tool, read = reference_for(language)
            if not shutil.which(tool):
                raise SystemExit(f"{tool} is not on PATH. See --help for what to install.")
            if tags := list(read(paths)):
                misses = list(missing(language, tags))
                kinds = dict(Counter(tag.kind for tag in misses).most_common(4))
                share = 1 - len(misses) / len(tags)
                print(f"{folder.name:24} {language:11} {share:7.2%} of {len(tags):6} from {tool:9}", kinds or "")
                for tag in misses[:: max(len(misses) // max(arguments.misses, 1), 1)][: arguments.misses]:
                    text = tag.path.read_bytes().split(b"\n")[tag.line - 1].decode(errors="replace").strip()
                    print(f"    {tag.path.name}:{tag.line} {tag.kind} {tag.name[:30]!r}: {text[:90]}")


if __name__ == "__main__":
    main()
