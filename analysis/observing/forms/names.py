"""Whether a bare name holds anywhere in the project."""

from collections.abc import Sequence
from functools import partial
from itertools import islice

from msgspec.structs import replace

from analysis.facts import Definition, Import
from analysis.languages.registry import language_of
from analysis.observing.claim import Observation, unchecked
from analysis.observing.following.lost import Lost, find_lost
from analysis.observing.following.periphery import is_at_the_edge
from analysis.observing.following.words import differ_slightly
from analysis.observing.forms.company import files_of_company
from analysis.observing.forms.elsewhere import only_elsewhere
from analysis.observing.forms.homes import check_at_home, lost_with_section
from analysis.observing.forms.paths import check_place
from analysis.observing.forms.presence import (
    best_sighting,
    holds,
    is_in_use,
    is_only_renamed,
    is_own,
    is_visible,
    sources_among,
    what_became_of,
)
from analysis.observing.forms.surroundings import left_its_surroundings
from analysis.observing.forms.unseen import never_seen
from analysis.observing.forms.uses import is_of_a_shell, once_used
from analysis.observing.resolving.grounding import changes_since, earliest
from analysis.observing.resolving.locate import Located, locate_module
from analysis.observing.resolving.places import Place
from analysis.observing.resolving.references import Reference
from analysis.observing.resolving.scope import Scope
from analysis.reading.blocks import Style
from analysis.repository.files import File
from analysis.repository.project import Project
from analysis.repository.roles import Role, is_a_schema, is_peripheral, is_test, is_tool_setting, role_of
from analysis.repository.sightings import Sighting, Use, definitions_in, find_definitions
from analysis.repository.tree import extension_of

_NAMED_AFTER_PRODUCTS = ("constant", "variant", "key", "field")
_ABSENT = ("gone", "never_existed")
_CAPITALISING = ("go", "cs")
_MANY_FILES = 4
_MAJOR_KINDS = ("class", "interface", "enum", "type", "function", "method", "macro", "constant", "module")


def check_name(reference: Reference, scope: Scope) -> Observation | None:
    project = scope.project
    if seen := check_at_home(reference, scope) or lost_with_section(reference, scope):
        return seen
    found = best_sighting(project, reference.name)
    if found and (seen := left_its_surroundings(reference, scope)):
        return seen
    if (found is None or found.use < Use.CODE or is_peripheral(found.file.path)) and (
        field := _as_setting(reference, project)
    ):
        return holds(field, project)
    if found is None:
        seen = _left(reference, None, scope) or never_seen(reference, scope)
        if seen and seen.verdict in _ABSENT:
            return _as_exported(reference, project) or seen
        return seen
    if found.use < Use.CODE and (seen := _as_lost_folder(reference, scope)):
        return seen
    if seen := _left_with_its_file(reference, found, scope):
        return seen
    if _is_coincidence(reference, found, scope) or _is_missing_from_company(reference, scope):
        return unchecked("other_owner", "Something of that name exists, but it may not be the one that the note means.")
    is_firm = reference.is_word or (found.definition is not None and is_own(found.file, found.definition))
    if not (is_firm or _is_a_helper_of_its_tests(found, scope)) and (seen := _left(reference, found, scope)):
        return seen
    return only_elsewhere(reference, found, scope) or holds(found, project)


def _is_a_helper_of_its_tests(found: Sighting, scope: Scope) -> bool:
    """For a note that lies among the tests, what they define is no mere double."""
    return found.definition is not None and is_test(scope.package) and found.file.path.startswith(scope.package)


def other_spellings(reference: Reference, project: Project) -> list[str]:
    """Those that `check_name` may search for. Each that is not announced costs a pass over all the files."""
    prefix = f"{reference.name.partition('_')[0]}_" if reference.as_field else ""
    return list(filter(None, (reference.as_field, prefix, _exported_spelling(reference, project))))


def _exported_spelling(reference: Reference, project: Project) -> str:
    """Go and C# give a public member a capital, which notes often leave out."""
    name = reference.name
    if name[0].islower() and reference.is_distinctive and project.tree.paths.extensions.intersection(_CAPITALISING):
        return name[0].upper() + name[1:]
    return ""


