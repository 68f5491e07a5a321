"""Claims that a file or folder exists."""

import posixpath
import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import partial
from itertools import groupby

from analysis.observing.claim import Claim, Observation, not_here, on_branch, too_little_history, unchecked
from analysis.observing.following.files import Fate, follow_path
from analysis.observing.following.words import name_likeness
from analysis.observing.resolving.locate import is_pattern, join
from analysis.observing.resolving.places import Place
from analysis.observing.resolving.scope import Scope
from analysis.reading.blocks import Block, Style
from analysis.reading.names import is_distinctive
from analysis.repository.ignoring import ignores_within, is_ignored
from analysis.repository.project import Project
from analysis.repository.roles import DOCUMENTS, PROGRAM_ROLES, Role, is_peripheral, role_of
from analysis.repository.sightings import Use, sight
from analysis.repository.tree import extension_of, folder_of, name_of, stem_of

_PLACEHOLDER = re.compile(
    r"[<{$%]|YYYY|NNN|\d~\d|\bpath/to\b|(?<![A-Za-z])(?:foo|bar|baz|x{2,}|xyz|my|your|some|example|sample|specific|name|new)(?![a-z])"
    r"|^Component(?:Name)?\."
    r"|(?:Foo|Xxx|XXX|Example|(?<![a-z])(?:Bar|My|Your|Some|New))(?![a-z])|(?:^|[/_-])[A-Za-z]\.\w+$"
    r"|\][\w-]|\w\[|^(?:\.{3}|…)"
)


_PLACEHOLDER_IN_PATH = re.compile(r"[<{$%*]|YYYY|(?:^|/)(?:path/|\[\w+\]$|\[(?:file|name|module|feature)\w*\])")
_VARIABLE = re.compile(r"<[\w-]+>|\{[\w-]+\}")
_IN_AN_IMAGE = re.compile(r"\s*(?:WORKDIR |(?:COPY|ADD) +(?:--from|(?:--\S+ +)*[^-\s]\S* +$))")
_OF_A_ROUTER = re.compile(r"(?:page|layout|loading|error|template|default|route)\.[jt]sx?")
_PUT_AWAY = re.compile(
    r"(?:^|/)[._]?(?:archived?|deprecated|legacy|old|backups?|attic|orphan(?:ed|s)|unused)/|\.bak$", re.IGNORECASE
)
_PRODUCT = re.compile(r"(?:Node|Next|Nuxt|Nest|Vue|React|Express|Three|Chart|D3)\.js")
_COMPANY = 10
_DEEP = 4
_MAX_DRAWN = 100


def find(block: Block, scope: Scope) -> Iterator[Claim]:
    for mention, group in groupby(scope.places[block], key=lambda place: place.mention):
        places = list(group)
        names = [name_of(place.written.rstrip("/")) for place in places if not place.located.today]
        yield Claim("path", mention, partial(_check_all, places, scope), [*names, *map(stem_of, names)])


def _check_all(places: list[Place], scope: Scope) -> Observation | None:
    """Shorthand such as `{a,b}.py` names several paths, and holds if they all do."""
    observations = [seen for place in places if (seen := check_place(place, scope))]
    if len(places) == 1 or not observations:
        return next(iter(observations), None)
    worst = min(observations, key=lambda seen: (seen.verdict == "holds", seen.verdict == "unchecked"))
    worst.replacement = None
    return worst


def check_place(place: Place, scope: Scope) -> Observation | None:
    project = scope.project
    if today := place.located.today:
        return Observation("holds", "It is there.", paths=today[:3])
    if scope.path and not place.mention.is_link_target and place.written.lower() == name_of(scope.path).lower():
        return None  # a note that names itself is careless of capitals
    if _PRODUCT.fullmatch(place.mention.text) and place.mention.block.kind != "tree":
        return None
    if _IN_AN_IMAGE.match(place.mention.block.text, 0, place.mention.start):
        return unchecked("outside_repository", "It is a path inside a container.")
    if hidden := _behind_opaque(place, project):
        project.skip(hidden, project.tree.opaque[hidden])
        return unchecked(project.tree.opaque[hidden], f"It lies inside {hidden}, which is not read.")
    if place.fate and place.located.formerly:
        seen = _departed(place, place.located.formerly, place.fate, scope)
        if seen and seen.departure:
            seen.arrived = _arrival(place.located.formerly, project)
        return seen
    return _never_seen(place, scope)


