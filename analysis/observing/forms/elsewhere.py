"""A name that the project has, but not where the note puts it, vouches for nothing."""

import re

from analysis.observing.claim import Observation, unchecked
from analysis.observing.following.periphery import is_at_the_edge, is_left_over
from analysis.observing.resolving.references import Reference, Tie
from analysis.observing.resolving.scope import Scope
from analysis.repository.project import Project
from analysis.repository.roles import Role, role_of
from analysis.repository.sightings import Sighting

_TESTING = re.compile(r"test|spec|mock|e2e|fixture|assert|expect|测试|テスト", re.IGNORECASE)


def only_elsewhere(reference: Reference, found: Sighting, scope: Scope) -> Observation | None:
    block, path = reference.mention.block, found.file.path
    if there := _named_place_without(reference, scope.project):
        is_firm = reference.home is not None and reference.home.tie is Tie.STATED and reference.is_distinctive
        if is_firm and found.definition and not found.definition.local and role_of(there) is Role.SOURCE:
            return Observation("moved", f"It is in {path}, not in {there}.", path, found=[found], scope=there)
        return unchecked("other_owner", f"It is in {path}, but was not found in {there}.")
    if reference.is_distinctive and (folder := _leading_folder_without(reference, scope)):
        return unchecked("other_owner", f"It is in {path}, but was not found in {folder}.")
    is_about_tests = _TESTING.search(f"{scope.path} {block.heading and block.heading.text} {block.text}")
    if not found.definition and (is_left_over(path) or (is_at_the_edge(path) and not is_about_tests)):
        return unchecked("other_owner", f"It occurs only outside the program itself, as in {path}.")
    return None


def _leading_folder_without(reference: Reference, scope: Scope) -> str | None:
    block, places = reference.mention.block, scope.places[reference.mention.block]
    if not block.is_item or len(places) != 1 or not (places[0].leads and places[0].is_folder):
        return None
    folders = tuple(f"{path}/" for path in places[0].located.today)
    is_inside = any(file.path.startswith(folders) for file in scope.project.files_with(reference.name))
    return folders[0] if folders and not is_inside else None


def _named_place_without(reference: Reference, project: Project) -> str | None:
    """The place that its own sentence, row or entry gives, if that neither has it nor could pass it on."""
    home = reference.home
    if (
        home is None
        or not (paths := home.place.located.today)
        or home.place.mention.block is not reference.mention.block
    ):
        return None
    is_listed = reference.mention.block.kind in ("row", "tree") or home.tie > Tie.LISTED
    if not is_listed or home.place.is_module or role_of(paths[0]) is Role.INERT:
        return None
    if any(f"{file.path}/".startswith(f"{path}/") for file in project.files_with(reference.name) for path in paths):
        return None
    facts = (project.files.facts(file) for path in paths[:3] if (file := project.file(path)))
    return None if any(each.name == "*" for found in facts if found for each in found.imports) else paths[0]
