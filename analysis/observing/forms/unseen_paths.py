"""A path that no commit had: it is on another branch, never existed, or is not this project's."""

import re
from bisect import bisect_left

from analysis.observing.claim import Observation, not_here, on_branch, too_little_history, unchecked
from analysis.observing.following.words import name_likeness
from analysis.observing.resolving.locate import is_pattern, join
from analysis.observing.resolving.places import Place
from analysis.observing.resolving.scope import Scope
from analysis.reading.blocks import Style
from analysis.reading.names import is_distinctive
from analysis.repository.ignoring import is_ignored
from analysis.repository.project import Project
from analysis.repository.roles import Role, is_peripheral, role_of
from analysis.repository.sightings import Use, sight
from analysis.repository.tree import extension_of, folder_of, name_of, stem_of

_PLACEHOLDER = re.compile(
    r"[<{$%]|YYYY|NNN|\d~\d|\bpath/to\b|(?<![A-Za-z])(?:foo|bar|baz|x{2,}|xyz|my|your|some|example|sample|specific|name|new)(?![a-z])"
    r"|^Component(?:Name)?\.|^(?:test_)?(?:feature|module)(?:\.|Name)"
    r"|(?:Foo|Xxx|XXX|Example|(?<![a-z])(?:Bar|My|Your|Some|New))(?![a-z])|(?:^|[/_-])[A-Za-z]\.\w+$"
    r"|\][\w-]|[\w-]\[|^(?:\.{3}|…)"
)
_PLACEHOLDER_IN_PATH = re.compile(r"[<{$%*]|YYYY|(?:^|/)(?:path/|\[\w+\]$|\[(?:file|name|module|feature)\w*\])")
_COMPANY = 10
_MAX_DRAWN = 100


def first_born(path: str, project: Project) -> int:
    history = project.history
    return min(map(history.born, history.paths.under(path) or [path]))


def is_named_by_code(name: str, project: Project, only: Role | None = None) -> bool:
    files = [
        file
        for file in project.files_with(name)
        if only is None or (role_of(file.path) is only and not is_peripheral(file.path))
    ]
    sightings = (sight(project, file, name) for file in files[:10])
    return any(found and found.use > Use.COMMENT for found in sightings)


def never_there(place: Place, scope: Scope) -> Observation | None:
    project, mention = scope.project, place.mention
    is_link = mention.is_link_target and bool(scope.note_folder)
    path = join(scope.note_folder[0] if is_link and place.written[0] == "." else place.within or "", place.written)
    if mention.style is Style.PROSE and "/" not in place.written and place.within is None and not is_link:
        return None
    if place.written.startswith(("/", "~")) or path.startswith("../") or place.written[1:2] == ":":
        return unchecked("outside_repository", "It is not a path in the repository.")
    name = name_of(path).removesuffix(".example").removesuffix(".sample")
    if _PLACEHOLDER.search(name) or _PLACEHOLDER_IN_PATH.search(path) or _is_part_of_a_name(place):
        return unchecked("placeholder", "It is a pattern or a placeholder.")
    if is_ignored(project, path + "/" * place.is_folder):
        return unchecked("ignored_by_git", "Git ignores it.")
    if ".local." in name_of(path):
        return unchecked("not_in_repository", "Each user makes a file of that name, and none commits it.")
    if not is_link and (alike := _but_for_capitals(path, project)):
        return unchecked("other_owner", f"It may be {alike}.")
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


def _but_for_capitals(path: str, project: Project) -> str | None:
    folder, name = folder_of(path), name_of(path)
    spellings = (join(folder, each) for each in (name.lower(), name.capitalize(), name.upper()))
    return next(filter(None, map(project.tree.paths.exactly, spellings)), None)


def _is_drawn_ahead(place: Place, scope: Scope) -> bool:
    """Whether much of the drawing came to be only after it was drawn, as a plan's entries do."""
    if not scope.is_dated_exactly:
        return False
    entries = (each for line in place.mention.block.group[:_MAX_DRAWN] for each in scope.places.get(line, ())[:1])
    real = (each for each in entries if each.located)
    lags = [first_born(each.located.paths[0], scope.project) - scope.written(each.mention) for each in real]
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
    if is_named_by_code(name_of(path), project):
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
        return is_own_language and is_distinctive(stem_of(path)) and not is_named_by_code(stem_of(path), project)
    if is_own_language or extension_of(path) in ("md", "mdx", "rst"):
        return folder_of(path) in known.folders or (is_own_language and path.split("/")[0] in known.folders)
    return False
