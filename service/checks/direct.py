"""A check on this machine computes first: pin, look the input up, analyse, and leave the recording for later.

Loading the store takes longer than most checks. So it is loaded only for a check that takes long, which then becomes a
job that can be watched and cancelled, or where it must say what the arguments mean.
"""

import dataclasses
import os
import subprocess
import sys
import time
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from analysis.identity import analyser_identity
from analysis.repository.store_state import store_signature
from local.alongside import alongside
from service.checks.cited import Cited, citations_in, narrowed, touched_notes
from service.checks.dating import date_lines
from service.checks.pinned_here import PinnedCheck, clone_of, find_paths, pin_check
from service.checks.request import Check
from service.checks.result import CheckResult, LocalJob
from stilltrue.pinned import JobInput
from stilltrue.settings import Settings
from store import spool
from store.glance import Glance, glance
from store.identities import FIRST_WORKSPACE
from store.memory.keys import without_dismissed
from store.packing import PackedArtifact, digest_of, pack_artifact
from store.spool import Computed
from worker.head_start import all_answer, begun
from worker.messages import Resources
from worker.requests import analyse_request
from worker.unrecorded import work_out

if TYPE_CHECKING:
    from stilltrue.contract import Event

# Becoming a job costs most of a second, and nobody turns to watch a check sooner than this.
PATIENCE_SECONDS = 4.0

_MAX_LABELS = 16
_TIDY_UP = "import sys; sys.path[:] = sys.argv[1:]; from worker.embedded import tidy_up; tidy_up()"
_PASSING_FAULTS = ("parser_", "damaged_object")

OnProgress = Callable[["Event | str"], None]


def check_here(check: Check, on_progress: OnProgress = lambda _: None, settings: Settings | None = None) -> CheckResult:
    """Raises StilltrueError unless there is an artifact. `on_progress` hears of steps, and of a live job's events."""
    settings = settings or Settings.from_environment()
    run = _prepare(check, settings)
    return run.result(on_progress) if run else _submit(check, settings, on_progress)


def check_after_edit(check: Check, settings: Settings | None = None, reader: str = "") -> CheckResult | None:
    """Of only the notes that cite what was edited since this `reader` last asked, or None where none does.

    That is not recorded as a job. Where the edits' reach cannot be told, it is a whole check like any other.
    """
    settings = settings or Settings.from_environment()
    run = _prepare(check, settings)
    return run.result_after_edit(reader) if run else _submit(check, settings, lambda _: None)


def _prepare(check: Check, settings: Settings) -> "_Run | None":
    file, folder = spool.database_file(settings), spool.spool_of(settings)
    if file is None or folder is None:
        return None
    analyser = alongside(analyser_identity)
    may_write = spool.can_write(folder)
    waiting = spool.waiting(folder)  # before the glance: what is recorded in between is then seen twice, not never
    seen = glance(file, may_write=may_write)
    if seen is None or (sites := find_paths(check, seen)) is None:
        return None
    # A clone that has gained a remote stays the project that it was, which the store may not know of yet.
    labels = [_label(*clone_of(site.repository)) for site in sites if site.repository]
    earlier = {label for each in waiting for label in each.name.rpartition("-")[2].split(",")}
    is_renamed = any(old != new and old.split(".")[0] == new.split(".")[0] for old in earlier for new in labels)
    if may_write and is_renamed:
        return None
    run = _Run(check, pin_check(check, sites, seen, settings), seen, settings, folder if may_write else None, labels)
    analyser()  # it is known from now on
    if not check.drafts:
        date_lines(run.pinned.submission.job, run.last.submission.job if run.last else None, seen, settings, run.folder)
    return run


def _label(remote: str | None, directory: str) -> str:
    return f"{digest_of(directory)[:6]}.{digest_of(remote)[:4]}"


def _submit(check: Check, settings: Settings, on_progress: OnProgress) -> CheckResult:
    from service.checks.running import run_check
    from service.context import local_context
    from service.seam.local import LocalService

    with local_context(settings) as context:
        result = run_check(LocalService(context), check, on_progress)
        _ = result.report  # it asks the store
        return result