def _as_exported(reference: Reference, project: Project) -> Observation | None:
    name = _exported_spelling(reference, project)
    files = [file for file in project.files_with(name) if extension_of(file.path) in _CAPITALISING] if name else []
    found = next(find_definitions(project, name, files, is_own), None)
    return unchecked("other_owner", f"It may be {name}, in {found.file.path}.") if found else None


def _as_setting(reference: Reference, project: Project) -> Sighting | None:
    """Libraries for settings fill a field from the variable of the environment that has its name in capitals."""
    name = reference.as_field
    return next(find_definitions(project, name, project.files_with(name), _is_setting), None) if name else None


def _is_setting(file: File, definition: Definition) -> bool:
    return is_own(file, definition) and definition.kind == "field" and "Settings" in "".join(definition.container)


def _as_lost_folder(reference: Reference, scope: Scope) -> Observation | None:
    """A word in a string, such as a pattern of files to leave out, does not vouch for a folder of that name."""
    project, name = scope.project, reference.name
    if reference.style is not Style.CODE or reference.arguments is not None or project.tree.paths.named(name):
        return None
    is_bracketed = reference.mention.block.text.endswith("[", 0, reference.mention.start)
    if name not in project.history.paths.folders or reference.mention.before.strip() or is_bracketed:
        return None
    if any(package.name == name for _, package in scope.declarations.own):
        return None  # a package keeps its name when its folder gets another
    return check_place(Place(project, reference.mention, name, Located(formerly=name)), scope)


def _left(reference: Reference, remnant: Sighting | None, scope: Scope) -> Observation | None:
    """`remnant` is what is there today: a test's fixture or a word in a message, while the thing itself may be gone."""
    project, name = scope.project, reference.name
    if _is_a_product(reference, project):
        return None
    is_still_used = is_in_use(remnant)
    changes = (
        changes_since(project, name, earliest(reference.mention, scope))
        if is_still_used
        else project.changes_undefining(name)
    )
    lost = find_lost(project, name, changes, partial(_could_be_meant, reference, remnant))
    if lost and remnant is None and name.isupper():
        # A variable of the environment may be set in a script that was deleted long before its last reader.
        used = once_used(reference, project)
        last = used.departure if used else None
        if last and last.change.age < lost.departure.change.age and last.since != lost.departure.since:
            return used
    if lost and remnant and is_still_used and not _is_a_namesake(remnant, lost):
        return None
    if lost and (
        remnant is None or remnant.use < Use.CODE or lost.departure.change.time > earliest(reference.mention, scope)
    ):
        return wherever_it_went(lost, reference, project)
    if remnant and (remnant.use >= Use.CODE or not is_at_the_edge(remnant.file.path)):
        return None
    return _as_file(reference, scope) or once_used(reference, project)


def _is_a_product(reference: Reference, project: Project) -> bool:
    """An unmarked word that the code still speaks of in many places outlives any class that was named after it."""
    name, block = reference.name, reference.mention.block
    is_unmarked = reference.style < Style.SNIPPET or (block.kind == "code" and not block.language)
    if not (is_unmarked and reference.arguments is None and name.isalpha() and name[0].isupper()) or name.isupper():
        return False
    return len(list(islice(sources_among(project.files_with(name)), _MANY_FILES))) == _MANY_FILES


def _is_a_namesake(remnant: Sighting, lost: Lost) -> bool:
    """A use in the same language is of the thing itself, which a library or a generator supplies now."""
    is_unparsed = role_of(remnant.file.path) is Role.UNSUPPORTED or is_a_schema(remnant.file.path)
    if lost.definition.kind not in _MAJOR_KINDS or lost.definition.name.isupper() or is_unparsed:
        return False
    is_local = remnant.definition is not None and remnant.definition.local
    is_other_language = extension_of(remnant.file.path)[:2] != extension_of(lost.file.path)[:2]
    return remnant.use < Use.CODE or (is_local and lost.definition.kind != "constant") or is_other_language


def _could_be_meant(reference: Reference, remnant: Sighting | None, file: File, definition: Definition) -> bool:
    is_major = is_own(file, definition) and definition.kind in _MAJOR_KINDS
    if is_of_a_shell(reference.mention) and language_of(file.path) != "shell":
        return False
    if reference.is_word:
        return is_major and reference.name[0].isupper()
    if reference.style < Style.SNIPPET and reference.name[0].isupper() and "_" not in reference.name:
        # In prose, SQLite and WebSockets are products, whatever constant or member was named after them.
        return (
            is_major or (is_visible(file, definition) and not remnant)
        ) and definition.kind not in _NAMED_AFTER_PRODUCTS
    if reference.is_in_sample:
        return is_major or (reference.name.lower().startswith("test") and len(reference.name) > 15)
    return is_own(file, definition) if remnant else is_visible(file, definition)


