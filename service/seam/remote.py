"""The service on a server, which sees nothing of this machine but what is uploaded."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import ClassVar

from analysis.inputs import Overlay
from analysis.overlays import encode_overlay
from analysis.pinning import Repository, normalise_remote
from local.note_files import NoteFile
from service.seam.protocol import Given, OnEvent, Service, T, cancelled_on_interrupt
from service.seam.pushed import newest_pushed
from stilltrue.artifact import Finding
from stilltrue.client import Client
from stilltrue.contract import (
    MAX_PAGE,
    Event,
    Job,
    JobRequest,
    OverlayUpload,
    Page,
    Project,
    SetAside,
    SnapshotReference,
)
from stilltrue.errors import StilltrueError
from stilltrue.git import run_git
from stilltrue.pinned import PinKey
from store.identities import local_identity
from store.memory.keys import without_dismissed


@dataclass(frozen=True)
class RemoteService(Service):
    client: Client
    uploads: ClassVar[bool] = True

    def call(self, here: object, there: Callable[[Client], Callable[[*Given], T]], *given: *Given) -> T:
        return there(self.client)(*given)

    def list_projects(self, query: str | None, cursor: str | None) -> "Page[Project]":
        return self.client.list_projects(query=query, cursor=cursor, limit=MAX_PAGE)

    def project_of(self, repository: Repository) -> Project:
        for identity in _identities(repository):
            if found := self.client.list_projects(repository_identity=identity).items:
                return found[0]
        name = repository.remote or repository.work_tree or repository.git_dir
        advice = "An operator can register it: stilltrue project add GIT_URL --server URL"
        raise StilltrueError("unknown_project", f"The server does not know {name}. {advice}", status=404)

    def shared_commit(self, repository: Repository) -> str:
        """The server fetches from the remote, so it has no commit that was never pushed."""
        return newest_pushed(
            repository, lambda: self.client.list_branches(self.project_of(repository).project_id).branches
        )

    def store_note(self, note: NoteFile) -> SnapshotReference:
        written_at = datetime.fromtimestamp(note.written_at, UTC)
        return self.client.upload_snapshot(note.name, note.content.decode(), written_at=written_at)

    def store_overlay(self, overlay: Overlay) -> str:
        return self.client.upload_overlay(OverlayUpload.model_validate_json(encode_overlay(overlay)))

    def run(self, request: JobRequest, folders: Sequence[Path | None], on_event: OnEvent) -> Job:
        return self._wait_or_cancel(self.client.submit(request), on_event)

    def run_again(self, job_id: str, *, only_failed: bool, on_event: OnEvent) -> Job:
        return self._wait_or_cancel(self.client.rerun(job_id, only_failed=only_failed), on_event)

    def follow(self, job_id: str, after: int = 0) -> Iterator[Event]:
        return self.client.follow(job_id, after)

    def download(self, job: Job) -> bytes:
        return self.client.download(job)

    def list_set_aside(self, artifact_id: str, pin: PinKey) -> SetAside:
        return self.client.list_set_aside(artifact_id, pin[0], revision=pin[1], working_tree_digest=pin[2])

    def undismissed(self, alarms: Sequence[Finding]) -> list[Finding]:
        return without_dismissed(alarms, self.client.list_dismissals().keys)

    def _wait_or_cancel(self, job: Job, on_event: OnEvent) -> Job:
        with cancelled_on_interrupt(partial(self.client.cancel, job.job_id)):
            return self.client.wait(job.job_id, on_event)


def _identities(repository: Repository) -> list[str]:
    """Without a remote elsewhere, only a server on this machine can know it: by its origin's path or its own."""
    if repository.remote:
        return [repository.remote]
    folder = repository.work_tree or repository.git_dir
    asked = run_git(f"--git-dir={repository.git_dir}", "config", "--get", "remote.origin.url", check=False)
    origin = os.fsdecode(asked.stdout).strip()
    urls = [origin if "://" in origin else (folder / origin).resolve().as_uri(), folder.as_uri()]
    return [local_identity(str(repository.common_dir)), *filter(None, map(normalise_remote, dict.fromkeys(urls)))]
