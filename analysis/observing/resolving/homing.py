"""Find the file that a note puts each name in."""

import re
from collections.abc import Iterator
from itertools import islice

from analysis.observing.resolving.locate import Located
from analysis.observing.resolving.places import Place
from analysis.observing.resolving.references import Home, Reference, Tie
from analysis.observing.resolving.scope import Scope
from analysis.reading.blocks import CODE, Block, Mention, Style
from analysis.reading.names import is_distinctive, names_in
from analysis.repository.roles import Role, is_peripheral, role_of

_SIBLINGS = rf"(?:[\s,/+&{CODE}]|\b(?:and|or)\b)*+"
_STATES = r"(?:(?:is|are)\s+)?(?:defined|declared|implemented|lives?|located)\s+(?:in|at)|(?:is|are)\s+(?:in|at)"
_BEFORE_HOME = re.compile(
    rf"{_SIBLINGS}(?:[a-z]+\s+){{0,2}}?(?:(?P<states>{_STATES})|in|at|from|inside|\((?:in |at )?|[—–@]|--?)\s*$"
)
_OWNER = re.compile(
    r"(?:\s+(?:method|field|property|flag)?\s*(?:on|of|in)|[^.;]{0,60}?\b(?P<states>(?:defined|declared|lives) in))"
    r"\s+`?(?P<owner>[A-Z]\w+)\b(?!\.\w)"
)
_TITLE = re.compile(r"[\s`]*(?P<owner>[A-Z]\w+)\b(?!\.\w)")
_IMPORTS = re.compile(r"\s+import\s[\w\s,(]*$")
_IMPORTED_FROM = re.compile(r"[\w\s,]*\}\s*from\s*[\"']")
_ASIDE = re.compile(r"\s*\([^()]*$")


def read_references(block: Block, scope: Scope) -> list[Reference]:
    return [
        Reference(mention, parts, arguments, style, _home(mention, scope))
        for end, mention, parts, arguments, style in names_in(block)
        if block.is_free(mention.start, end)
    ]


def _home(mention: Mention, scope: Scope) -> Home | None:
    block = mention.block
    places = scope.places[block]
    before = [place for place in places if place.mention.end <= mention.start][-8:]
    after = next((place for place in places if place.mention.start >= mention.end), None)
    if before:
        nearest = before[-1]
        between = block.text[nearest.mention.end : mention.start]
        if between in (":", "::", "#") or (nearest.is_module and _IMPORTS.match(between)):
            return Home(nearest, Tie.STATED)
    if after and after.located and _IMPORTED_FROM.fullmatch(block.text, mention.end, after.mention.start):
        return Home(after, Tie.STATED)
    is_near = after is not None and after.mention.outer[0] - mention.outer[1] < 200
    if after and is_near and (found := _BEFORE_HOME.match(block.prose, mention.outer[1], after.mention.outer[0])):
        return Home(after, Tie.STATED if found["states"] else Tie.BESIDE)
    if before and not before[-1].is_folder and _ASIDE.match(block.prose, before[-1].mention.outer[1], mention.outer[0]):
        return Home(before[-1], Tie.BESIDE)
    if (owner := _OWNER.match(block.text, mention.outer[1])) and (
        place := _file_named(block, owner.span("owner"), scope)
    ):
        return Home(place, Tie.STATED if owner["states"] else Tie.LISTED)
    subject = next(subjects(block, scope), None)
    if subject is None and len(before) == 1 and not after and before[0].mention.start >= mention.sentence[0]:
        subject = None if before[0].is_folder or before[0].is_module else before[0]
    subject = subject or _class_above(block, scope)
    return Home(subject, Tie.LISTED) if subject else None


def _class_above(block: Block, scope: Scope) -> Place | None:
    """The file of the class that names the list or the section."""
    for outer in islice(block.context(), 2):
        if (title := _TITLE.match(outer.text)) and (place := _file_named(outer, title.span("owner"), scope)):
            return place
    return None


def _file_named(block: Block, span: tuple[int, int], scope: Scope) -> Place | None:
    """Many languages keep a class in a file of its name."""
    mention, project = Mention.at(block, *span), scope.project
    files = [path for path in project.tree.paths.with_stem(mention.text) if role_of(path) is Role.SOURCE]
    is_telling = is_distinctive(mention.text) or mention.style is Style.CODE
    return Place(project, mention, mention.text, Located(tuple(files))) if is_telling and 0 < len(files) < 3 else None


def subjects(block: Block, scope: Scope) -> Iterator[Place]:
    """The file that the block is about, then those of the blocks that introduce it, until one names several."""
    for outer in islice((block, *block.context()), 8):
        files = [place for place in scope.places.get(outer, ()) if not place.is_folder and not place.is_module]
        if len(files) == 1 and files[0].leads:
            yield files[0]
        elif files:
            return


def files_named(block: Block, scope: Scope) -> list[str]:
    """The files that a block is about: by their paths, or by names that few others have."""
    places = [place for place in scope.places[block] if not place.is_folder] or list(subjects(block, scope))[:1]
    paths = [place.located.today[0] for place in places[:4] if len(place.located.today) == 1]
    for reference in scope.references[block][:6]:
        files = [file for file in scope.project.files_with(reference.name) if not is_peripheral(file.path)]
        paths += [file.path for file in files] if reference.is_distinctive and len(files) < 4 else []
    return [path for path in dict.fromkeys(paths) if role_of(path) is not Role.INERT]
