"""Find the file that a piece of fenced code was taken from. Without one, it is a sample that someone made up."""

from collections import Counter
from itertools import islice

from analysis.kept import once_a_task
from analysis.observing.resolving.grounding import changes_since, earliest, line_with, version_at
from analysis.observing.resolving.scope import Scope
from analysis.reading.blocks import Block, Mention
from analysis.reading.tokens import words_of
from analysis.repository.files import File
from analysis.repository.project import Project
from analysis.repository.roles import Role, is_borrowed, role_of

NOT_CODE = frozenset(
    [
        "bash",
        "sh",
        "shell",
        "zsh",
        "console",
        "powershell",
        "ps1",
        "cmd",
        "text",
        "txt",
        "mermaid",
        "markdown",
        "md",
        "diff",
        "log",
        "http",
    ]
)
_MAX_LINES = 40
_MAX_WORDS = 12
_MAX_CANDIDATES = 3
_COMMON = 60


def code_of(line: Block) -> str:
    return line.source[slice(*line.code_spans[0])]


def origin_of(line: Block, scope: Scope) -> File | None:
    """The version that had most of the fence's lines when they were written."""
    if line.kind != "code" or line.language in NOT_CODE:
        return None
    return _origin_of_fence(scope.project, line.group[0], scope)


@once_a_task
def _origin_of_fence(_: Project, first: Block, scope: Scope) -> File | None:
    return _best_fit(first.group, scope)


def is_a_copy(line: Block, origin: File, scope: Scope) -> bool:
    """Whether the fence was meant as that file's text: nothing in it is made up, or the note names the file."""
    lines = [code for other in line.group[:_MAX_LINES] if words_of(code := code_of(other))]
    if any("..." in other.source for other in line.group[:_MAX_LINES]) and role_of(origin.path) is not Role.SOURCE:
        return False
    titles = (*islice(line.context(), 2), line.group[0])
    is_named = any(origin.path in place.located.paths for title in titles for place in scope.places.get(title, ()))
    return is_named or (len(lines) > 2 and all(line_with(scope.project.files, code, origin.blob) for code in lines))


def _best_fit(group: list[Block], scope: Scope) -> File | None:
    lines = [line for line in group[:_MAX_LINES] if words_of(code_of(line))]
    if len(lines) < 2:
        return None
    project, longest = scope.project, max(lines, key=lambda line: len(code_of(line)))
    mention = Mention.at(longest, *longest.code_spans[0])
    words = sorted({words_of(code_of(line))[0] for line in lines}, key=lambda word: (-len(word), word))[:_MAX_WORDS]
    votes: Counter[str] = Counter()
    for word in words:
        paths = {file.path for file in project.files_with(word)}
        if len(paths) <= _COMMON:
            votes.update(paths | {change.path for change in changes_since(project, word, earliest(mention, scope))})
    likely = sorted((path for path in votes if not is_borrowed(path)), key=lambda path: (-votes[path], path))
    written = scope.first_mentioned(mention)
    # The note may have been committed together with the change that it does not describe yet.
    versions = dict.fromkeys(
        File(path, blob)
        for path in likely[:_MAX_CANDIDATES]
        for time in (written, written - 1)
        if (blob := version_at(project, path, time) or project.tree.blobs.get(path, ""))
    )
    fits = {file: sum(bool(line_with(project.files, code_of(line), file.blob)) for line in lines) for file in versions}
    best = max(fits, key=fits.__getitem__, default=None)
    return best if best and fits[best] >= 2 and fits[best] * 5 >= len(lines) * 3 else None
