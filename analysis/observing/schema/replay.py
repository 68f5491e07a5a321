"""The schema after the last migration, and the names that left it on the way."""

import re
from collections import defaultdict
from functools import lru_cache

from msgspec import Struct

from analysis.kept import stored
from analysis.observing.schema.steps import Step, forward_part, steps_in
from analysis.repository.files import File, Files
from analysis.repository.project import Project
from analysis.repository.roles import Role, is_peripheral, role_of
from analysis.repository.tree import extension_of, folder_of, sort_of_path
from analysis.repository.words import holds_word

_MAX_MIGRATIONS = 3000
_IN_MIGRATIONS = re.compile(r"(?i)(?:^|/)(?:[\w-]*migrations?|migrate|drizzle|alembic|flyway)/")
_TODAYS_SCHEMA = re.compile(r"(?:^|/)drizzle/(?:schemas?/\D|schema\.[jt]s$)")
_NUMBERED = re.compile(r"(?i)(?:^|/)[vm]?\d+(?:[_.-]|$)")
_NOT_FORWARD = re.compile(
    r"(?i)(?:^|[/._-])(?:down|rollback|undo|revert)s?[./]|[/_-]rollback[_-]|/U\d+__|\.Designer\.cs$|Snapshot\.cs$"
)


class Exit(Struct, frozen=True):
    """The step by which a name left."""

    migration: File
    step: Step


class Schema(Struct):
    """By names in lower case. `exits` has tables, columns and `table.column`."""

    tables: dict[str, set[str]] = {}
    exits: dict[str, Exit] = {}

    def has(self, name: str) -> bool:
        table, dot, column = name.partition(".")
        if dot:
            return column in self.tables.get(table, ())
        return name in self.tables or any(name in columns for columns in self.tables.values())

    def apply(self, migration: File, step: Step) -> None:
        table, column, heir, left = step.table.lower(), step.column.lower(), step.heir.lower(), Exit(migration, step)
        if step.verb == "create":
            self.tables.setdefault(table, set()).update([column] if column else ())
        elif not table:
            self.exits[column] = left
        elif column:
            columns = self.tables.setdefault(table, set())
            columns.discard(column)
            columns.update([heir] if heir else ())
            self.exits[column] = self.exits[f"{table}.{column}"] = left
        else:
            columns = self.tables.pop(table, set())
            self.exits |= dict.fromkeys([table, *(f"{table}.{each}" for each in columns)], left)
            if heir:
                self.tables[heir] = columns
            else:
                self.exits |= dict.fromkeys(columns, left)


def is_among_migrations(path: str) -> bool:
    """Drizzle's folder may hold today's schema as well."""
    return _is_for_migrations(folder_of(path)) and not _TODAYS_SCHEMA.search(path)


@lru_cache(maxsize=1 << 12)
def _is_for_migrations(folder: str) -> bool:
    return bool(_IN_MIGRATIONS.search(f"{folder}/"))


@stored
def steps_of(files: Files, blob: str, is_sql: bool) -> list[Step]:
    return steps_in(files.content(blob), is_sql)


@sort_of_path
def _is_forward(path: str) -> bool:
    return is_among_migrations(path) and not _NOT_FORWARD.search(path) and not is_peripheral(path)


def replay(project: Project) -> list[Schema]:
    """One for each folder of migrations, since a project may have several databases."""
    runs: dict[str, list[File]] = defaultdict(list)
    for path in project.tree.paths.of_sort(_is_forward):
        if role_of(path) is Role.SOURCE and (file := project.file(path)):
            number = _NUMBERED.search(path)
            runs[path[: number.start()] if number else folder_of(path)].append(file)
    if sum(map(len, runs.values())) > _MAX_MIGRATIONS:
        return []
    project.files.load({file.blob for files in runs.values() for file in files})
    return [_replayed(project, _in_order(project, files)) for files in runs.values()]


def _in_order(project: Project, files: list[File]) -> list[File]:
    """By their numbers. Alembic names them by a hash, and then by when each was committed."""
    numbered = [file for file in files if _NUMBERED.search(file.path)]
    if len(numbered) * 2 > len(files):
        return sorted(numbered, key=lambda file: re.sub(r"\d+", lambda digits: digits[0].zfill(20), file.path))
    return sorted(files, key=lambda file: (project.history.born(file.path), file.path))


def _replayed(project: Project, migrations: list[File]) -> Schema:
    schema = Schema()
    for file in migrations:
        is_sql = extension_of(file.path).endswith("sql")
        steps = steps_of(project.files, file.blob, is_sql)
        for step in steps:
            schema.apply(file, step)
        if not is_sql and schema.exits:
            # What a framework's calls create is not read, so any other mention may bring a name back.
            forward = forward_part(project.files.content(file.blob)).lower()
            for name, left in list(schema.exits.items()):
                word = name.rpartition(".")[2].encode()
                is_remade = left.migration != file or (forward.count(word) > 1 and re.search(rb"create|add", forward))
                if is_remade and holds_word(word, forward):
                    del schema.exits[name]
    return schema
