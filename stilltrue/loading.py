"""Which of a project's notes a host loads when it starts, and which it passes over or cuts short."""

import posixpath
import re
from collections.abc import Collection, Iterator
from contextlib import suppress

from stilltrue.artifact import LoadingWarning
from stilltrue.conventions import CLAUDE, CODEX, CODEX_MAX_BYTES, Convention
from stilltrue.formats import dig, parse_json5, parse_toml
from stilltrue.globs import matches_any
from stilltrue.imports import PROSE_EXTENSIONS, NoteFolder, follow_imports
from stilltrue.notes import front_matter, note_lines, proper_name, purpose_of

_ALWAYS = re.compile(r"""^(?:alwaysApply:\s*true|(?:paths|applyTo):[\s\["'-]*\*\*["'\]]*$)""", re.MULTILINE)
_SOMETIMES = re.compile(
    r"^(?:paths|globs|applyTo|alwaysApply):|^(?:trigger|inclusion):(?![\s\"']*always)", re.MULTILINE
)


def loaded_at_start(host: Convention, files: NoteFolder, working_folder: str = "") -> list[str]:
    """The real paths of its instructions, its unconditional rules, and what those import."""
    folders = _down_to(working_folder)
    rules = (rule for folder in folders for rule in _rules(host, files, folder) if _always_loads(files.read(rule)))
    notes = [*_instructions(host, files, folders), *rules]
    imports = follow_imports(files, notes, host.import_hops, as_host=True)
    return list(dict.fromkeys([*notes, *(each.real for each in imports if each.real and not each.written.punctuation)]))


def _down_to(folder: str) -> list[str]:
    names = folder.split("/") if folder else []
    return ["/".join(names[:depth]) for depth in range(len(names) + 1)]


def _instructions(host: Convention, files: NoteFolder, folders: list[str]) -> list[str]:
    if host.chooses_per_folder and len(folders) > 1:
        return [note for folder in folders for note in _instructions(host, files, [folder])]
    for names in _names_by_setting(host, files) or host.instructions:
        paths = (posixpath.join(folder, name) for folder in folders for name in names)
        if found := list(filter(None, map(files.real, paths))):
            return found
    return []


def _names_by_setting(host: Convention, files: NoteFolder) -> tuple[tuple[str, ...], ...]:
    """Gemini CLI, and Qwen Code after it, can be told to load other names."""
    settings = files.real(f".{host.name}/settings.json") if host.name in ("gemini", "qwen") else None
    with suppress(ValueError, RecursionError):
        if names := settings and dig(parse_json5(files.read(settings).decode("utf-8-sig")), "context", "fileName"):
            return (tuple(map(str, names if isinstance(names, list) else [names])),)
    return ()


def _rules(host: Convention, files: NoteFolder, folder: str) -> Iterator[str]:
    for glob in host.rules:
        if "/**/" in glob:
            # A star in the folder's name stands for a mode, whose rules load only once it is chosen.
            rules = posixpath.join(folder, glob.partition("/**/")[0].rstrip("*"))
            paths = (path for path in files.under(rules) if matches_any(path, [f"**/{glob}"]))
            yield from filter(None, map(files.real, paths))


def _always_loads(rule: bytes) -> bool:
    front = front_matter("\n".join(note_lines(rule.decode(errors="replace"))))
    return not front or bool(_ALWAYS.search(front[1])) or not _SOMETIMES.search(front[1])


def loading_warnings(files: NoteFolder, notes: Collection[str]) -> list[LoadingWarning]:
    """For hosts with their default settings. `notes` are the paths by which the project's notes were found."""
    warnings = [*_misnamed(files, notes), *_missed_by_claude(files), *_missed_by_codex(files, notes)]
    return list({(each["path"], each["host"]): each for each in reversed(warnings)}.values())[::-1]


def _misnamed(files: NoteFolder, notes: Collection[str]) -> Iterator[LoadingWarning]:
    for path in notes:
        name = proper_name(path)
        host = {"CLAUDE.md": "claude", "AGENTS.md": "codex", "GEMINI.md": "gemini"}.get(name or "")
        is_at_top = posixpath.dirname(path) in ("", ".claude")
        if name and host and is_at_top and not files.real(posixpath.join(posixpath.dirname(path), name)):
            message = f"Agents look for {name}, and miss this file where case counts, as on Linux. Rename it."
            yield {"path": path, "host": host, "reason": "name_case", "message": message}


def _missed_by_claude(files: NoteFolder) -> Iterator[LoadingWarning]:
    loaded = loaded_at_start(CLAUDE, files)
    shared = files.real("AGENTS.md")
    if shared and not any(files.read(shared).strip() in files.read(path) for path in loaded):
        first = next((name for name in CLAUDE.instructions[0] if files.real(name)), "CLAUDE.md")
        written = posixpath.relpath("/AGENTS.md", posixpath.dirname(f"/{first}"))
        message = f"Claude Code does not load it, because there is a {first}. Add the line @{written} to that."
        yield {"path": "AGENTS.md", "host": "claude", "reason": "shadowed", "message": message}
    for each in follow_imports(files, [path for path in loaded if path.endswith(PROSE_EXTENSIONS)], 1):
        if not each.real or each.real in loaded or not each.real.endswith(PROSE_EXTENSIONS):
            continue
        if mark := each.written.punctuation:
            message = f"Claude Code does not load it: in {each.importer}, it takes the {mark!r} for a part of the path."
            yield {"path": each.real, "host": "claude", "reason": "import_misspelt", "message": message}
        else:
            message = f"Claude Code does not load it, because it follows imports for only {CLAUDE.import_hops} hops."
            yield {"path": each.real, "host": "claude", "reason": "import_too_deep", "message": message}


def _missed_by_codex(files: NoteFolder, notes: Collection[str]) -> Iterator[LoadingWarning]:
    names = [name for (name,) in CODEX.instructions]
    own = (path for path in notes if posixpath.basename(path) in names and purpose_of(path) == "instructions")
    folders = sorted(set(map(posixpath.dirname, own)))
    budget = _codex_budget(files) if folders else 0
    for folder in folders:
        override, usual = paths = [posixpath.join(folder, name) for name in names]
        present = [(path, real) for path in paths if (real := files.real(path))]
        if len({real for _, real in present}) > 1:
            message = f"Codex does not load it, because there is an {posixpath.basename(override)} beside it."
            yield {"path": usual, "host": "codex", "reason": "shadowed", "message": message}
        above = sum(len(files.read(note)) for note in _instructions(CODEX, files, _down_to(folder)[:-1]))
        # Once the notes above have used it all, theirs is the one warning that is needed.
        for path, real in present[:1] if above <= budget else ():
            if (content := files.read(real))[budget - above :].strip():
                line = content.count(b"\n", 0, budget - above) + 1
                shares = ", with the notes above it" if above else ""
                message = f"Codex stops loading it at line {line:,}: it takes {budget:,} bytes in all{shares}."
                yield {"path": path, "host": "codex", "reason": "cut_off", "message": message}


def _codex_budget(files: NoteFolder) -> int:
    if settings := files.real(".codex/config.toml"):
        with suppress(ValueError, RecursionError):
            budget = parse_toml(files.read(settings).decode("utf-8-sig")).get("project_doc_max_bytes")
            if isinstance(budget, int) and budget >= 0:
                return budget
    return CODEX_MAX_BYTES
