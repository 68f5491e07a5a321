"""What one migration does to the names of a schema, in SQL or in a framework's own calls."""

import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from analysis.languages.sql import CREATE_TABLE, NAME, QUALIFIED_NAME, columns_in, read_script

_OBJECT = rb"(?:table|(?:materialized\s+)?view|type|function|procedure|index(?:\s+concurrently)?|trigger|sequence)"
_IF = rb"(?:if\s+(?:not\s+)?exists\s+)?"
_STATEMENT = (
    rb"(?i)\b(?:(?P<table>%s)|(?P<create>create\s+(?:or\s+replace\s+|unique\s+)?%s\s+%s)" % (CREATE_TABLE, _OBJECT, _IF)
    + rb"|(?P<drop>drop\s+%s\s+%s)|(?P<alter>alter\s+%s\s+%s(?:only\s+)?)" % (_OBJECT, _IF, _OBJECT, _IF)
    + rb"|(?P<rename>rename\s+table\s+))(?P<name>%s)" % QUALIFIED_NAME
)
_ACTION = (
    rb"(?i)(?:^|,)\s*(?:on\s+cluster\s+\S+\s+)?(?P<verb>add|drop|rename|change|to)\s+"
    rb"(?!(?:constraint|index|key|primary|foreign|unique|check|value|partition|default)\b)(?:column\s+)?"
    rb"%s(?P<first>%s)(?:\s+(?:to\s+)?(?P<second>%s))?" % (_IF, QUALIFIED_NAME, QUALIFIED_NAME)
)
_SECTION = (
    rb"(?im)(?:--\s*(?:\+goose|\+migrate|migrate:)\s*|(?:def|function|void|func|fn|async|const|exports\.) ?(?:self\.)?)"
    rb"(?:%b)(?:grade)?\b|^[ \t]*(?:--[ \t=/@!#-]*(?:%b)s?(?: migration)?[ \t\r=:-]*$|(?:%b)(?:: (?:async|func|\()|\())"
)
_DOWN = _SECTION % ((b"down|rollback|undo|revert",) * 3)
_UP = _SECTION % ((b"up",) * 3)
_CALL = rb"(?i)\b(?:(drop|remove|delete)|rename)_?(?:table|column|field|model|IfExists)+(?:\(([^()]*)| (:.*))"


class Step(Struct, frozen=True):
    """`column` is empty where the step is on a table, or on anything else that has a name of its own.

    A framework's call gives no `table`, since not all of them say which it is.
    """

    verb: Literal["create", "drop", "rename"]
    table: str
    column: str = ""
    heir: str = ""


def forward_part(content: bytes) -> bytes:
    """Without the part that undoes it."""
    if not (down := re.search(_DOWN, content)):
        return content
    up = re.compile(_UP).search(content, down.end())
    return content[: down.start()] + (content[up.start() :] if up else b"")


def steps_in(content: bytes, is_sql: bool) -> list[Step]:
    forward = forward_part(content)
    code = read_script(forward).code if is_sql else re.sub(rb"(?m)^\s*(?:#|//|--).*", b"", forward)
    statements = list(re.finditer(_STATEMENT, code))
    ends = [*(found.start() for found in statements[1:]), len(code)]
    steps = [step for found, end in zip(statements, ends, strict=False) for step in _of_statement(found, end)]
    return _without_undoing(steps if is_sql else steps + list(_of_calls(code)))


def _without_undoing(steps: list[Step]) -> list[Step]:
    """What takes back an earlier step of the same file is its way down, however that is marked."""
    done: set[Step] = set()
    for step in steps:
        if _undone_by(step) not in done:
            done.add(step)
    return [step for step in steps if step in done]


def _undone_by(step: Step) -> Step | None:
    if step.verb == "drop":
        return Step("create", step.table, step.column)
    if step.verb == "create":
        return None
    return (
        Step("rename", step.table, step.heir, step.column) if step.column else Step("rename", step.heir, "", step.table)
    )


def _bare(name: bytes) -> str:
    return name.rpartition(b".")[2].strip(b'"`[]').decode(errors="replace")


def _of_statement(found: re.Match[bytes], end: int) -> Iterator[Step]:
    name, rest = _bare(found["name"]), found.string[found.end() : end].partition(b";")[0]
    if found["drop"]:
        others = re.match(rb"(?:\s*,\s*%s)*" % QUALIFIED_NAME, rest)
        yield from (
            Step("drop", _bare(each.strip())) for each in (found["name"] + (others[0] if others else b"")).split(b",")
        )
    elif found["table"] or found["create"]:
        yield Step("create", name)
        for start, _ in columns_in(rest, rest.find(b"(") + 1, len(rest))[0] if found["table"] else ():
            if column := re.compile(NAME).match(rest, start):
                yield Step("create", name, _bare(column[0]))
    else:
        for action in re.finditer(_ACTION, rest):
            verb, first, second = action["verb"].lower(), _bare(action["first"]), _bare(action["second"] or b"")
            if verb == b"to" or (verb == b"rename" and first.lower() in ("to", "as")):
                yield Step("rename", name, heir=first if verb == b"to" else second)
            elif verb in (b"rename", b"change"):
                yield Step("rename", name, first, second)
            else:
                yield Step("create" if verb == b"add" else "drop", name, first)


def _of_calls(code: bytes) -> Iterator[Step]:
    """Rails, Alembic and Sequelize put a column's table first; Django and Entity Framework name their arguments."""
    for found in re.finditer(_CALL, code):
        arguments = found[2] or found[3] or b""
        values = re.findall(rb"""(?:(\w+)(?:=|: ))?[:"'](\w+)""", arguments)
        names = [value.decode() for key, value in values if key not in (b"table", b"schema", b"model_name")]
        count = 1 if found[1] else 2
        is_on_column = bool(re.match(rb"(?i)\w*?(?:column|field)", found[0])) and b"[" not in arguments
        names = names[1:] if is_on_column and len(names) > count else names
        if len(names) >= count:
            yield Step("drop", "", names[0]) if found[1] else Step("rename", "", names[0], names[1])