def _arrival(path: str, project: Project) -> int:
    history = project.history
    return min(map(history.born, history.paths.under(path) or [path]))


def _behind_opaque(place: Place, project: Project) -> str | None:
    paths = (*place.located.paths, join(place.within or "", place.written))
    folders = ("/".join(path.split("/")[:depth]) for path in paths for depth in range(1, path.count("/") + 1))
    return next((folder for folder in folders if folder in project.tree.opaque), None)


def _departed(place: Place, former: str, fate: Fate, scope: Scope) -> Observation | None:
    project = scope.project
    if on_disk := _made_locally(place, former, fate, project):
        return on_disk
    if "/" not in place.written and place.written.startswith("*."):
        return None
    if not fate.places:
        if _is_a_convention(place, project) or _is_made_to_a_pattern(place, former, project):
            return unchecked("placeholder", "Many files are named so, and it may mean any of them.")
        gone = Observation("gone", f"{former} was removed.", departure=fate.departure, last=fate.last)
        gone.is_a_guess = _fits_another(place, former, project) or _is_a_far_namesake(place, former)
        return gone
    if len(fate.places) > 1:
        message = f"It was split into {', '.join(fate.places)}."
        return Observation("moved", message, fate.places[0], fate.departure, reason="split", split_into=fate.places)
    now, name = fate.places[0], place.written.strip("/")
    if _moved_with_its_folder(place, now, project):
        return unchecked("moved_with_folder", f"It is {now}: the folder that it is drawn under has moved.")
    if place.is_folder and name == name_of(now.rstrip("/")) and place.within is None and not place.leads:
        return Observation("holds", "It is there.", paths=[now.rstrip("/")])
    if "*" in name_of(place.written) and not now.endswith("/"):
        now = f"{folder_of(now)}/".lstrip("/") or now
    if is_pattern(place.written) and now.endswith("/") and former.startswith(now) and now != f"{folder_of(former)}/":
        return Observation("gone", "Nothing matches it any longer.", departure=fate.departure)
    if place.is_module and (module := rewritten(place, former, now)):
        return Observation("renamed", f"It is {module} now.", module, fate.departure, paths=[now], replacement=module)
    seen = Observation("moved", f"It moved to {now}.", now, fate.departure, paths=[now])
    if place.mention.is_link_target and scope.note_folder and former == join(scope.note_folder[0], place.written):
        link = posixpath.relpath(f"/{now}", f"/{scope.note_folder[0]}") + "/" * place.written.endswith("/")
        link = "./" * (place.written.startswith("./") and not link.startswith("../")) + link
        seen.replacement = link if _is_the_same_thing(former, now, fate, project) and " " not in link else None
        return seen
    # From the folder that it was put in, the old path still leads there.
    seen.is_minor = "/" in name and now.rstrip("/").endswith(f"/{name}")
    seen.is_a_guess = seen.is_minor and _names_folder(scope, now.rstrip("/").removesuffix(f"/{name}"))
    if _is_the_same_thing(former, now, fate, project):
        seen.replacement = rewritten(place, former, now)
    return seen


def _is_the_same_thing(former: str, now: str, fate: Fate, project: Project) -> bool:
    """Not where it was merged into an older file, or put away."""
    is_merged = name_of(now) != name_of(former) and 0 < project.history.born(now) < fate.departure.change.time
    return not is_merged and not _PUT_AWAY.search(now.removeprefix(posixpath.commonpath([former, now])))


