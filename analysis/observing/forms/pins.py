"""Claims that a file which is no manifest, such as a CI workflow, pins a tool at a version."""

import re
from collections.abc import Iterator
from functools import partial

from analysis.manifests.versions import compare
from analysis.observing.claim import Claim, Observation
from analysis.observing.resolving.homing import subjects
from analysis.observing.resolving.scope import Scope
from analysis.reading.blocks import Block, Mention
from analysis.repository.files import File
from analysis.repository.history import last_departure
from analysis.repository.project import Project
from analysis.repository.roles import Role, role_of
from analysis.repository.sightings import Sighting, Use

_PIN = re.compile(r"\b(?P<tool>[a-z]*[A-Z][A-Za-z]{1,20}) v?(?P<version>\d{1,4}(?:\.\d{1,4}){0,2})\+?(?![\w%]|\.\d)")
_MAX_VERSIONS = 60


def find(block: Block, scope: Scope) -> Iterator[Claim]:
    for found in _PIN.finditer(block.prose):
        subject = next(subjects(block, scope), None)
        file = scope.project.file(subject.located.today[0]) if subject and len(subject.located.today) == 1 else None
        # In a program, "Phase 2" is far more common than a tool at a whole number.
        unlikely = (Role.INERT,) if "." in found["version"] else (Role.INERT, Role.SOURCE)
        if file and role_of(file.path) not in unlikely and block.is_free(*found.span()):
            check = partial(_check, found["tool"], found["version"], found[0], file, scope.project)
            yield Claim(
                "dependency", Mention.at(block, *found.span()), check, subject=found["tool"], stated=found["version"]
            )


def _pins(tool: str, blob: str, project: Project) -> Iterator[tuple[int, str]]:
    """Each line that gives the tool a version, with that version."""
    pattern = re.compile(rf"{tool}(?:[-_ @:]v?|[\w-]*version\w*\W+(?:\w+\W+)?)(\d+(?:\.\d+)*)".encode(), re.IGNORECASE)
    for number, line in enumerate(project.files.lines(blob), 1):
        if not line.startswith((b"#", b"//")) and (found := pattern.search(line, 0, 400)):
            yield number, found[1].decode()


def _check(tool: str, stated: str, text: str, file: File, project: Project) -> Observation | None:
    def agreeing(_: str, blob: str) -> bool:
        return any(compare(stated, version, "tool") == "agrees" for _, version in _pins(tool, blob, project))

    line, now = next(_pins(tool, file.blob, project), (0, ""))
    found = [Sighting(Use.TEXT, file, line)]
    if not now or agreeing(*file):
        return Observation("holds", f"It is pinned in {file.path}.", found=found) if now else None
    departure = last_departure(project.history.changes_of(file.path)[:_MAX_VERSIONS], agreeing)
    message, replacement = f"{file.path} pins {tool} {now}.", text.replace(f"{stated}", now)
    is_minor = compare(stated, now, "tool") == "patch"
    return departure and Observation(
        "changed", message, now, departure, found, replacement=replacement, is_minor=is_minor
    )
