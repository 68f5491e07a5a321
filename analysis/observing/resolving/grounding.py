"""Ground a mention in the code as it was when the note first said it, whatever form the mention has."""

from collections.abc import Callable, Iterable
from itertools import islice, takewhile

from analysis.kept import stored
from analysis.observing.following.files import follow_path
from analysis.observing.resolving.scope import Scope
from analysis.reading.blocks import Mention
from analysis.reading.tokens import line_of_quote
from analysis.repository.files import File, Files
from analysis.repository.history import Departure, FileChange, last_departure
from analysis.repository.project import Project
from analysis.repository.roles import is_borrowed

# A note is often committed a little after the change that broke it.
_COMMITTED_LATE = 86_400
# The last edit of a note outside git need not have touched the line.
_EDITED_SINCE = 90 * 86_400
_MAX_CHANGES = 200


def earliest(mention: Mention, scope: Scope) -> int:
    """What had left by this time is not what its writer was looking at."""
    if scope.is_dated_exactly and scope.first_mention(mention):
        return scope.first_mentioned(mention) - _COMMITTED_LATE
    return scope.project.history.no_later_than_revision(scope.written(mention)) - _EDITED_SINCE


def standing_at(mention: Mention, scope: Scope) -> int:
    """What was still there after this time, its writer could have meant."""
    is_dated = scope.is_dated_exactly and scope.first_mention(mention)
    return scope.first_mentioned(mention) if is_dated else earliest(mention, scope)


def changes_since(project: Project, word: str, time: int) -> list[FileChange]:
    """Those of the project's own files that may have dropped a line with a word, newest first."""
    changes = project.changes_dropping(word, since=time)
    return [change for change in changes if not is_borrowed(change.path)][:_MAX_CHANGES]


def edits_since(project: Project, path: str, time: int) -> list[FileChange]:
    return list(islice(takewhile(lambda change: change.time >= time, project.history.changes_of(path)), _MAX_CHANGES))


def version_at(project: Project, path: str, time: int) -> str:
    """The blob that a path had, or else the first that it got. Empty where it had left."""
    changes = project.history.changes_of(path)
    return next((change.new for change in changes if change.time <= time), changes[-1].new if changes else "")


def today_of(project: Project, path: str) -> File | None:
    """The file, or the one that it became."""
    if path in project.tree:
        return project.file(path)
    fate = follow_path(project, path)
    return project.file(fate.places[0]) if fate and len(fate.places) == 1 else None


def left(changes: Iterable[FileChange], is_in: Callable[[str], object]) -> Departure | None:
    """The newest change that took something out of its file."""
    return last_departure(changes, lambda _, blob: bool(is_in(blob)))


@stored
def line_with(files: Files, quote: str, blob: str) -> int | None:
    return line_of_quote(quote, files.content(blob))