def _names_folder(scope: Scope, folder: str) -> bool:
    """A note that gives the new folder by itself has been kept up, and may mean its paths from there."""
    return "/" in folder and any(each in scope.document.written for each in (f"`{folder}`", f"`{folder}/`"))


def _fits_another(place: Place, former: str, project: Project) -> bool:
    """Whether the note gives only the end of a path, and that is as true of another today.

    Every program has a `main`, so that another has one says nothing.
    """
    written = place.written.strip("/")
    is_loose = place.within is None and written != former and stem_of(written) != "main"
    others = project.tree.paths.ending_in(written) if is_loose else ()
    return not all(map(is_peripheral, others))


def _is_a_far_namesake(place: Place, former: str) -> bool:
    """`data/` need not mean the one folder of that name that once lay deep in the code."""
    is_a_word = place.is_folder and place.within is None and place.written.strip("./").isalpha()
    return is_a_word and former.count("/") > _DEEP


def _moved_with_its_folder(place: Place, now: str, project: Project) -> bool:
    """The entry is still right below the folder that it is drawn under. That folder's own line is what is wrong."""
    fate = follow_path(project, place.within) if place.within and place.within not in project.tree else None
    return fate is not None and any(now.rstrip("/") == join(each, place.written) for each in fate.places)


def _is_made_to_a_pattern(place: Place, former: str, project: Project) -> bool:
    """`{task}/research/` is not about the one such folder that was once committed, unless that held code."""
    is_loose = (
        place.is_folder
        and place.within is None
        and place.written.strip("/") == name_of(former)
        and former.count("/") > 2
    )
    if not (is_loose or _VARIABLE.search(place.mention.text)):
        return False
    return not any(role_of(path) is Role.SOURCE for path in project.history.paths.under(former)[:20] or [former])


def _is_a_convention(place: Place, project: Project) -> bool:
    if "*" in name_of(place.written) and extension_of(place.written) in DOCUMENTS:
        return folder_of(place.written) in project.tree.paths.folders
    is_everyday = "/" not in place.written and stem_of(place.written).isalpha() and place.written.islower()
    if is_everyday and place.within is None and _OF_A_ROUTER.fullmatch(place.written):
        return True
    if "/" in place.written or place.within is not None or place.leads or place.mention.after.startswith(":"):
        return False
    folders = {name_of(folder_of(path)) for path in project.history.paths.named(place.written)}
    return len(folders) > 1 and (is_everyday or (len(folders) > 2 and _is_named_by_code(place.written, project)))


def rewritten(place: Place, former: str, now: str) -> str | None:
    """The new path in the style of the old: relative to the same folder where it still can be."""
    if now.endswith("/") and not place.is_folder and not place.is_module and extension_of(place.written):
        return None
    text, now = place.mention.text, now.rstrip("/")
    is_loose_folder = place.is_folder and (place.mention.block.kind == "tree" or "/" not in text.strip("/"))
    if is_pattern(place.written) or (is_loose_folder and former != text.strip("/")):
        return None
    written = place.written.replace(".", "/") if place.is_module else place.written.removeprefix("./").rstrip("/")
    if not former.endswith(written) and extension_of(former):
        former, now = posixpath.splitext(former)[0], posixpath.splitext(now)[0]
    base = former.removesuffix(written)
    if place.is_module:
        return now.removeprefix(base).replace("/", ".") if now.startswith(base) else None
    # A bare name may stand in a list of one folder's files, or for many files.
    if base == former or ((place.within is not None or "/" not in written) and not now.startswith(base)):
        return None
    inner = now.removeprefix(base)
    new = "./" * text.startswith("./") + inner + "/" * text.endswith(("/", "\\"))
    return new.replace("/", "\\") if "\\" in text else new


