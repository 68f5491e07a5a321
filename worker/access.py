"""What one workspace may use of this machine to reach its remotes."""

import os
from pathlib import Path
from typing import Self

from msgspec import Struct

from stilltrue.settings import Settings
from store.identities import FIRST_WORKSPACE


class Access(Struct, frozen=True):
    """The default workspace uses the process's own account, and reaches what that does.

    Any other has only the credentials in its own folder, and only the `hosts` that the deployment allows.
    A folder's name need not be UTF-8, so paths travel as bytes.
    """

    workspace_id: str
    credentials_dir: bytes
    hosts: tuple[str, ...]
    mirror_dir: bytes
    mirror_bytes: int
    fetch_seconds: float
    stall_seconds: float

    @classmethod
    def of(cls, settings: Settings, workspace_id: str = FIRST_WORKSPACE) -> Self:
        return cls(
            workspace_id,
            bytes((settings.credentials_dir or settings.home / "credentials").absolute()),
            settings.remote_hosts,
            bytes(settings.mirror_dir.absolute()),
            settings.mirror_bytes,
            settings.fetch_seconds,
            settings.stall_seconds,
        )

    @property
    def uses_own_account(self) -> bool:
        return self.workspace_id == FIRST_WORKSPACE

    @property
    def git_home(self) -> Path:
        """Git's HOME for a workspace other than the default one. It need not exist."""
        return Path(os.fsdecode(self.credentials_dir), self.workspace_id)

    @property
    def mirror_folder(self) -> Path:
        return Path(os.fsdecode(self.mirror_dir))
