"""Claims that the script of a hook exists. Nothing else in a host's settings is a claim."""

import re
from collections.abc import Iterator
from functools import partial

from analysis.notes.hooks import scripts_in
from analysis.observing.claim import Claim, Observation, unchecked
from analysis.observing.links.targets import check_target
from analysis.observing.resolving.locate import join
from analysis.observing.resolving.scope import Scope
from analysis.reading.blocks import Block, Mention
from analysis.repository.roles import is_borrowed
from analysis.repository.tree import folder_of

_RUNS_ELSEWHERE = re.compile(r'"(?:cwd|working_directory)"\s*:\s*"(?!\.?/?")')


def find(block: Block, scope: Scope) -> Iterator[Claim]:
    block.take(0, len(block.source))
    for script in scripts_in(block.source):
        mention, written = Mention.at(block, script.start, script.end), block.source[script.start : script.end]
        optional = script.optional or bool(_RUNS_ELSEWHERE.search(scope.document.written))
        yield Claim("path", mention, partial(_check, written, optional, mention, scope))


def host_base(path: str) -> str:
    """The folder that holds the host's own, such as `.claude`: where the host is started."""
    names = path.split("/")[:-1]
    hidden = [depth for depth, name in enumerate(names) if name.startswith(".")]
    return "/".join(names[: hidden[-1]]) if hidden else folder_of(path)


def _check(written: str, optional: bool, mention: Mention, scope: Scope) -> Observation | None:
    base = host_base(scope.path or "")
    for each in (base, ""):
        if seen := check_target(join(each, written), each, mention, scope):
            if scope.path not in scope.project.tree.blobs and (scope.path or "").endswith(".local.json"):
                # Only its scripts were read, and a patch would show the lines around them.
                seen.replacement = None
            return seen
    path = join(base, written)
    if optional or is_borrowed(path) or path.split("/")[0] not in scope.project.history.paths.folders:
        return unchecked("not_in_repository", "No commit had it. It may be installed or built on each machine.")
    return Observation("never_existed", f"No commit ever had {path}, so the hook cannot run.")
