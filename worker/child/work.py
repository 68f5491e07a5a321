"""Carry out one request inside an analyst."""

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

import msgspec
from msgspec.structs import replace

from analysis.evidence import verify_evidence
from analysis.inputs import Overlay, ProjectTask, Services
from analysis.tasks import ProjectResult, analyse_project, analyser_identity, merge_findings
from stilltrue.artifact import Artifact, Evidence, ProjectSummary
from stilltrue.errors import StilltrueError
from stilltrue.git import run_git
from store.packing import PackedArtifact, canonical_json, pack_artifact
from worker.messages import Analyse, Descendants, Merge, Prefetch, Request, Resources, Source, Verify, notes_about

if TYPE_CHECKING:
    from worker.mirrors import Mirrors

T = TypeVar("T")


class _Signed(msgspec.Struct, Generic[T]):
    """A project's result, with the analyser that made it: during an upgrade, workers differ."""

    analyser: msgspec.Raw
    result: T


class _EncodedSymbols(msgspec.Struct):
    """Symbols pass through the merge as they were encoded, since as Python objects they take ten times the memory."""

    summary: ProjectSummary
    symbols: list[msgspec.Raw]


@dataclass
class Work:
    """`held` keeps the mirrors in use from being removed. `next_attachment` reads what follows the request."""

    resources: Resources
    services: Services
    held: ExitStack
    next_attachment: Callable[[], bytearray]
    _git_dirs: dict[tuple[str, str], Path] = field(default_factory=dict)

    def run(self, request: Request) -> Any:
        match request:
            case Analyse():
                return self._analyse(request)
            case Merge():
                return self._merge(request)
            case Verify(records, overlays):
                return [self._objection_to(record, source, overlays) for record, source in records]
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
            self._verify(record, request.source, request.overlays)
        result = analyse_project(task, git_dir, self.services)
        return canonical_json(_Signed(msgspec.Raw(canonical_json(analyser_identity())), result))

    def _verify(self, record: Evidence, source: Source, overlays: dict[str, Overlay]) -> None:
        overlay = overlays.get(record.get("workingTreeDigest", ""))
        verify_evidence(record, self._git_dir(source, record["revision"]), overlay, self.services)

    def _objection_to(self, record: Evidence, source: Source, overlays: dict[str, Overlay]) -> str | None:
        try:
            self._verify(record, source, overlays)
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
            parts = [_open_result(each, _Signed[_EncodedSymbols]) for each in encoded if each]
            artifact["projects"] = [part.summary for part in parts]
            artifact["symbols"] = cast(list[Evidence], [symbol for part in parts for symbol in part.symbols])
        else:
            results = [_open_result(each, _Signed[ProjectResult]) if each else None for each in encoded]
            encoded.clear()
            tasks = [replace(task, notes=notes_about(request.notes, task.project.project_id)) for task in request.tasks]
            sources = {task.project.project_id: source for task, source in zip(tasks, request.sources, strict=True)}

            def git_dir_of(task: ProjectTask) -> Path:
                project = task.project
                return self._git_dir(sources[project.project_id], project.revision, list(project.branches.values()))

            artifact["projects"] = [result.summary for result in results if result]
            artifact["findings"] = merge_findings(tasks, results, git_dir_of, self.services)
        if artifact["failures"] or any(each["coverage"]["state"] != "available" for each in artifact["projects"]):
            artifact["state"] = "partial"
        return pack_artifact(artifact)

    def _git_dir(self, source: Source, revision: str, branch_tips: Sequence[str] = ()) -> Path:
        if source.git_dir and (git_dir := Path(os.fsdecode(source.git_dir))).exists():
            return git_dir
        if source.url is None:
            raise StilltrueError("repository_unavailable", "The project's repository is not where it was registered.")
        if (source.url, revision) not in self._git_dirs:
            mirror = self._mirrors().hold(source.url, [revision], branch_tips)
            self._git_dirs[source.url, revision] = self.held.enter_context(mirror)
        return self._git_dirs[source.url, revision]

    def _mirrors(self) -> "Mirrors":
        from worker.mirrors import Mirrors

        resources = self.resources
        return Mirrors(Path(os.fsdecode(resources.mirror_dir)), resources.mirror_bytes, resources.fetch_seconds)


def _open_result(encoded: bytearray, expected: type[_Signed[T]]) -> T:
    signed = msgspec.json.decode(encoded, type=expected)
    if bytes(signed.analyser) != canonical_json(analyser_identity()):
        message = "Workers with different versions of the analyser took part in the job. Run it again."
        raise StilltrueError("analyser_changed", message, retryable=True)
    return signed.result
