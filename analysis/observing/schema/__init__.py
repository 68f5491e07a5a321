"""Claims that the database has a table or a column. One that lives on only in old migrations is not there."""

import re
from collections.abc import Iterator
from functools import partial

from analysis.kept import once_a_task
from analysis.observing.claim import Claim, Observation
from analysis.observing.resolving.scope import Scope
from analysis.observing.schema.replay import Exit, Schema, is_among_migrations, replay, steps_of
from analysis.reading.blocks import Block, Mention
from analysis.repository.history import Departure
from analysis.repository.project import Project
from analysis.repository.roles import is_peripheral
from analysis.repository.sightings import Use, sight
from analysis.repository.tree import extension_of

_NAME = re.compile(r"(?:public\.)?([A-Za-z_]\w{2,}(?:\.[A-Za-z_]\w*)?)(?:\(\))?")


def find(block: Block, scope: Scope) -> Iterator[Claim]:
    """Takes the names that left, which other forms would find defined by the migration that made them."""
    project = scope.project
    for span in block.code_spans if block.kind not in ("code", "tree") else ():
        found = _NAME.fullmatch(block.text, *span)
        if found and block.is_free(*span) and (left := _exit_of(project, found[1])):
            _expect_all(scope)
            if not _is_still_used(project, found[1]) and not _is_in_a_model(project, found[1]):
                block.take(*span)
                yield Claim("symbol", Mention.at(block, *found.span(1)), partial(_check, project, found[1], left))


@once_a_task
def _schemas(project: Project) -> list[Schema]:
    return replay(project)


def _exit_of(project: Project, name: str) -> Exit | None:
    schemas, key = _schemas(project), name.lower()
    left = next((schema.exits[key] for schema in schemas if key in schema.exits), None)
    return None if left is None or any(schema.has(key) for schema in schemas) else left


def _spellings(name: str) -> list[str]:
    """A mapper may make `unit_price` of `unitPrice` or `UnitPrice`."""
    camel = re.sub(r"_(\w)", lambda letter: letter[1].upper(), name)
    return list(dict.fromkeys([name, camel, camel[0].upper() + camel[1:]]))


def _expect_all(scope: Scope) -> None:
    """So that one pass over the files serves all of the note's names that left."""
    words = set(re.findall(r"`(?:public\.)?([\w.]+)", scope.document.written))
    exits = [word for word in words if any(word.lower() in schema.exits for schema in _schemas(scope.project))]
    scope.project.expect({each for word in exits for part in {word, *word.split(".")} for each in _spellings(part)})


def _is_still_used(project: Project, name: str) -> bool:
    """Then the note may mean something else by it, or the table is made by other means."""
    return any(
        (found := sight(project, file, spelling)) and found.use > Use.COMMENT
        for spelling in _spellings(name)
        for file in project.files_with(spelling)
        if not is_among_migrations(file.path) and not is_peripheral(file.path)
    )


def _is_in_a_model(project: Project, name: str) -> bool:
    """A mapper's field keeps its name when its column is given another."""
    table, dot, column = name.partition(".")
    if not dot:
        return False
    owners = {file for spelling in _spellings(table) for file in project.files_with(spelling)}
    for file in owners.intersection(file for each in _spellings(column) for file in project.files_with(each)):
        if is_among_migrations(file.path) or is_peripheral(file.path):
            continue
        model = rf"(?ms)^(?:export )?(?:model|class) (?:{'|'.join(_spellings(table))})\b[^\n]*\n(.*?)(?:^[^\s{{]|\Z)"
        body = re.search(model, project.files.text(file.blob))
        if body and re.search(rf"(?m)^\s+(?:{'|'.join(_spellings(column))})\b", body[1]):
            return True
    return False


def _check(project: Project, name: str, left: Exit) -> Observation:
    path, departure = left.migration.path, _departure(project, left)
    if (now := _heir_of(project, name, left)) is not None:
        return Observation(
            "renamed", f"It was renamed to {now}, by {path}.", now, departure, paths=[path], replacement=now
        )
    return Observation("gone", f"It was dropped by {path}.", departure=departure, paths=[path])


def _heir_of(project: Project, name: str, left: Exit) -> str | None:
    seen = set()
    while left.step.heir and left not in seen:
        seen.add(left)
        table, dot, column = name.partition(".")
        is_column = bool(left.step.column)
        name = left.step.heir if not dot else f"{table}.{left.step.heir}" if is_column else f"{left.step.heir}.{column}"
        if (later := _exit_of(project, name)) is None:
            return name
        left = later
    return None


def _departure(project: Project, left: Exit) -> Departure | None:
    """The commit that brought the step in."""
    path = left.migration.path
    is_sql = extension_of(path).endswith("sql")
    changes = reversed(project.history.changes_of(path))
    first = next((each for each in changes if left.step in steps_of(project.files, each.new, is_sql)), None)
    return Departure(first, first.landing) if first else None
