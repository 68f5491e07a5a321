"""Read the paths in a block, however they are written and whatever they are relative to."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice, product

from analysis.manifests import is_manifest
from analysis.observing.resolving.grounding import standing_at
from analysis.observing.resolving.locate import Located, Search, is_pattern, join, locate, locate_exactly, locate_module
from analysis.observing.resolving.places import Place
from analysis.observing.resolving.scope import Scope
from analysis.reading.blocks import Block, Mention, Span, Style, of_text_alone
from analysis.reading.trees import entry_start
from analysis.repository.project import Project
from analysis.repository.roles import is_known_file_name
from analysis.repository.tree import extension_of, folder_of, stem_of
from stilltrue.notes import USUAL_NOTES

_LETTER = r"A-Za-z0-9_\u00c0-\u024f\u0300-\u036f\u0370-\u04ff"


def _path_pattern(letter: str) -> re.Pattern[str]:
    segment = rf"(?:[{letter}@.+~*$%…-]|\{{[^{{}}`\s]{{0,200}}\}}|\[{{1,2}}[\w.-]{{1,40}}\]{{1,2}}|<[\w -]{{1,40}}>"
    segment += r"|(?<![\w)\]])\(\.*[\w-]{1,40}\)(?=/))++"
    return re.compile(rf"(?:\b[A-Za-z]:(?=[/\\]))?[/\\]?{segment}(?:[/\\]{{1,2}}{segment})*+[/\\]?")


_IN_PROSE = _path_pattern(_LETTER)
_IN_CODE = _path_pattern(r"\w\u0300-\u036f")
_ALTERNATIVES = re.compile(r"\{([^{},]*(?:,[^{},]*)+)\}")
_MODULE = re.compile(r"[a-z_][a-z0-9_]*(?:\.[a-z_][a-z0-9_]*)+")
_ABSOLUTE = re.compile(r"/|[A-Za-z]:/|~/|\$\{?\w+\}?/")
_PACKAGE_SCOPE = re.compile(r"@[\w-]+/\*")
_JOINT = re.compile(r"(?<=\w)[/+](?=\w)")
_BLANK = re.compile(r"\{\w[\w-]*\}|<[\w -]+>|\[[A-Z]\w+\]|YYYY-MM-DD")
_STILL_TELLING = re.compile(r"[^*/]{3}/|\w{6}")
_AT_ROOT = re.compile(r"\b(?:in|at) (?:the )?(?:repo(?:sitory)? |project )?root\b", re.IGNORECASE)
_FIRST_PATH = re.compile(r"[` ]*([^\s`:,]*[./][^\s`:,]*)")
_COMMA = re.compile(r"`?(?:,|,? and|,? or) `?")
_MAX_ITEMS = 40
_MAX_PATH = 400


def read_places(block: Block, scope: Scope) -> list[Place]:
    places: list[Place] = []
    for mention in _candidates(block, scope.project):
        found = [place for path in _spellings(mention.text) if (place := _place(mention, path, places, scope))]
        if any(place.located or is_known_file_name(place.written) for place in found):
            block.take(mention.start, mention.end)
        places += found
    _keep_with_neighbours(places, scope)
    if block.children:
        _settle_tree_top(block, places, scope)
    return places


def _keep_with_neighbours(places: list[Place], scope: Scope) -> None:
    """A list of bare names, most of which share a folder, is about that folder: one that left it has moved."""
    bare = [place for place in places if "/" not in place.written and place.located.today and not place.is_folder]
    homes = Counter(folder for place in bare for folder in {folder_of(path) for path in place.located.today})
    if len(bare) < 4:
        return
    home = min(homes, key=lambda folder: (-homes[folder], folder))
    if homes[home] >= 3 and homes[home] * 3 >= len(bare) * 2:
        for place in bare:
            place.located = locate(scope.project, place.written, Search([home], standing_at(place.mention, scope)))


def _candidates(block: Block, project: Project) -> Iterator[Mention]:
    mentions = list(_candidates_in_prose(block))
    for whole, span, words in _candidates_in_code(block):
        is_path_with_spaces = whole and (project.tree.paths.ending_in(whole) or project.history.paths.ending_in(whole))
        mentions += _likely_paths(block, [span]) if is_path_with_spaces else words
    for mention in sorted(mentions, key=lambda mention: (mention.start, mention.end)):
        if block.is_free(mention.start, mention.end):
            yield from _listed(mention)


@of_text_alone
def _candidates_in_prose(block: Block) -> list[Mention]:
    return _likely_paths(block, (found.span() for found in _IN_PROSE.finditer(block.prose)))


@of_text_alone
def _candidates_in_code(block: Block) -> list[tuple[str, Span, list[Mention]]]:
    """For each code span: all of it as one path if it has a space, where it stands, and the paths among its words."""
    spans = []
    for start, end in block.code_spans:
        start = entry_start(block.text) if block.kind == "tree" else start
        whole = block.text[start:end]
        words = _likely_paths(block, (found.span() for found in _IN_CODE.finditer(block.text, start, end)))
        spans.append((whole.replace("\\", "/").rstrip("/") if " " in whole else "", (start, end), words))
    return spans


def _likely_paths(block: Block, spans: Iterable[Span]) -> list[Mention]:
    mentions = []
    for start, end in spans:
        if block.kind != "tree" and block.text[start:end].isidentifier() and not block.text.endswith("file", 0, end):
            continue
        start, end = _without_punctuation(block, start, end)
        text = block.text[start:end]
        is_entry = block.kind == "tree" and start == entry_start(block.text)
        could_be_path = is_entry or "." in text or "/" in text or "\\" in text or is_known_file_name(text)
        is_call = block.text[end : end + 1] == "(" and block.code_span_at(start)
        is_escaped = text.endswith("\\") and block.text[end : end + 1] in ("(", ")", "[", "]")
        if could_be_path and not is_call and not is_escaped and 1 < len(text) <= _MAX_PATH:
            mentions.append(Mention.at(block, start, end))
    return mentions


def _without_punctuation(block: Block, start: int, end: int) -> tuple[int, int]:
    text = block.text
    while end > start and text[end - 1] in ".…-" and text[start:end] not in (".", ".."):
        end -= 1
    while end - start > 2 and text[start] + text[end - 1] in ("[]", "<>", "**", "__") and not block.code_span_at(start):
        start, end = start + 1, end - 1
    return start + (text[start:end].startswith("@") and is_known_file_name(text[start:end])), end


def _listed(mention: Mention) -> Iterator[Mention]:
    """`cli.ts/index.ts` and `a.py+b.py` name two files."""
    start = 0
    for joint in _JOINT.finditer(mention.text):
        first, rest = mention.text[start : joint.start()], mention.text[joint.end() :]
        is_alike = extension_of(first) == extension_of(rest) or (stem_of(first) == stem_of(rest) and "/" not in rest)
        if extension_of(first) and (is_known_file_name(first) or is_manifest(first)) and is_alike:
            yield Mention.at(mention.block, mention.start + start, mention.start + joint.start())
            start = joint.end()
    yield Mention.at(mention.block, mention.start + start, mention.end)


def _spellings(text: str) -> list[str]:
    pieces = _ALTERNATIVES.split(re.sub(r"[/\\]+", "/", text))
    choices = [piece.split(",") if index % 2 else [piece] for index, piece in enumerate(pieces)]
    return ["".join(choice) for choice in islice(product(*choices), 32)]


def _place(mention: Mention, written: str, earlier: list[Place], scope: Scope) -> Place | None:
    project, block = scope.project, mention.block
    path = written.removeprefix("@/").rstrip("/")
    while path.startswith("./"):
        path = path[2:]
    is_entry = block.kind == "tree" and mention.start == entry_start(block.text)
    is_file = is_known_file_name(path) or (path.startswith(".") and "/" not in path)
    if not re.search(r"\w", path) or (not is_entry and not is_file and not _may_be_path(mention, written, project)):
        return _module(mention, written, project)
    if _PACKAGE_SCOPE.fullmatch(path) or (block.kind == "heading" and not block.heading and path in USUAL_NOTES):
        return None
    if _ABSOLUTE.match(path):
        inner = _inside_checkout(path, project)
        if inner is None:
            return Place(project, mention, written, Located()) if is_file else None
        path = inner

    within = _tree_base(block, scope) if is_entry else _list_base(mention, scope)
    bases = [within] if within is not None else [*_context_folders(mention, earlier, scope), *scope.note_folder]
    is_argument = block.is_shell and mention.style is Style.SNIPPET and bool(block.code_span_at(mention.start))
    is_argument = is_argument and not block.text.endswith("=", 0, mention.start)
    from_root = (
        is_argument or written.startswith("./") or (not bases[len(scope.note_folder) :] and _is_said_at_root(mention))
    )
    search = Search(bases, standing_at(mention, scope), within is not None, from_root, written.endswith("/"))
    located = locate(project, path, search)
    if mention.is_link_target and scope.note_folder and not is_pattern(path):
        followed = locate_exactly(project, path, [*scope.note_folder, ""])
        located = followed if followed or located.today else located
    if not located and _STILL_TELLING.search(pattern := _BLANK.sub("*", path)) and pattern != path:
        located = locate(project, pattern, search)
        written = _BLANK.sub("*", written) if located else written
    if not located and path.startswith(f"{project.pinned.name}/"):
        located = locate(project, path.partition("/")[2], search)
    if is_entry and within is None and located.formerly and not _may_lie_under(block.parent, located.formerly, scope):
        located = Located()
    package = path.partition("/")[0]
    is_import = not is_file and not written.endswith("/") and "/" in path and not project.history.paths.exactly(package)
    if is_import and located.formerly and (package == project.pinned.name or scope.declarations.named(package)):
        return None
    if is_file and not written.endswith("/") and located.formerly in project.history.paths.folders:
        located = Located()
    if not located.today and not is_file and not written.endswith("/") and "/" in path:
        module = locate_module(project, re.sub(r"^(?:\.\./)+", "", path))
        # An import reaches a file as well as the folder that it replaced.
        is_same_import = any(each.startswith(f"{located.formerly}.") for each in module.today)
        located = module if is_same_import or not located else located
    if located or is_file or written.endswith("/") or (is_entry and extension_of(path)):
        return Place(project, mention, written, located, within)
    return _module(mention, written, project)


def _is_said_at_root(mention: Mention) -> bool:
    return bool(_AT_ROOT.search(mention.block.prose[slice(*mention.sentence)]))


def _may_be_path(mention: Mention, written: str, project: Project) -> bool:
    """In prose, two words around a slash mean "or" unless the repository has them as a path from its root."""
    if "/" not in written:
        return extension_of(written) in project.history.paths.extensions
    if written.startswith("/"):
        return written.count("/") > 3
    if mention.style is Style.CODE or written.endswith("/") or written.startswith("./") or written.count("/") > 1:
        return True
    known = project.history.paths
    return bool(known.exactly(written) or (not written.replace("/", "").isalpha() and known.ending_in(written)))


def _module(mention: Mention, written: str, project: Project) -> Place | None:
    if _MODULE.fullmatch(written) and (located := locate_module(project, written.replace(".", "/"))):
        is_telling = written.count(".") > 1 or mention.block.kind == "heading" or "import" in mention.block.text
        if located.today or is_telling:
            return Place(project, mention, written, located, is_module=True)
    return None


def _inside_checkout(path: str, project: Project) -> str | None:
    """The part of an absolute path that lies in the repository, wherever that was checked out."""
    segments = path.split("/")
    repository = project.pinned.name.lower()
    known = project.history.paths
    if path.startswith("/") and (known.ending_in(path[1:]) if len(segments) > 2 else known.exactly(path[1:])):
        return path[1:]
    for index in range(1, len(segments)):
        inner = "/".join(segments[index:])
        follows_name = segments[index - 1].lower() == repository and not segments[max(0, index - 2)].startswith(".")
        is_outside = any(
            segment.startswith(".") or segment in ("~", "usr", "etc") for segment in segments[index - 1 : index]
        )
        if known.exactly(inner) and (follows_name or ("/" in inner and not is_outside)):
            return inner
    return None


def _tree_base(block: Block, scope: Scope) -> str | None:
    """The folder above an entry, where that is certain."""
    parent = block.parent
    if parent is None or parent.kind != "tree":
        return None
    if parent in scope.tree_tops:
        return scope.tree_tops[parent]
    above = _entry(parent, scope.places.get(parent, ()))
    if above is None or not above.is_folder:
        return None
    return above.located.paths[0] if above.located else f"{above.within}/{above.written}".strip("/")


def _may_lie_under(parent: Block | None, path: str, scope: Scope) -> bool:
    """Whether the folder that an entry is drawn under could be one of the path's."""
    if parent is None or parent.kind != "tree" or parent.parent is None or parent.parent.kind != "tree":
        return True
    above = _entry(parent, scope.places.get(parent, ()))
    return above is None or above.written.strip("/").rpartition("/")[2] in path.split("/")


