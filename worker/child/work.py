"""Carry out one request inside an analyst."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

import msgspec

from analysis.evidence import Verifier
from analysis.identity import analyser_identity
from analysis.inputs import Overlay, ProjectTask, Services
from analysis.tasks import ProjectResult, analyse_project, merge_findings
from stilltrue.artifact import Artifact, Evidence
from stilltrue.errors import StilltrueError
from stilltrue.git import run_git
from stilltrue.pinned import Origin
from store.packing import PackedArtifact, canonical_json, digest_of, pack_artifact
from worker.child.repositories import Repositories
from worker.messages import Analyse, Descendants, Merge, Prefetch, Request, Verify
from worker.requests import project_tasks

_SIGNS_OF_DAMAGE = ("missing_object", "git_failed")


class _Signed(msgspec.Struct):
    """A project's result, with the analyser that made it: during an upgrade, workers differ."""

    analyser: msgspec.Raw
    result: ProjectResult


@dataclass
class Work:
    """`held` is closed when the request ends. `next_attachment` reads what follows the request."""

    repositories: Repositories
    services: Services
    held: ExitStack
    next_attachment: Callable[[], bytearray]
    _fetched_files: dict[tuple[Origin, str], Path | None] = field(default_factory=dict)
    _verifiers: dict[Path, Verifier] = field(default_factory=dict)

    def run(self, request: Request) -> Any:
        match request:
            case Analyse():
                return self._analyse(request)
            case Merge():
                return self._merge(request)
            case Verify(records, overlays, fetch_seconds):
                deadline = time.monotonic() + fetch_seconds
                return [self._objection_to(record, origin, overlays, deadline) for record, origin in records]
            case Descendants(origin, revision, commits):
                git_dir = self.repositories.with_history(origin, revision)
                contains = (f"--git-dir={git_dir}", "merge-base", "--is-ancestor", revision)
                return [commit for commit in commits if run_git(*contains, commit, check=False).returncode == 0]
            case Prefetch(url, commits):
                with self.repositories.mirrors().hold(url, (), commits):
                    return None

    def _analyse(self, request: Analyse) -> bytes:
        """A mirror that proves damaged is fetched anew, and analysed once more."""
        try:
            result = self._analyse_once(request)
        except StilltrueError as error:
            if error.code not in _SIGNS_OF_DAMAGE or not self.repositories.doubt(request.origin):
                raise
            result = self._analyse_once(request)
        else:
            if result.is_damaged and self.repositories.doubt(request.origin):
                with suppress(StilltrueError):  # the first result names what it could not read
                    result = self._analyse_once(request)
        return canonical_json(_Signed(msgspec.Raw(canonical_json(analyser_identity())), result))

    def _analyse_once(self, request: Analyse) -> ProjectResult:
        task, with_history = request.task, self.repositories.with_history
        git_dir = with_history(request.origin, task.project.revision, list(task.project.branches.values()))
        self._close_verifiers()
        for record in task.evidence:
            self._verify(record, with_history(request.origin, record["revision"]), request.overlays)
        return analyse_project(task, git_dir, self.services)

    def _close_verifiers(self) -> None:
        while self._verifiers:
            self._verifiers.popitem()[1].close()

    def _verify(self, record: Evidence, git_dir: Path, overlays: dict[str, Overlay]) -> None:
        if git_dir not in self._verifiers:
            self._close_verifiers()  # each holds a git process, and records come project by project
            self._verifiers[git_dir] = self.held.enter_context(closing(Verifier(git_dir, overlays, self.services)))
        self._verifiers[git_dir].verify(record)

    def _objection_to(
        self, record: Evidence, origin: Origin, overlays: dict[str, Overlay], deadline: float
    ) -> str | None:
        key = origin, record["revision"]
        if key not in self._fetched_files:
            self._fetched_files[key] = None
            with suppress(StilltrueError):
                self._fetched_files[key] = self.repositories.with_files(self.held, *key, deadline)
        try:
            if git_dir := self._fetched_files[key]:
                self._verify(record, git_dir, overlays)
        except StilltrueError as error:
            return error.message
        return None

    def _merge(self, request: Merge) -> PackedArtifact:
        results = [None if failure else _open_result(self.next_attachment()) for failure in request.failures]
        artifact = Artifact(
            version=1,
            inputDigest=digest_of(request.job.input),
            input=dict(request.job.input),
            analyser=analyser_identity(),
            state="succeeded",
            projects=[result.summary for result in results if result],
            failures=[failure for failure in request.failures if failure],
        )
        if request.job.input["kind"] == "symbols":
            # They are spelt out file by file as they are packed, and so never all in memory.
            runs = (msgspec.Raw(file.as_json()) for result in results if result for file in result.symbols)
            artifact["symbols"] = cast(list[Evidence], runs)
        else:
            tasks = project_tasks(request.job)
            origins = {task.project.project_id: each for task, each in zip(tasks, request.job.origins, strict=True)}
            deadline = time.monotonic() + request.fetch_seconds

            @contextmanager
            def files_of(task: ProjectTask) -> Iterator[Path | None]:
                with ExitStack() as held:  # one at a time, so that the mirrors stay within their bound
                    try:
                        origin = origins[task.project.project_id]
                        git_dir = self.repositories.with_files(held, origin, task.project.revision, deadline)
                    except StilltrueError as error:
                        if request.will_retry and error.retryable and error.code != "remote_timeout":
                            raise
                        git_dir = None
                    yield git_dir

            artifact["findings"] = merge_findings(tasks, results, files_of, self.services)
        if artifact["failures"] or any(each["coverage"]["state"] != "available" for each in artifact["projects"]):
            artifact["state"] = "partial"
        return pack_artifact(artifact)


def _open_result(encoded: bytearray) -> ProjectResult:
    signed = msgspec.json.decode(encoded, type=_Signed)
    if bytes(signed.analyser) != canonical_json(analyser_identity()):
        message = "Workers with different versions of the analyser took part in the job. Run it again."
        raise StilltrueError("analyser_changed", message, retryable=True)
    return signed.result
