"""Compares a version as a note states it with a requirement as a manifest declares it."""

import re
from typing import Literal, NamedTuple

Agreement = Literal["agrees", "patch", "differs", "unknown"]
Numbers = tuple[int, ...]

_CLAUSE = re.compile(
    r"(?<![\w.])(?P<operator>[<>=!~^≥]*+) *+[vV]?(?P<text>(?P<numbers>\d{1,18}+(?:\.\d{1,18}+)*+)"
    r"(?P<wildcard>(?:\.[xX*+](?!\w))*+)(?P<tag>[-.]?[A-Za-z][\w.-]*+|-\d[\w.-]*+)?+)(?P<plus>\+(?!\w))?"
)
_NOT_A_RELEASE = re.compile(r"[/#]|^(?:file|link|catalog|git):|^[0-9a-f]{7,40}$(?<![0-9]{7})|^[0-9a-f]{40}$")
_PRERELEASE = re.compile(r"[-.]?(?:alpha|beta|rc|pre|preview|canary|next|dev|[abm](?=\d))", re.IGNORECASE)
_FLOORS = (">=", ">", "≥")


class _Clause(NamedTuple):
    """`operator` is `+` for a version that a plus sign follows."""

    operator: str
    numbers: Numbers
    text: str
    prerelease: str


def bare_version(declared: str) -> str | None:
    """The version that a requirement starts from: `==0.28.1` gives `0.28.1`, and `>=2,<3` gives `2`."""
    lowest = next(filter(None, map(_lowest, _alternatives(declared))), None)
    return lowest.text if lowest else None


def compare(stated: str, declared: str, ecosystem: str) -> Agreement:
    """`patch` is a difference past the second number. `unknown` is for what names no release, such as `latest`."""
    observations = {
        _compare(claim, clauses, ecosystem)
        for claim in filter(None, map(_lowest, _alternatives(stated)))
        for clauses in _alternatives(declared)
    }
    ranked: tuple[Agreement, ...] = ("agrees", "patch", "differs")
    return next((seen for seen in ranked if seen in observations), "unknown")


def is_older(locked: str, declared: str) -> bool:
    """Whether a lock file has fallen behind the manifest, and so says nothing of what is installed."""
    have, need = (
        min(filter(None, map(_lowest, _alternatives(each))), key=lambda clause: clause.numbers, default=None)
        for each in (locked, declared)
    )
    return bool(have and need and _padded(have.numbers, len(need.numbers)) < need.numbers)


def _alternatives(requirement: str) -> list[list[_Clause]]:
    requirement = re.sub(r"^npm:.+@", "", requirement.strip()[:200])
    if _NOT_A_RELEASE.search(requirement):
        return []
    # Maven's and NuGet's `[1.2,2.0)`, and npm's `1.2 - 2.0`.
    requirement = re.sub(r"^[\[(] *([^,]*), *([^\])]*)\)$", r">=\1 <\2", requirement)
    requirement = re.sub(r"^[\[(] *([^,]*), *([^\])]*)\]$|^(\S+) - (\S+)$", r">=\1\3 <=\2\4", requirement)
    return [[_clause(match) for match in _CLAUSE.finditer(part)] for part in requirement.split("|")]


def _clause(match: re.Match[str]) -> _Clause:
    numbers = tuple(map(int, match["numbers"].split(".")))
    tag = match["tag"] or ""
    prerelease = re.sub(r"[-.]", "", tag).lower() if _PRERELEASE.match(tag) else ""
    return _Clause("+" if match["plus"] else match["operator"], numbers, match["text"], prerelease)


def _lowest(clauses: list[_Clause]) -> _Clause | None:
    bounds = [clause for clause in clauses if clause.operator not in ("<", "<=", "!=")]
    return max(bounds, key=lambda clause: clause.numbers, default=None)


def _compare(stated: _Clause, clauses: list[_Clause], ecosystem: str) -> Agreement:
    declared = _lowest(clauses)
    if declared is None:
        return "unknown"
    numbers = stated.numbers
    if ecosystem == "tool" and {numbers[:2], declared.numbers[:2]} in ({(1, 8), (8,)}, {(1, 7), (7,)}):
        return "agrees"  # Java's two spellings.
    base = _padded(declared.numbers, len(numbers))
    if numbers == base:
        is_other_build = stated.prerelease and declared.prerelease and stated.prerelease != declared.prerelease
        return "patch" if is_other_build else "agrees"
    if stated.operator in ("+", *_FLOORS):
        # Two minimums must be the same one. Against anything else, "at least" is all that the note says.
        is_minimum = declared.operator in _FLOORS and (ecosystem == "tool" or stated.operator != "+")
        if base > numbers and not is_minimum:
            return "agrees"
    if stated.operator in ("", "+") and all(_admits(clause, numbers, ecosystem) for clause in clauses):
        return "agrees"
    return "patch" if numbers[:2] == base[:2] else "differs"


def _padded(numbers: Numbers, length: int) -> Numbers:
    return (numbers + (0,) * length)[:length]


def _admits(clause: _Clause, version: Numbers, ecosystem: str) -> bool:
    """Whether an installation that meets the clause could have this version."""
    operator, bound = clause.operator, clause.numbers
    if operator == "<":
        length = max(len(version), len(bound))
        return _padded(version, length) < _padded(bound, length)
    if operator == "<=":
        return version[: len(bound)] <= bound
    if operator == "!=":
        return version[: len(bound)] != bound
    if operator in ("+", *_FLOORS):
        fixed = 0
    elif operator == "^" or (not operator and ecosystem == "cargo"):
        fixed = next((index + 1 for index, number in enumerate(bound) if number), len(bound))
    elif operator in ("~=", "~>") or (operator == "~" and ecosystem == "composer"):
        fixed = max(len(bound) - 1, 1)
    elif operator == "~":
        fixed = min(len(bound), 2)
    else:
        fixed = len(bound)
    return version[:fixed] == bound[:fixed] and version >= bound[: len(version)]
