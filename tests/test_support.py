"""The short cuts that fixtures take leave what the long way would."""

from contextlib import closing

import pytest

from store.access import add_workspace, list_workspaces
from store.schema import open_database


@pytest.mark.parametrize("statement", ["SELECT 1", "DROP TABLE item_changes"])
def test_a_recycled_database_keeps_nothing_of_its_last_loan(recycled_database, statement):
    for _ in range(2):
        with recycled_database.lend() as url, closing(open_database(url)) as database, database.write() as connection:
            assert [each.name for each in list_workspaces(connection)] == ["default"]
            add_workspace(connection, "other")
            connection.exec_driver_sql(statement)