@dataclass
class _Run:
    """`folder` is the spool, or None where nothing can be written. `labels` name the clones in a spooled file."""

    check: Check
    pinned: PinnedCheck
    seen: Glance
    settings: Settings
    folder: Path | None
    labels: list[str]

    @cached_property
    def last(self) -> Computed | None:
        return spool.recall_result(self.settings, self._manner, Computed) if self._is_worth_remembering else None

    @property
    def _is_worth_remembering(self) -> bool:
        return self.check.kind == "check" and not self.check.drafts

    @cached_property
    def _manner(self) -> str:
        """Checks that are asked for alike share one place for their last result."""
        job = self.pinned.submission.job
        named = [
            (site.revision is None, project["notes"])
            for site, project in zip(self.pinned.sites, job.input["projects"], strict=True)
        ]
        sources = sorted({each["sourceId"] for each in job.input["snapshots"]})
        return digest_of([job.origins, named, self.check.staged, sources, ascii(list(self.check.notes))])

    def result(self, on_progress: OnProgress) -> CheckResult:
        submission, settings = self.pinned.submission, self.settings
        job = submission.job
        ids = [project["projectId"] for project in job.input["projects"]]
        # A job also re-checks the project's items, and carries out the deletions that are due.
        has_memory = bool(self.folder) and not set(ids).isdisjoint(self.seen.with_memory)
        needs_job = bool(self.folder) and (self.seen.is_deletion_due or self.check.kind == "symbols")
        stores = [store_signature(Path(origin.folder or "")) for origin in job.origins]
        grounds = digest_of([job.input, stores, analyser_identity(), settings.parse_seconds, settings.parser_bytes])
        if self.check.is_narrow and len(ids) == 1 and not needs_job:
            return self._of_change(self.pinned.bases[ids[0]], grounds, on_progress)
        if (
            self.last
            and self.last.grounds == grounds
            and not needs_job
            and (known := self._again(self.last, has_memory))
        ):
            return known

        on_progress("reading the code and its history")
        seconds, count = job.input["limits"]["timeoutMs"] / 1000, len(job.origins)
        deadline = time.monotonic() + seconds
        first = [
            analyse_request(job, each) for each in range(min(count, settings.cores)) if ids.index(ids[each]) == each
        ]
        resources = replace(Resources.of(settings, FIRST_WORKSPACE), may_write_cache=bool(self.folder))
        with begun(resources.shared_by(len(first)), first) as analysts:
            is_quick = not (needs_job or has_memory) and len(first) == count and seconds > PATIENCE_SECONDS
            if self.folder and not (is_quick and all_answer(analysts, PATIENCE_SECONDS)):
                return self._as_live_job(grounds, on_progress)
            requests = first if len(first) == count else (analyse_request(job, each) for each in range(count))
            computed = Computed(submission, grounds, *work_out(job, requests, resources, deadline), time.time())
        result = self._spooled(computed)
        self._remember(result, self._manner, lambda: computed)
        return result

    def _again(self, last: Computed, has_memory: bool) -> CheckResult | None:
        submission, stale = self.pinned.submission, []
        if has_memory:
            from service.checks.live import stale_memory_if_checked

            if (found := stale_memory_if_checked(self.settings, submission.job.input, self._with_memory_shown)) is None:
                return None
            stale = found
        counts = [(files, hits + misses, 0) for files, hits, misses in last.counts]
        result = self._spooled(replace(last, submission=submission, counts=counts, finished_at=time.time()))
        return dataclasses.replace(result, stale_memory=stale)

    @property
    def _with_memory_shown(self) -> set[str]:
        return self.check.projects_with_memory_shown(self.pinned.sites).intersection(self.seen.with_memory)

    def result_after_edit(self, reader: str) -> CheckResult | None:
        job, manner, result = self.pinned.submission.job, f"{digest_of([self._manner, reader])}.cited", None
        if self.last is None:
            return self.result(lambda _: None)
        cited = spool.recall_result(self.settings, manner, Cited)
        if cited is None or cited.grounds != self.last.grounds:
            artifact = msgspec.json.decode(_content_of(self.last.artifact))
            cited = Cited(self.last.grounds, self.last.submission.job, citations_in(artifact))
            if reader and cited.job.input == job.input:  # another check may have seen the edit first
                result = self._result(_content_of(self.last.artifact), self.last.artifact.state)
        if (touched := touched_notes(cited, job)) is None:
            return self.result(lambda _: None)
        if touched:
            packed = self._in_part(narrowed(job, cited.notes, touched))
            result = self._result(_content_of(packed), packed.state)
            cited.notes |= citations_in(result.artifact)
        spool.remember_result(self.settings, manner, replace(cited, job=job))
        return result

    def _of_change(self, base: str, grounds: str, on_progress: OnProgress) -> CheckResult:
        """It has a place of its own among the last results, since CI asks for one report in several formats."""
        manner, grounds = f"{self._manner}.since", digest_of([grounds, base])
        last = spool.recall_result(self.settings, manner, Computed)
        if last and last.grounds == grounds:
            return self._result(_content_of(last.artifact), last.artifact.state)
        on_progress("reading the change")
        packed = self._in_part(self.pinned.submission.job, base)
        result = self._result(_content_of(packed), packed.state)
        self._remember(result, manner, lambda: Computed(self.pinned.submission, grounds, packed, [], 0))
        return result

    def _in_part(self, job: JobInput, since: str | None = None) -> PackedArtifact:
        """It is no job, since the Inbox would take it for the whole."""
        # The cache keeps the notes that the last task had, which must stay those of a whole check.
        resources = replace(Resources.of(self.settings, FIRST_WORKSPACE), may_write_cache=bool(since and self.folder))
        request = analyse_request(job, 0)
        request = replace(request, task=replace(request.task, since=since))
        deadline = time.monotonic() + job.input["limits"]["timeoutMs"] / 1000
        return work_out(job, [request], resources.shared_by(1), deadline)[0]

    def _as_live_job(self, grounds: str, on_progress: OnProgress) -> CheckResult:
        from service.checks.live import run_live

        content, state, counts, stale = run_live(
            self.settings, self.pinned.submission, on_progress, self._with_memory_shown
        )
        result = dataclasses.replace(self._result(content, state), stale_memory=stale)
        submission = self.pinned.submission
        self._remember(
            result, self._manner, lambda: Computed(submission, grounds, pack_artifact(result.artifact), counts, 0)
        )
        return result

    def _remember(self, result: CheckResult, manner: str, computed: Callable[[], Computed]) -> None:
        """Not a result that another try might better."""
        if self.folder and self._is_worth_remembering and not result.artifact["failures"]:
            skipped = (each for project in result.artifact["projects"] for each in project["coverage"]["skipped"])
            if not any(each["reason"].startswith(_PASSING_FAULTS) for each in skipped):
                spool.remember_result(self.settings, manner, computed())

    def _spooled(self, computed: Computed) -> CheckResult:
        try:
            if self.folder is None:
                raise PermissionError
            spool.add(self.folder, computed, ",".join(self.labels[:_MAX_LABELS]))
            if spool.needs_tidying(self.settings, self.folder):
                _tidy_up_behind(self.settings)
        except OSError:
            notice = f"Nothing was recorded, because {self.settings.home} cannot be written. The report is complete."
            self.pinned.notes.notices.append(notice)
        return self._result(_content_of(computed.artifact), computed.artifact.state)

    def _result(self, content: bytes, state: str) -> CheckResult:
        check, pinned = self.check, self.pinned
        return CheckResult(
            LocalJob(check.kind, state),
            content,
            pinned.sites,
            pinned.notes,
            check.baseline,
            partial(without_dismissed, dismissed=self.seen.dismissed),
            since=pinned.bases,
            staged=check.staged,
            is_narrow=check.is_narrow,
            overlays=pinned.overlays,
        )


def _content_of(artifact: PackedArtifact) -> bytes:
    return b"".join(map(zlib.decompress, artifact.chunks))


def _tidy_up_behind(settings: Settings) -> None:
    """In a process that outlives this one, so that no hook waits for it."""
    command = [sys.executable, "-PS", "-c", _TIDY_UP, *map(os.path.abspath, sys.path)]
    environment = os.environ | {"STILLTRUE_HOME": str(settings.home), "STILLTRUE_DATABASE_URL": settings.database_url}
    quiet = subprocess.DEVNULL
    tidier = subprocess.Popen(
        command, stdin=quiet, stdout=quiet, stderr=quiet, cwd="/", env=environment, start_new_session=True
    )
    alongside(tidier.wait)