def _list_base(mention: Mention, scope: Scope) -> str | None:
    """A list under a folder's name is a tree too, where most of its items begin with what is right in that folder."""
    block = mention.block
    above = block.parent or block.heading
    if not block.is_item or above is None or block.text[: mention.start].strip("` "):
        return None
    if block.group[0] not in scope.list_tops:
        items = [first[1].rstrip("/") for item in block.group[:_MAX_ITEMS] if (first := _FIRST_PATH.match(item.text))]
        folders = (place.located.paths for place in scope.places.get(above, ())[:1] if place.is_folder and place.leads)
        known = scope.project.history.paths
        fits = {
            folder: sum(bool(known.exactly(join(folder, item))) for item in items)
            for paths in folders
            for folder in paths[:5]
        }
        best = max(fits, key=fits.__getitem__, default=None)
        scope.list_tops[block.group[0]] = best if best and fits[best] > 1 and fits[best] * 2 >= len(items) else None
    top = scope.list_tops[block.group[0]]
    return top if top and "/" not in mention.text.rstrip("/") else None


def _entry(block: Block, places: Iterable[Place]) -> Place | None:
    return next((place for place in places if place.mention.start == entry_start(block.text)), None)


def _settle_tree_top(block: Block, places: list[Place], scope: Scope) -> None:
    """The top of a tree may be the checkout's own name, or one that several folders have. Its entries tell which."""
    top = _entry(block, places)
    if top and top.within is not None:
        return
    known = scope.project.history.paths
    words = (child.text[entry_start(child.text) :].split() for child in block.children)
    entries = [word[0].rstrip("/") for word in words if word]
    folders = [*top.located.paths[:10], ""] if top and top.is_folder else [*scope.note_folder, ""]
    fit = {folder: sum(bool(known.exactly(join(folder, entry))) for entry in entries) for folder in folders}
    best = max(fit, key=fit.__getitem__)
    is_named_in_full = bool(top and top.written.strip("/") == best)
    scope.tree_tops[block] = best if fit[best] * 2 >= len(entries) or is_named_in_full else None
    drawn = block.text[entry_start(block.text) :].partition(" ")[0]
    if scope.tree_tops[block] is None and drawn.startswith(("~", "$", "{", "<")):
        scope.tree_tops[block] = drawn.rstrip("/")  # a folder that exists at run time, and has no entry here
    if top and scope.tree_tops[block] == "":
        places.remove(top)


def _context_folders(mention: Mention, earlier: list[Place], scope: Scope) -> Iterator[str]:
    listed = mention
    for place in earlier[:-9:-1]:
        if mention.text.endswith("/") and _COMMA.fullmatch(mention.block.text, place.mention.end, listed.start):
            listed = place.mention  # folders in one list lie beside each other
        elif len(place.located.paths) == 1 and place.is_folder:
            yield place.located.paths[0]
    for outer in islice(mention.block.context(), 8):
        for place in scope.places.get(outer, ())[:4]:
            if len(place.located.paths) == 1 and place.is_folder:
                yield place.located.paths[0]
    for place in earlier[:-3:-1]:
        if len(place.located.today) == 1 and not place.is_folder and "/" in place.written:
            yield folder_of(place.located.today[0])
