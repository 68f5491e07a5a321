"""Claims that another note exists: `[[wikilinks]]`, `mem:` references and Markdown links to a neighbour."""

import re
from collections.abc import Iterator
from functools import partial
from urllib.parse import unquote

from analysis.observing.claim import Claim, Observation, unchecked
from analysis.observing.forms.paths import check_place
from analysis.observing.resolving.locate import Located, join
from analysis.observing.resolving.places import Place
from analysis.observing.resolving.scope import Scope
from analysis.reading.blocks import Block, Mention
from analysis.repository.ignoring import is_ignored
from analysis.repository.tree import extension_of, name_of, stem_of

_WIKILINK = re.compile(r"\[\[(?P<name>[^\[\]|#\n]{1,200})(?:[|#][^\[\]\n]{0,200})?\]\]")
_MEMORY = re.compile(r"\bmem:(?P<name>[\w/-]{1,200})")
_LINK = re.compile(r"\[(?P<label>[^\[\]\n]{0,300})\]\(\s*<?(?P<target>[^()<>#?\s]{0,400})[^()\n]{0,200}\)")
_NOTE_NAME = re.compile(r"(?<![\w./-])[\w.-]{1,255}\.md\b")
_FRONT_MATTER_NAME = re.compile(r"^name:[ \t]*(.+)$", re.MULTILINE)


def find(block: Block, scope: Scope) -> Iterator[Claim]:
    if block.kind in ("code", "tree"):
        return
    for found in (*_WIKILINK.finditer(block.prose), *_MEMORY.finditer(block.text)):
        block.take(*found.span())
        mention = Mention.at(block, *found.span())
        yield Claim("link", mention, partial(_check_name, found["name"].strip(), mention, scope))
    for found in _LINK.finditer(block.prose):
        target = unquote(found["target"]).replace("\\", "/")
        if block.text[slice(*found.span("label"))].strip("` ").endswith(name_of(target) or "\0"):
            block.take(*found.span("label"))
        if not block.text.startswith("#L", found.end("target")):
            block.take(found.end("target"), found.end())
        if target and ":" not in target and (_is_note(target, scope) or "%" in found["target"]):
            block.take(*found.span("target"))
            mention = Mention.at(block, *found.span("target"))
            yield Claim("link", mention, partial(_check_target, target, mention, scope))
    if scope.path is None:
        for found in _NOTE_NAME.finditer(block.text):
            if found[0] in (scope.note.siblings or ()) and block.is_free(*found.span()):
                block.take(*found.span())
                yield Claim("link", Mention.at(block, *found.span()), _beside)


def _beside() -> Observation:
    return Observation("holds", "It lies beside the note.")


def _is_note(target: str, scope: Scope) -> bool:
    """Elsewhere a link is a path like any other."""
    is_neighbour = "/" not in target.removeprefix("./") and extension_of(target) == "md"
    return is_neighbour and (scope.path is not None or not scope.project.history.paths.exactly(name_of(target)))


def _check_target(target: str, mention: Mention, scope: Scope) -> Observation | None:
    project = scope.project
    if name_of(target) in (scope.note.siblings or ()) and scope.path is None:
        return _beside()
    for base in (*scope.note_folder, ""):
        if today := project.tree.paths.exactly(join(base, target)):
            return Observation("holds", "It is there.", paths=[today])
    if name_of(target) in (scope.note.siblings or ()):
        return _beside()
    if former := project.history.paths.exactly(join("".join(scope.note_folder), target)):
        return check_place(Place(project, mention, target, Located(formerly=former)), scope)
    if scope.path and scope.path in project.tree and project.knows_all_paths:
        if not is_ignored(project, join(scope.note_folder[0], target)):
            return Observation("never_existed", "No commit ever had the note that it links to.")
    elif scope.note.siblings:
        return Observation("gone", "No note of that name lies beside this one.", is_minor=True)
    return unchecked("neighbours_unknown", "The notes beside this one are not known.")


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _check_name(name: str, mention: Mention, scope: Scope) -> Observation | None:
    """Hosts let a wikilink name a note that is yet to be written, so only one whose note was removed is an alarm."""
    project, key = scope.project, _key(name_of(name).removesuffix(".md"))
    if any(_key(stem_of(sibling)).endswith(key) for sibling in scope.note.siblings or ()):
        return _beside()
    if scope.path:
        folder = scope.note_folder[0]
        files = project.history.paths.under(folder) if folder else project.history.paths.files
        notes = [path for path in files if extension_of(path) == "md"][:500]
        for path in notes:
            if (file := project.file(path)) and key in (_key(stem_of(path)), *_names_in(project.files.text(file.blob))):
                return Observation("holds", "It is there.", paths=[path])
        if former := next((path for path in notes if _key(stem_of(path)) == key), None):
            seen = check_place(Place(project, mention, former, Located(formerly=former)), scope)
            if seen and seen.verdict == "gone":
                return seen
    return unchecked("no_such_note", "No note of that name is known.")


def _names_in(note: str) -> list[str]:
    return [_key(name) for name in _FRONT_MATTER_NAME.findall(note[:2000])]