def _made_locally(place: Place, path: str, fate: Fate, project: Project) -> Observation | None:
    """A file that is generated, copied from a template or was committed by mistake lives on after git forgets it."""
    is_document = extension_of(path) in DOCUMENTS and not place.is_folder
    for ending in () if is_document else ("in", "example", "sample", "template", "dist"):
        if f"{path}.{ending}" in project.tree:
            return unchecked("generated", f"It is made from {path}.{ending}.")
    # What was a submodule is a file to history, and a folder on disk.
    may_be_on_disk = is_ignored(project, path + "/" * (place.is_folder or not extension_of(path)))
    is_converted = len(fate.places) == 1 and fate.places[0].rpartition(".")[0] == path.rpartition(".")[0] != ""
    is_followed = is_converted or (bool(fate.places) and "/" in place.written.strip("/"))
    may_be_on_disk = may_be_on_disk or (place.is_folder and ignores_within(project, path))
    if may_be_on_disk and not is_followed:
        return unchecked("ignored_by_git", "Git ignores it, so it may well exist on disk.")
    if role_of(path) in PROGRAM_ROLES or place.is_folder or place.within is not None:
        return None
    is_made = not is_followed and ("/" not in place.written or (role_of(path) is Role.INERT and not is_document))
    if is_made and _is_named_by_code(name_of(path), project, Role.SOURCE):
        return unchecked("generated", "The program names it, and may make it or look for it as it runs.")
    return None


def _is_named_by_code(name: str, project: Project, only: Role | None = None) -> bool:
    files = [
        file
        for file in project.files_with(name)
        if only is None or (role_of(file.path) is only and not is_peripheral(file.path))
    ]
    sightings = (sight(project, file, name) for file in files[:10])
    return any(found and found.use > Use.COMMENT for found in sightings)


def _never_seen(place: Place, scope: Scope) -> Observation | None:
    project, mention = scope.project, place.mention
    is_link = mention.is_link_target and bool(scope.note_folder)
    path = join(scope.note_folder[0] if is_link and place.written[0] == "." else place.within or "", place.written)
    if mention.style is Style.PROSE and "/" not in place.written and place.within is None and not is_link:
        return None
    if place.written.startswith(("/", "~")) or path.startswith("../") or place.written[1:2] == ":":
        return unchecked("outside_repository", "It is not a path in the repository.")
    if _PLACEHOLDER.search(name_of(path)) or _PLACEHOLDER_IN_PATH.search(path) or _is_part_of_a_name(place):
        return unchecked("placeholder", "It is a pattern or a placeholder.")
    if is_ignored(project, path + "/" * place.is_folder):
        return unchecked("ignored_by_git", "Git ignores it.")
    real, unreal = _neighbours(place, scope)
    is_in_company = real >= 3 and real >= 2 * unreal
    if not (scope.is_worth_asking(mention) or is_link or is_in_company):
        return not_here()
    is_specific = "/" in path or role_of(path) is Role.SOURCE
    if is_specific and (there := project.branch_with_path(path)):
        return on_branch(*there)
    namesakes = project.tree.paths.named(name_of(path.rstrip("/")))
    twins = [other for other in namesakes[:_COMPANY] if _is_a_slip(path, other)]
    namesakes = twins if len(twins) == 1 else namesakes
    is_telling = role_of(path) is Role.SOURCE and is_distinctive(stem_of(path).replace("-", "_"))
    is_misplaced = len(namesakes) == 1 and (is_telling or bool(twins))
    is_plainly_ours = is_link or (is_misplaced and path.split("/")[0] in project.history.paths.folders)
    if not is_plainly_ours and not _is_tied(place, path, scope, is_in_company):
        return not_here()
    if is_specific and (there := project.branch_with_path(path, everywhere=True)):
        return on_branch(*there)
    if not project.knows_all_paths:
        return too_little_history()
    elsewhere = f" There is {namesakes[0]}." if len(namesakes) == 1 else ""
    return Observation(
        "never_existed",
        f"No commit ever had {path}.{elsewhere}",
        is_in_company=is_in_company,
        # A drawing with that little of the project in it is as often a pattern or an aim.
        is_a_guess=mention.block.kind == "tree"
        and not is_misplaced
        and (unreal > max(real, 1) or _is_drawn_ahead(place, scope)),
        paths=namesakes if is_misplaced else (),
    )


