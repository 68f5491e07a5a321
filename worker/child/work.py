"""Carry out one request inside an analyst."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

import msgspec
from msgspec.structs import replace

from analysis.evidence import Verifier
from analysis.inputs import Overlay, ProjectTask, Services
from analysis.outline import FileSymbols
from analysis.tasks import ProjectResult, analyse_project, analyser_identity, merge_findings
from stilltrue.artifact import Artifact, Evidence, ProjectSummary
from stilltrue.errors import StilltrueError
from stilltrue.git import run_git
from store.packing import PackedArtifact, canonical_json, pack_artifact
from worker.messages import Analyse, Descendants, GitLocation, Merge, Prefetch, Request, Resources, Verify, notes_about

if TYPE_CHECKING:
    from worker.mirrors import Mirrors

T = TypeVar("T")


class _Signed(msgspec.Struct, Generic[T]):
    """A project's result, with the analyser that made it: during an upgrade, workers differ."""

    analyser: msgspec.Raw
    result: T


class _Symbols(msgspec.Struct):
    summary: ProjectSummary
    symbols: list[FileSymbols]


@dataclass
class Work:
    """`held` keeps the mirrors in use from being removed. `next_attachment` reads what follows the request."""

    resources: Resources
    services: Services
    held: ExitStack
    next_attachment: Callable[[], bytearray]
    _git_dirs: dict[tuple[str, str], Path] = field(default_factory=dict)
    _fetched_files: dict[tuple[GitLocation, str], Path | None] = field(default_factory=dict)
    _verifiers: dict[Path, Verifier] = field(default_factory=dict)

    def run(self, request: Request) -> Any:
        match request:
            case Analyse():
                return self._analyse(request)
            case Merge():
                return self._merge(request)
            case Verify(records, overlays, fetch_seconds):
                deadline = time.monotonic() + fetch_seconds
                return [self._objection_to(record, source, overlays, deadline) for record, source in records]
            case Descendants(source, revision, commits):
                contains = (f"--git-dir={self._git_dir(source, revision)}", "merge-base", "--is-ancestor", revision)
                return [commit for commit in commits if run_git(*contains, commit, check=False).returncode == 0]
            case Prefetch(url, commits):
                with self._mirrors().hold(url, (), commits):
                    return None

    def _analyse(self, request: Analyse) -> bytes:
        task = request.task
        git_dir = self._git_dir(request.source, task.project.revision, list(task.project.branches.values()))
        for record in task.evidence:
            self._verify(record, self._git_dir(request.source, record["revision"]), request.overlays)
        result = analyse_project(task, git_dir, self.services)
        return canonical_json(_Signed(msgspec.Raw(canonical_json(analyser_identity())), result))

    def _verify(self, record: Evidence, git_dir: Path, overlays: dict[str, Overlay]) -> None:
        if git_dir not in self._verifiers:
            while self._verifiers:  # each holds a git process, and records come project by project
                self._verifiers.popitem()[1].close()
            self._verifiers[git_dir] = self.held.enter_context(closing(Verifier(git_dir, overlays, self.services)))
        self._verifiers[git_dir].verify(record)

    def _objection_to(
        self, record: Evidence, source: GitLocation, overlays: dict[str, Overlay], deadline: float
    ) -> str | None:
        key = source, record["revision"]
        if key not in self._fetched_files:
            self._fetched_files[key] = None
            with suppress(StilltrueError):
                self._fetched_files[key] = self._files(self.held, *key, deadline)
        try:
            if git_dir := self._fetched_files[key]:
                self._verify(record, git_dir, overlays)
        except StilltrueError as error:
            return error.message
        return None

    def _merge(self, request: Merge) -> PackedArtifact:
        encoded = [None if failure else self.next_attachment() for failure in request.failures]
        artifact = Artifact(
            version=1,
            inputDigest=request.input_digest,
            input=request.input,
            analyser=analyser_identity(),
            state="succeeded",
            projects=[],
            failures=[failure for failure in request.failures if failure],
        )
        if request.kind == "symbols":
            parts = [_open_result(each, _Signed[_Symbols]) for each in encoded if each]
            artifact["projects"] = [part.summary for part in parts]
            # They are spelt out file by file as they are packed, and so never all in memory.
            runs = (msgspec.Raw(file.as_json()) for part in parts for file in part.symbols)
            artifact["symbols"] = cast(list[Evidence], runs)
        else:
            results = [_open_result(each, _Signed[ProjectResult]) if each else None for each in encoded]
            encoded.clear()
            tasks = [replace(task, notes=notes_about(request.notes, task.project.project_id)) for task in request.tasks]
            sources = {task.project.project_id: source for task, source in zip(tasks, request.sources, strict=True)}

            deadline = time.monotonic() + request.fetch_seconds

            @contextmanager
            def files_of(task: ProjectTask) -> Iterator[Path | None]:
                with ExitStack() as held:  # one at a time, so that the mirrors stay within their bound
                    try:
                        git_dir = self._files(held, sources[task.project.project_id], task.project.revision, deadline)
                    except StilltrueError as error:
                        if request.will_retry and error.retryable and error.code != "remote_timeout":
                            raise
                        git_dir = None
                    yield git_dir

            artifact["projects"] = [result.summary for result in results if result]
            artifact["findings"] = merge_findings(tasks, results, files_of, self.services)
        if artifact["failures"] or any(each["coverage"]["state"] != "available" for each in artifact["projects"]):
            artifact["state"] = "partial"
        return pack_artifact(artifact)

    def _git_dir(self, source: GitLocation, revision: str, branch_tips: Sequence[str] = ()) -> Path:
        if isinstance(place := _locate(source), Path):
            return place
        if (place, revision) not in self._git_dirs:
            mirror = self._mirrors().hold(place, [revision], branch_tips)
            self._git_dirs[place, revision] = self.held.enter_context(mirror)
        return self._git_dirs[place, revision]

    def _files(self, held: ExitStack, source: GitLocation, revision: str, deadline: float) -> Path:
        """For work that reads no history."""
        if isinstance(place := _locate(source), Path):
            return place
        return held.enter_context(self._mirrors(max(deadline - time.monotonic(), 0)).hold_files(place, revision))

    def _mirrors(self, seconds: float = float("inf")) -> "Mirrors":
        from worker.mirrors import Mirrors

        resources = self.resources
        folder = Path(os.fsdecode(resources.mirror_dir))
        return Mirrors(folder, resources.mirror_bytes, min(resources.fetch_seconds, seconds))


def _locate(source: GitLocation) -> Path | str:
    """Its git directory on this machine, or else its URL."""
    if source.git_dir and (git_dir := Path(os.fsdecode(source.git_dir))).exists():
        return git_dir
    if source.url is None:
        raise StilltrueError("repository_unavailable", "The project's repository is not where it was registered.")
    return source.url


def _open_result(encoded: bytearray, expected: type[_Signed[T]]) -> T:
    signed = msgspec.json.decode(encoded, type=expected)
    if bytes(signed.analyser) != canonical_json(analyser_identity()):
        message = "Workers with different versions of the analyser took part in the job. Run it again."
        raise StilltrueError("analyser_changed", message, retryable=True)
    return signed.result
