"""Paths that source gives a name, so that routes can be read as if they were spelt out."""

import re
from collections import defaultdict
from collections.abc import Mapping

_LITERAL = r"""(?:[rf$]?(?:"[^"\s]{0,200}"|'[^'\s]{0,200}'|`[^`\s]{0,200}`))"""
_REFERENCE = r"(?:[A-Za-z_]\w*+(?:\.|::))*+([A-Za-z_]\w*+)"
_TERM = rf"(?:{_LITERAL}|[\w.:]++)"
_DEFINITION = re.compile(
    rf"""(?mx)
    (?:^[ \t]*+(?:[\w&']++\ )*?|(?<=[{{,]\ ))(?P<name>[A-Za-z_]\w*+)(?::\ [\w&'\ \[\]]{{1,20}}?|\ string)?
    (?:\ *+:?=|:)\ *+(?P<value>{_TERM}(?:\ \+\ {_TERM})*+)(?:\.freeze|\ as\ const)?(?=[;,]|\ ?\}}|[ \t\r]*+(?:$|//|\#))
    """
)
_USE = re.compile(
    rf"""(?:(?<=[(=,{{\s]){_REFERENCE}(?=\s*+[,)]|\ \+\ )|(?<==\{{){_REFERENCE}(?=\}})|(?<=\+\ ){_REFERENCE}(?!\())"""
    rf"""|(?:\$|(?<=["'`]))\{{{_REFERENCE}\}}|\$(\w++)(?=[/"])"""
)
_JOIN = re.compile(r"""["'] \+ f?["']""")
# These are arguments and keys of one route, which no other line refers to.
_NOT_NAMES = frozenset(("path", "url", "href", "to", "value", "route", "pathname", "link", "src", "redirect"))

Constants = Mapping[str, str]


def constants_in(text: str) -> dict[str, str]:
    """By name. One that the file gives to several paths is left out."""
    values: defaultdict[str, set[str]] = defaultdict(set)
    known: dict[str, str] = {}
    for line in text.split("\n"):
        for found in _DEFINITION.finditer(line) if "/" in line and len(line) < 300 else ():
            value = spelt_out(f"({found['value']})", known)[1:-1]
            if (path := re.fullmatch(r"""[rf$]?["'`](/[^"'`$]+)["'`]""", value)) and found["name"] not in _NOT_NAMES:
                known[found["name"]] = path[1]
                values[found["name"]].add(path[1])
    return {name: path for name, path in known.items() if len(values[name]) == 1}


def spelt_out(text: str, constants: Constants) -> str:
    """With each constant's path in its place, and every line where it was."""

    def put(found: re.Match[str]) -> str:
        path = constants.get(found[found.lastindex or 0])
        return found[0] if path is None else path if found[0][0] in "${" else f'"{path}"'

    lines = text.split("\n")
    for index, line in enumerate(lines):
        if any(name in line for name in constants) and (changed := _USE.sub(put, line)) != line:
            lines[index] = _JOIN.sub("", changed)
    return "\n".join(lines)
