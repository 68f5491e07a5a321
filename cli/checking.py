"""The arguments of every command that runs a job, and the running of it."""

import signal
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Literal

import click

from cli.artifacts import INPUT_FILE, read_artifact, read_input
from cli.memory_consent import ask_consent, home_option, host_option
from cli.options import Command, open_service, server_option
from cli.output import print_notice
from cli.progress import ProgressLine
from hosts.registry import hosts_named
from local.native_notes import MemoryRequest
from reports.dismissals import parse_baseline
from reports.report import evidence_in
from reports.safe_text import safe_line
from service.checks.direct import check_here
from service.checks.request import Check
from service.checks.result import CheckResult
from worker.analysts import prestart


def _all_of(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def project_options(command: Command) -> Command:
    def limit(name: str, help_text: str) -> Callable[[Command], Command]:
        return click.option(name, type=click.IntRange(min=1), metavar="N", help=help_text)

    send_help = "Let the server read this untracked file, or those in this folder. May be repeated."
    return _all_of(
        click.argument("projects", metavar="[PROJECT]...", nargs=-1),
        click.option("--all", "all_projects", is_flag=True, help="Every registered project."),
        limit("--max-files", "Read at most this many source files of each project."),
        limit("--max-bytes", "Read at most this many bytes of each project."),
        limit("--timeout-ms", "Give up after this long."),
        server_option,
        click.option(
            "--send", type=click.Path(exists=True, path_type=Path), metavar="PATH", multiple=True, help=send_help
        ),
    )(command)


def note_options(command: Command) -> Command:
    note_help = "Check this note, or the Markdown in this folder, in place of the committed notes. May be repeated."
    return _all_of(
        click.option("--note", "notes", metavar="PATH", multiple=True, help=note_help),
        click.option("--docs", is_flag=True, help="Also check the README and the docs."),
        click.option("--include-memory-content", is_flag=True, help="Also read what agents remember of the projects."),
        click.option("--no-memory", is_flag=True, help="Read no agent's memory, even where that is allowed."),
        host_option,
        home_option,
    )(command)


def change_options(command: Command) -> Command:
    return _all_of(
        click.option("--since", metavar="REV", help="Only what broke after the merge base with this revision."),
        click.option("--staged", is_flag=True, help="Check the index, and report only what the commit would break."),
    )(command)


def evidence_option(command: Command) -> Command:
    help_text = "Verify this earlier artifact's evidence, and follow it to today."
    return click.option("--evidence", type=INPUT_FILE, metavar="ARTIFACT", help=help_text)(command)


@dataclass(frozen=True)
class JobArguments:
    """What the options above pass."""

    projects: Sequence[str] = ()
    all_projects: bool = False
    max_files: int | None = None
    max_bytes: int | None = None
    timeout_ms: int | None = None
    server: str | None = None
    send: Sequence[Path] = ()
    staged: bool = False
    since: str | None = None
    notes: Sequence[str] = ()
    drafts: Mapping[str, str] = field(default_factory=dict)
    docs: bool = False
    include_memory_content: bool = False
    no_memory: bool = False
    hosts: Sequence[str] = ()
    homes: Mapping[str, Path] = field(default_factory=dict)
    evidence: str | None = None
    baseline: str | None = None
    is_narrow: bool = False

    def run(self, kind: Literal["check", "symbols"] = "check") -> CheckResult:
        if self.no_memory and self.include_memory_content:
            raise click.UsageError("--no-memory and --include-memory-content contradict each other.")
        given = {"max_files": self.max_files, "max_bytes": self.max_bytes, "timeout_ms": self.timeout_ms}
        limits = {name: value for name, value in given.items() if value}
        if len(self.projects) > 1 and not self.server:
            prestart(len(self.projects))
        check = Check(
            kind=kind,
            projects=self.projects,
            all_projects=self.all_projects,
            notes=self.notes,
            drafts=self.drafts,
            docs=self.docs,
            memory=self._memory() if kind == "check" else None,
            staged=self.staged,
            since=self.since,
            is_narrow=self.is_narrow,
            send=self.send,
            evidence=evidence_in(read_artifact(self.evidence)) if self.evidence else [],
            limits=limits,
            baseline=parse_baseline(read_input(self.baseline), self.baseline) if self.baseline else None,
        )
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # a CI run that is stopped cancels its job too
        with ProgressLine() as progress:
            if self.server is None:
                result = check_here(check, progress)
            else:
                from service.checks.running import run_check

                result = run_check(open_service(self.server), check, progress)
        for notice in result.notes.notices:
            print_notice(safe_line(notice))
        return result

    def _memory(self) -> MemoryRequest | None:
        hosts_named([*self.hosts, *self.homes])  # a name that is wrong is refused even where it would not be used
        if self.no_memory or ((self.notes or self.drafts or self.staged) and not self.include_memory_content):
            return None
        interactive = all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr))
        ask = partial(ask_consent, uploading=self.server is not None) if interactive else None
        return MemoryRequest(self.include_memory_content, self.hosts, self.homes, ask)
