"""Claims that a command can be run as it is written."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from analysis.observing.claim import Claim, Observation, not_here
from analysis.observing.commands.arguments import Argument, arguments_in, spellings
from analysis.observing.commands.declared import Declared
from analysis.observing.commands.invocations import Invocation, Wanted, invocations_in, tool_named
from analysis.observing.commands.left import has_rivals, left_manager, left_package, uses_the_manager
from analysis.observing.commands.letters import Letter
from analysis.observing.commands.programs import Programs, programs_of
from analysis.observing.commands.shell import Line, lines_in
from analysis.observing.commands.tools import is_everyday
from analysis.observing.resolving.generic import is_for_any_project
from analysis.observing.resolving.scope import Scope
from analysis.reading.blocks import Block
from stilltrue.artifact import QUIET_VERDICTS

# The first word of each command in a line, as far as can be told without a parser.
_FIRST_WORDS = re.compile(r"(?:^|[;&|(])\s*(?:\w+=\S*\s+)*([\w./\\-]+)(?=\s|$)")


def find(block: Block, scope: Scope) -> Iterator[Claim]:
    programs = programs_of(scope.project, scope.declarations)
    for line in lines_in(block, programs.installed):
        for run in invocations_in(line.commands()) if _may_run_something(line, programs) else ():
            if not run.is_foreign:
                yield from _claims_on_tool(run, scope)
                yield from _claims_on_arguments(run, scope, programs)


def _may_run_something(line: Line, programs: Programs) -> bool:
    return any(
        tool_named(word)
        or has_rivals(word)
        or word in ("docker", "podman")
        or "/" in word
        or word in programs.installed
        for word in _FIRST_WORDS.findall(line.text)
    )


def _claims_on_tool(run: Invocation, scope: Scope) -> Iterator[Claim]:
    for wanted in run.wanted:
        mention = wanted.word.mention(run.program if wanted.is_first else None)
        check = partial(_check_wanted, Declared(scope, run, wanted, mention))
        yield Claim(
            "script", mention, partial(_if_meant_here, scope, check) if is_everyday(wanted.word.text) else check
        )
        if _is_no_path(wanted):
            wanted.word.block.take(wanted.word.start, wanted.word.end)
    if run.action and uses_the_manager(run) and not any(wanted.is_first for wanted in run.wanted):
        mention = run.action.mention(run.program)
        yield Claim("script", mention, partial(_if_meant_here, scope, partial(left_manager, scope, run, mention)))
    # `python -m pytest` runs it too.
    runner = run.action if run.source else run.program
    if runner and has_rivals(runner.text):
        yield Claim(
            "script", runner.mention(), partial(_if_meant_here, scope, partial(left_package, scope, runner.text))
        )


def _is_no_path(wanted: Wanted) -> bool:
    name = wanted.word.text
    return "." not in name and (wanted.is_sure or "/" not in name or name.startswith("@"))


def _is_alarm(seen: Observation | None) -> bool:
    return seen is not None and seen.verdict not in QUIET_VERDICTS


def _if_meant_here(scope: Scope, check: Callable[[], Observation | None]) -> Observation | None:
    seen = check()
    return not_here() if _is_alarm(seen) and is_for_any_project(scope) else seen


def _check_wanted(declared: Declared) -> Observation | None:
    """A script that is gone matters more than the manager that would have run it."""
    seen = declared.check()
    if _is_alarm(seen) or not (declared.wanted.is_first and uses_the_manager(declared.run)):
        return seen
    return left_manager(declared.scope, declared.run, declared.mention) or seen


def _claims_on_arguments(run: Invocation, scope: Scope, programs: Programs) -> Iterator[Claim]:
    if not run.passed or (home := programs.home_of(run)) is None:
        return
    command = None
    for word in arguments_in(run.passed):
        if re.fullmatch(r"-\w", word.text):
            letter = Letter(scope.project, home, word.text[1])
            yield Claim("script", word.mention(), partial(_under, command, letter.check))
        else:
            is_whole = word is run.passed[0] and not run.tool and "/" not in run.program.text and word.text[0] != "-"
            mention = word.mention(run.program if is_whole else None)
            argument = Argument(scope, home, word, mention.text)
            yield Claim("script", mention, partial(_under, command, argument.check, argument), spellings(argument.name))
            if word is run.passed[0] and word.text[0] != "-":
                command = argument


def _under(
    command: Argument | None, check: Callable[[], Observation | None], argument: Argument | None = None
) -> Observation | None:
    """It may be declared only for another sub-command, where its own is not there or has lost it."""
    seen = check()
    if command is None or seen is None or seen.verdict != "holds":
        return seen
    own = command.declaration
    return None if own is None or (argument and argument.has_left(own.file)) else seen
