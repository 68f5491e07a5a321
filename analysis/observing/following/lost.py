"""Find the commit that took a definition away."""

from collections.abc import Callable, Iterable
from itertools import islice

from msgspec import Struct

from analysis.facts import Definition
from analysis.kept import stored
from analysis.repository.files import File, Files
from analysis.repository.history import Departure, FileChange, last_departure
from analysis.repository.project import Project
from analysis.repository.roles import Role, role_of
from analysis.repository.sightings import could_undefine, definitions_in

# A name that is in more changes than this is an everyday word, and its oldest ones say nothing about today's note.
_MAX_CHANGES = 600
_MAX_SUSPECTS = 30


class Lost(Struct, frozen=True):
    """A definition as it last stood, and the change that took it away."""

    departure: Departure
    file: File
    definition: Definition


@stored
def _alters_a_declaration(files: Files, name: str, path: str, old: str, new: str) -> bool:
    before = files.declarations(name, old, True, path)
    return bool(before and before - files.declarations(name, new, True, path))


def find_lost(
    project: Project,
    name: str,
    changes: Iterable[FileChange],
    accept: Callable[[File, Definition], bool],
    *,
    in_detail: bool = False,
) -> Lost | None:
    """The newest of `changes` that took away an accepted definition of `name`.

    `in_detail` is for values and parameters. They may change below the definition's first line, or be keys of a
    configuration file, so more versions have to be parsed.
    """
    files = project.files
    roles = (Role.SOURCE, Role.CONFIG) if in_detail else (Role.SOURCE,)

    def accepted(path: str, blob: str) -> list[Definition]:
        file = File(path, blob)
        if files.odds_of_defining(name, blob, path) is None:
            return []
        return [definition for definition in definitions_in(project, file, name) if accept(file, definition)]

    def may_have_lost(change: FileChange) -> bool:
        if role_of(change.path) not in roles:
            return False
        if in_detail:
            return _alters_a_declaration(files, name, change.path, change.old, change.new)
        return project.may_undefine(name, change)

    suspects: Iterable[FileChange] = islice(filter(may_have_lost, islice(changes, _MAX_CHANGES)), _MAX_SUSPECTS)
    if not in_detail:
        suspects = (each for each in suspects if could_undefine(project, name, each.path, each.old, each.new))
    departure = last_departure(suspects, lambda path, blob: bool(accepted(path, blob)))
    if departure is None:
        return None
    file = File(departure.change.path, departure.change.old)
    return Lost(departure, file, accepted(*file)[0])
