"""Claims that an `@path` import loads a file. A host resolves it from the note's own folder only."""

from collections.abc import Iterator
from functools import partial

from analysis.observing.claim import Claim, Observation, unchecked
from analysis.observing.links.targets import check_target
from analysis.observing.resolving.locate import join, written_from
from analysis.observing.resolving.scope import Scope
from analysis.reading.blocks import Block, Mention
from analysis.repository.tree import folder_of, name_of
from stilltrue.imports import PROSE_EXTENSIONS, Import, imports_in, leaves_project, may_import


def find(block: Block, scope: Scope) -> Iterator[Claim]:
    if "@" not in block.source or block.kind in ("code", "tree") or not scope.path or not may_import(scope.path):
        return
    for written in imports_in(block.prose):
        if _is_a_file(written, scope.path, scope):
            block.take(written.start - 1, written.end)
            mention = Mention.at(block, written.start, written.end)
            yield Claim("link", mention, partial(_check, written, scope.path, mention, scope))


def _is_a_file(written: Import, note: str, scope: Scope) -> bool:
    """Most words after an `@` are people, packages and decorators. What points from the root is an ordinary path."""
    if written.path.startswith("/") or any(mark in written.path for mark in "<{$"):
        return False
    target, ever = written.target(note), scope.project.history.paths
    return written.path.endswith(PROSE_EXTENSIONS) or bool(ever.exactly(target) and target not in ever.folders)


def _check(written: Import, note: str, mention: Mention, scope: Scope) -> Observation | None:
    target, folder, today = written.target(note), folder_of(note), scope.project.tree.paths
    if leaves_project(target):
        return unchecked("outside_repository", "It is not a path in the repository.")
    if seen := check_target(target, folder, mention, scope):
        return seen
    from_root = today.exactly(join("", written.path))
    if from_root and from_root != note:
        message = f"An import starts from its own file's folder, so this looks for {target}, and loads nothing."
        right = written_from(folder, from_root, like=written.path)
        return Observation("never_existed", message, paths=[from_root], replacement=right)
    namesakes = today.named(name_of(target))
    elsewhere = f" There is {namesakes[0]}." if len(namesakes) == 1 else ""
    return Observation("never_existed", f"No commit ever had {target}, so the import loads nothing.{elsewhere}")