def _as_file(reference: Reference, scope: Scope) -> Observation | None:
    """A module or a class is often called by its file's name."""
    if not reference.is_distinctive or reference.arguments is not None:
        return None
    located = locate_module(scope.project, reference.name)
    if located.formerly and (reference.style is Style.SNIPPET or scope.project.files_with(reference.name)):
        return None
    seen = check_place(Place(scope.project, reference.mention, reference.name, located), scope) if located else None
    return replace(seen, replacement=None) if seen and (located.today or seen.verdict == "gone") else None


def _left_with_its_file(reference: Reference, found: Sighting, scope: Scope) -> Observation | None:
    """A mere use elsewhere does not vouch for a name whose own file was deleted."""
    project, name, fate = scope.project, reference.name, reference.home.place.fate if reference.home else None
    if (
        found.definition
        or name.isupper()
        or not fate
        or not fate.last
        or not project.files.holds_word(name, fate.last.blob)
    ):
        return None
    if definitions_in(project, fate.last, name) and not any(
        each.name == name for each in _imports_of(found.file, project)
    ):
        message = f"It was removed with {fate.last.path}."
        return Observation("gone", message, departure=fate.departure, is_minor=True, scope=fate.last.path)
    return unchecked("other_owner", f"It was in {fate.last.path}, and may not be the one in {found.file.path}.")


def _imports_of(file: File, project: Project) -> Sequence[Import]:
    facts = project.files.facts(file)
    return facts.imports if facts else ()


def _is_coincidence(reference: Reference, found: Sighting, scope: Scope) -> bool:
    """A mere use does not vouch for an everyday word, nor does any one of a project's many fields."""
    if found.definition:
        is_one_of_many = reference.is_word and found.definition.kind in ("field", "key", "variable")
        return is_one_of_many and not _is_among_its_kind(reference, scope)
    if reference.is_word and role_of(found.file.path) is Role.UNSUPPORTED:
        return True
    return (
        reference.is_word
        and reference.name.islower()
        and (found.use is not Use.STRING or is_tool_setting(found.file.path))
    )


def _is_among_its_kind(reference: Reference, scope: Scope) -> bool:
    """Whether some file has it together with a telling name or a file that stands near it."""
    project, block = scope.project, reference.mention.block
    near = (block, *islice(block.context(), 2))
    names = [other.name for each in near for other in scope.references.get(each, ()) if other.is_distinctive]
    paths = {path for each in near for place in scope.places.get(each, ()) for path in place.located.today}
    paths.update(file.path for name in names[:_MANY_FILES] for file in project.files_with(name))
    return any(file.path in paths for file in project.files_with(reference.name))


def _is_missing_from_company(reference: Reference, scope: Scope) -> bool:
    """Any project has a `run()` somewhere, which says nothing for the one in a list of one file's functions."""
    if reference.arguments != "" or reference.is_distinctive:
        return False
    files = files_of_company(reference, scope)
    shared = [file for file, count in files.items() if count > 2]
    return bool(shared) and not best_sighting(scope.project, reference.name, files)


def wherever_it_went(lost: Lost, reference: Reference, project: Project) -> Observation:
    """For a name that the note puts nowhere in particular, so that a move leaves it true."""
    seen = what_became_of(lost, project)
    if seen.verdict == "moved":
        return holds(seen.found[0], project)
    heir = seen.found[0].definition if seen.found else None
    # A variable, or a field of another type, may have taken over its users without being the same thing.
    old = lost.definition
    is_sure = heir is not None and (
        heir.kind in _MAJOR_KINDS or (heir.container == old.container and differ_slightly(old.name, heir.name))
    )
    has_the_rest = old.name == reference.name or any(
        project.files.holds_word(reference.name, found.file.blob) for found in seen.found
    )
    if seen.verdict == "renamed" and seen.now and is_sure and has_the_rest and is_only_renamed(lost, seen, project):
        return replace(seen, replacement=reference.with_name(lost.definition.name, seen.now))
    return seen
