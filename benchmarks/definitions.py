"""The share of another tool's definitions that we find too, for each language.

python -m benchmarks.definitions FOLDER... [--misses N]

The reference is Universal Ctags, or `ast-grep outline` for what Ctags reads badly or not at all. Left out of it are
imports, export lists, `_`, and macro calls such as `TEST(...)` that Ctags takes for functions.
"""

import argparse
import json
import re
import shutil
import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from analysis.languages.extract import extract_facts
from analysis.languages.registry import is_config, language_of

MAX_FILE_BYTES = 1 << 20
AST_GREP_LANGUAGES = {"javascript", "typescript", "tsx", "swift", "kotlin"}
# Ctags also lists these, and they define nothing in the file.
NOT_DEFINITIONS = {"packageName", "anonMember", "heredoc", "unknown", "label", "local"}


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
    return not (is_import or is_macro_call or tag["name"] == "_" or tag["kind"] in NOT_DEFINITIONS)


def ast_grep(paths: list[Path]) -> Iterator[Tag]:
    command = ["ast-grep", "outline", "--items", "structure", "--json=stream", *map(str, paths)]
    for file in map(json.loads, subprocess.run(command, capture_output=True, check=True).stdout.splitlines()):
        for item in file["items"]:
            for each in (item, *item.get("members", ())):
                if each["astKind"] != "export_statement" or each["symbolType"] != "module":
                    line = each["range"]["start"]["line"] + 1
                    yield Tag(Path(file["path"]), each["name"], line, each["symbolType"])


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
            tool, read = ("ast-grep", ast_grep) if language in AST_GREP_LANGUAGES else ("ctags", ctags)
            if not shutil.which(tool):
                raise SystemExit(f"{tool} is not on PATH. Install Universal Ctags and `pip install ast-grep-cli`.")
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