def _is_drawn_ahead(place: Place, scope: Scope) -> bool:
    """Whether much of the drawing came to be only after it was drawn, as a plan's entries do."""
    if not scope.is_dated_exactly:
        return False
    entries = (each for line in place.mention.block.group[:_MAX_DRAWN] for each in scope.places.get(line, ())[:1])
    lags = [
        _arrival(each.located.paths[0], scope.project) - scope.written(each.mention) for each in entries if each.located
    ]
    return sum(lag > 0 for lag in lags) * 3 > len(lags)


def _is_a_slip(path: str, real: str) -> bool:
    """Whether a long path is a real one but for the spelling of one folder, or the lack of one."""
    ones, others = path.rstrip("/").split("/"), real.split("/")
    if len(ones) > 3 and any(ones == others[:at] + others[at + 1 :] for at in range(1, len(others))):
        return True
    differing = [(one, other) for one, other in zip(ones, others, strict=False) if one != other]
    return len(ones) == len(others) > 2 and len(differing) == 1 and name_likeness(*differing[0]) >= 0.8


def _is_part_of_a_name(place: Place) -> bool:
    """`_test.go` and `###_name.sql` give endings. Brackets are to be filled in, unless the project routes by them."""
    written, mention = place.written, place.mention
    files = place.project.history.paths.files
    if written.count("[") != written.count("]") or ("[" in written and not any("[" in file for file in files)):
        return True
    if written.startswith("_") and mention.block.text.endswith("#", 0, mention.start):
        return True
    ending = f"_{written.removeprefix('_')}"
    return (written[0] == "_" or written[0].isdigit()) and any(file.endswith(ending) for file in files)


def _neighbours(place: Place, scope: Scope) -> tuple[int, int]:
    """How many of the entries or items beside its own begin with a path that was ever there, and how many not."""
    block = place.mention.block
    if not place.leads or scope.places[block][0] is not place:
        return 0, 0
    at = bisect_left(block.group, block.start, key=lambda other: other.start)
    beside = [other for other in block.group[max(0, at - _COMPANY) : at + _COMPANY] if other is not block]
    firsts = [places[0] for other in beside if other.parent is block.parent and (places := scope.places.get(other))]
    real = sum(bool(first.located) for first in firsts)
    return real, len(firsts) - real


def _is_tied(place: Place, path: str, scope: Scope, is_in_company: bool) -> bool:
    """Whether the note leaves no doubt that it means this repository."""
    project, written = scope.project, place.written
    known = project.history.paths
    is_own_language = role_of(path) is Role.SOURCE and extension_of(path) in known.extensions
    folder = folder_of(path.rstrip("/"))
    is_drawn_below = bool(place.within) and place.within in known.folders
    is_among_code = (is_in_company or is_drawn_below) and any(
        role_of(file) is Role.SOURCE for file in known.under(folder)[:20]
    )
    if is_among_code and place.is_folder and not name_of(path.rstrip("/")).startswith("."):
        return True
    if _is_named_by_code(name_of(path), project):
        return False
    if place.within is not None:
        is_tool_state = place.is_folder and written.startswith(".")
        return not is_tool_state and (not place.within or place.within in known.folders)
    if place.mention.style is not Style.CODE and place.mention.block.kind == "code":
        return False
    is_titled = place.leads and place.mention.block.is_item and place.mention.style is not Style.PROSE
    is_everyday = "/" not in path and path.islower() and not is_distinctive(stem_of(path))
    is_titled = is_titled and bool(scope.package) and not is_everyday
    if is_pattern(written) or (is_own_language and (is_in_company or is_titled)):
        return is_own_language
    if "/" not in path or place.is_folder:
        return is_own_language and is_distinctive(stem_of(path)) and not _is_named_by_code(stem_of(path), project)
    if is_own_language or extension_of(path) in ("md", "mdx", "rst"):
        return folder_of(path) in known.folders or (is_own_language and path.split("/")[0] in known.folders)
    return False
