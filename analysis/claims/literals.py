"""Claims that the code holds a literal: a model's name, a flag, a colour, a route, a command of its own."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice

from analysis.claims.claim import Claim, Outcome
from analysis.claims.names import best_sighting, blocked_by_unread
from analysis.following.names import follow_word
from analysis.mentions.scope import Scope
from analysis.notes.blocks import Block, Mention
from analysis.repository.files import File
from analysis.repository.history import last_departure
from analysis.repository.project import Project
from analysis.repository.roles import is_test
from analysis.repository.scan import holds_word
from analysis.repository.sightings import Use, sight

_LITERAL = re.compile(r"[\"']?(?P<literal>#[0-9A-Fa-f]{6,8}|(?:--|/)?[A-Za-z][\w.]*+(?:[-/:][\w.]++)*+\*?)[\"']?")
_FLAG = re.compile(r"(?<![\w-])--[a-z][\w-]*\w")
_COMMAND = re.compile(r"(?P<program>[a-z][\w-]+)(?P<words>(?: [a-z][\w-]*){1,2})(?= |$)")
_SHAPE = rb"[\w#./:-]*\w"
_MAX_FORMER_USES = 12


def find(block: Block, scope: Scope) -> Iterator[Claim]:
    for start, end in block.code_spans if block.kind != "tree" else ():
        found = _LITERAL.fullmatch(block.text, start, end)
        if found and re.search(r"[-/#]|[^:]:[^:]", found["literal"]) and block.is_free(start, end):
            if len(literal := found["literal"].rstrip("*")) > 4 and not re.fullmatch(r"\w+#\w+", literal):
                mention = Mention(block, *found.span("literal"))
                yield Claim("value", mention, partial(_check, literal, scope.project), [literal])
        elif (command := _COMMAND.match(block.text, start, end)) and _is_own_program(command["program"], scope):
            words = command["words"].split()[:1] + _FLAG.findall(block.text, start, end)
            yield Claim("script", Mention(block, start, end), partial(_check_command, words, scope.project), words)


def _is_own_program(name: str, scope: Scope) -> bool:
    scripts = (script for _, manifest in scope.declarations.today for script in manifest.scripts)
    is_installed = any((script.runner, script.name) == ("python", name) for script in scripts)
    return is_installed or any(scope.project.tree.paths.ending_in(f"{folder}/{name}") for folder in ("cmd", "bin"))


def _check_command(words: list[str], project: Project) -> Outcome | None:
    outcomes = [_check(word, project) for word in words]
    stale = next((outcome for outcome in outcomes if outcome and outcome.verdict != "holds"), None)
    if stale:
        stale.replacement = None
    return stale or (outcomes[0] if all(outcomes) else None)


def _check(literal: str, project: Project) -> Outcome | None:
    found = best_sighting(project, literal)
    if found and not is_test(found.file.path):
        return Outcome("holds", f"It is in {found.file.path}.", found=[found])
    # Frameworks build flags and routes from names that are spelled otherwise.
    spelled_otherwise = literal.lstrip("-/").rpartition("/")[2]
    if literal[0] in "-/" and any(
        best_sighting(project, name) for name in _spellings(spelled_otherwise, literal[0] == "-")
    ):
        return None
    if project.tree.paths.ending_in(literal.strip("/")) or found:
        return None

    def was_quoted(path: str, blob: str) -> bool:
        former = sight(project, File(path, blob), literal)
        return former is not None and former.use in (Use.STRING, Use.TEXT)

    word = literal.encode()
    changes = (
        change
        for change in project.changes_with(literal)
        if not is_test(change.path) and not holds_word(word, project.files.content(change.new))
    )
    departure = last_departure(islice(changes, _MAX_FORMER_USES), was_quoted)
    if departure is None:
        return None
    now = follow_word(project, literal, departure, _SHAPE)
    if now and (found := best_sighting(project, now)):
        return Outcome(
            "changed", f"{now} took its place in {found.file.path}.", now, departure, [found], replacement=now
        )
    change = departure.change
    blocked = blocked_by_unread(project, literal, File(change.path, change.old))
    return blocked or Outcome("gone", f"Its last use was removed from {change.path}.", departure=departure)


def _spellings(name: str, is_flag: bool) -> list[str]:
    camel = re.sub(r"-(\w)", lambda letter: letter[1].upper(), name)
    return [name, name.replace("-", "_"), camel] if is_flag else []
