"""Whose a row is."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Row, Table


@dataclass(frozen=True)
class Owner:
    workspace_id: str
    user_id: str

    @staticmethod
    def of(row: Row[*tuple[Any, ...]]) -> "Owner":
        return Owner(row.workspace_id, row.owner_id)

    @property
    def columns(self) -> dict[str, str]:
        return {"workspace_id": self.workspace_id, "owner_id": self.user_id}

    def owns(self, table: Table) -> ColumnElement[bool]:
        return (table.c.workspace_id == self.workspace_id) & (table.c.owner_id == self.user_id)
