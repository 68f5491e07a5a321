"""What a job refers to: projects, snapshots of notes, and uncommitted edits."""

from datetime import datetime

from stilltrue.client.transport import Transport, segment
from stilltrue.contract import (
    Branches,
    OverlayUpload,
    Page,
    Project,
    ProjectRegistration,
    SnapshotReference,
    SnapshotUpload,
    StoredOverlay,
)


class InputCalls(Transport):
    def add_project(self, url: str, *, recheck: list[str] | None = None) -> Project:
        """With `recheck`, the notes that those patterns select are checked whenever the default branch moves."""
        return self.call(Project, "POST", "/v1/projects", body=ProjectRegistration(url=url, recheck=recheck))

    def list_projects(
        self,
        *,
        query: str | None = None,
        repository_identity: str | None = None,
        cursor: str | None = None,
        limit: int = 50,
    ) -> Page[Project]:
        wanted = {"query": query, "repositoryIdentity": repository_identity, "cursor": cursor, "limit": limit}
        return self.call(Page[Project], "GET", "/v1/projects", query=wanted)

    def list_branches(self, project_id: str) -> Branches:
        return self.call(Branches, "GET", f"/v1/projects/{segment(project_id)}/branches")

    def remove_project(self, project_id: str) -> None:
        """Its jobs and artifacts stay."""
        self.request("DELETE", f"/v1/projects/{segment(project_id)}")

    def upload_snapshot(
        self, name: str, content: str, *, written_at: datetime | None = None, shared: bool = False
    ) -> SnapshotReference:
        """Artifacts made from it stay yours, unless it is `shared` with the workspace."""
        upload = SnapshotUpload(name=name, content=content, written_at=written_at, shared=shared)
        return self.call(SnapshotReference, "POST", "/v1/snapshots", body=upload)

    def upload_overlay(self, overlay: OverlayUpload) -> str:
        """Returns its `workingTreeDigest`."""
        return self.call(StoredOverlay, "POST", "/v1/overlays", body=overlay).working_tree_digest
