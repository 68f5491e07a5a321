"""The command line, the client, the hook and MCP, as their users run them."""

import asyncio
import inspect
import json
import os
import shlex
import subprocess
from importlib import import_module
from pathlib import Path

import pytest
import yaml
from mcp import Client as McpClient
from mcp import StdioServerParameters

from cli.root import run
from stilltrue import Client
from stilltrue.client.memory import MemoryCalls
from stilltrue.errors import StilltrueError
from stilltrue.memory import ItemEdit
from tests.support.cli import FORKED_COMMAND, stilltrue
from tests.support.homes import claude_memory
from tests.support.memory import pass_hours, publish, said
from tests.support.repos import Repo

LEARN = ["learn", "--question", "Which queue?", "--chosen", "Redis", "--reasoning", "It is there."]


@pytest.fixture
def cli(capsys):
    """In this process, which spares each call an interpreter's start."""

    def call(*arguments, status=0):
        code = run([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        assert code == status, printed
        return json.loads(printed.out) if "json" in arguments else printed.err if status else printed.out

    return call


def test_learn_why_and_recall_work_on_a_fresh_database(database_url, cli):
    for _ in range(2):
        cli(*LEARN, "--idempotency-key", "k", "--alternative", "SQS", "--confidence", "0.5")
    (decision,) = cli("why", "queue", "--format", "json")["decisions"]
    assert [decision[key] for key in ("chosen", "alternatives", "confidence", "scope")] == [
        "Redis",
        ["SQS"],
        0.5,
        "script",
    ]
    assert "Reasoning: It is there." in cli("why", "queue")
    for query in ("redis", "--redis", "-redis", "redis\udcff"):
        assert cli("recall", query).startswith("[unchecked] decision")
    assert "confidence" in cli(*LEARN, "--confidence", "7", status=2)
    assert cli("doctor").count(" ok ") == 7


@pytest.mark.parametrize("arguments", [["doctor"], ["recall", "x"], ["why", "x"], LEARN, ["item", "propose", "x"]])
def test_a_broken_index_exits_2_and_names_the_probe(database, cli, arguments):
    with database.write() as connection:
        connection.exec_driver_sql(
            "DROP TABLE passages" if database.is_sqlite else "DROP TABLE passages, items CASCADE"
        )
        if database.is_sqlite:
            connection.exec_driver_sql("DROP TABLE item_changes")
    said_to_user = cli(*arguments, status=2)
    assert "[memory_unreachable]" in said_to_user
    assert "the read probe failed" in said_to_user


def test_each_way_of_being_unusable_has_its_probe(home, cli, monkeypatch, postgres):
    (home / "stilltrue").mkdir()
    (home / "stilltrue/stilltrue.db").write_text("not a database " * 100)
    assert "the connect probe failed" in cli("recall", "x", status=2)
    monkeypatch.setenv("STILLTRUE_HOME", str(home / "stilltrue/stilltrue.db/below"))
    assert "the home probe failed" in cli("doctor", status=2)
    monkeypatch.setenv("STILLTRUE_HOME", str(home))
    monkeypatch.setenv("STILLTRUE_DATABASE_URL", postgres.url("absent"))
    assert "the connect probe failed" in cli(*LEARN, status=2)


def test_items_are_managed_from_the_command_line(context, cli, repo, monkeypatch, tmp_path):
    monkeypatch.chdir(repo.path)
    item = cli("item", "add", "Be brief \x1b[2J", "--project", ".", "--model", "m-1", "--format", "json")["itemId"]
    assert "\x1b" not in cli("item", "list") + cli("item", "show", item) + cli("recall", "brief")
    assert "version 2" in cli("item", "edit", item, "--text", "Be brief", "--owner", "project")
    assert "version_conflict" in cli("item", "edit", item, "--text", "x", "--expected-version", 1, status=2)
    assert item in cli("item", "search", "BRIEF")
    assert "2. edited by operator" in cli("item", "history", item)

    repo.write({"AGENTS.md": "\ufeff# Agents\r\n"})
    subprocess.run(["git", "apply"], input=cli("item", "promote", item, "--as", "agents").encode(), check=True)
    assert (repo.path / "AGENTS.md").read_bytes().decode() == "\ufeff# Agents\r\n\r\n## Be brief\r\n\r\nBe brief\r\n"

    bundle = tmp_path / "memory.md"
    bundle.write_text(cli("item", "export"))
    assert "confirmation_required" in cli("item", "delete-all", status=2)
    cli("item", "delete-all", "--confirm", "delete all")
    assert "items_deleted" in cli("item", "audit")
    assert "Would be: 1 added" in cli("item", "import", bundle, "--preview")
    assert "Imported: 1 added" in cli("item", "import", bundle)
    bundle.write_text(bundle.read_text(), encoding="utf-16")
    assert "not UTF-8" in cli("item", "import", bundle, status=2)

    cli("item", "erase-me", "--yes")
    pass_hours(context, 24)
    assert cli("item", "list", "--format", "json")["items"] == []


def test_the_inbox_is_reviewed_on_a_server_by_the_same_commands(context, project, server, cli, monkeypatch):
    server.kill()  # its worker would take the job
    found = [said("a.md", "old", "gone"), said("a.md", "load_cfg")]
    job = publish(context, project, {"a.md": "- `old` is used\n- `load_cfg` loads"}, found)
    remote = ("--server", server.url)
    monkeypatch.setenv("STILLTRUE_TOKEN", server.token)
    assert "the server probe failed" in cli("recall", "x", *remote, status=2)
    server.start()
    assert cli("inbox") == cli("inbox", "list", *remote)
    assert f"{job}:1  candidate  a.md:2" in cli("inbox")
    cli("inbox", "dismiss", f"{job}:0", *remote)
    assert "Kept as" in cli("inbox", "accept", f"{job}:1", *remote)
    assert cli("inbox") == ""
    cli(*LEARN, "--idempotency-key", "chave é", *remote)
    with Client(server.url) as client:
        (item,) = client.list_items().items
        assert client.why("queue").decisions[0].chosen == "Redis"
        assert {hit.truth.verdict for hit in client.recall("loads").hits} == {"holds"}
        assert client.suggest_category("Never push on Fridays") == "feedback"
        assert item.text in client.export_items()
        with pytest.raises(StilltrueError) as conflict:
            client.edit_item(item.item_id, ItemEdit(expected_version=9, text="x"))
        assert (conflict.value.status, conflict.value.code) == (409, "version_conflict")
        assert client.delete_item(item.item_id).state == "deleted"


def test_each_call_of_the_client_takes_what_its_operation_takes():
    modules = ("items.editing", "items.search", "items.transfer", "items.promotion", "inbox.listing", "inbox.reviewing")
    modules += ("recall.journal", "recall.ranking", "recall.stale", "items.export", "admin.erasure")
    modules += ("inbox.corrections",)
    operations = {name: each for module in modules for name, each in vars(import_module(f"service.{module}")).items()}
    for name, call in vars(MemoryCalls).items():
        if not name.startswith("_") and name != "suggest_category":  # which needs no store
            ours, theirs = (list(inspect.signature(each).parameters)[1:] for each in (call, operations[name]))
            assert ours == theirs, name


@pytest.fixture
def stale_memory(home, repo, rename_loader):
    """Claude Code's memory names a function that has been renamed since."""
    folder = claude_memory(home, repo.path, {"MEMORY.md": "- Settings are read by `load_cfg` in `app/cfg.py`.\n"})
    os.utime(folder / "MEMORY.md", (repo.time + 60, repo.time + 60))
    rename_loader()


def allow_memory(cli, repo):
    sources = cli("memory", "sources", "--project", repo.path, "--host", "claude", "--format", "json")["sources"]
    cli("memory", "allow", *(source["sourceId"] for source in sources if source["scope"] == "project"))


def test_the_hook_tells_an_agent_of_stale_notes_only_under_standing_consent(database, stale_memory, repo, cli, home):
    assert stilltrue("hook", cwd=repo.path, status=0).stdout == ""
    allow_memory(cli, repo)
    lines = stilltrue(
        "hook", "--host", "claude", cwd=repo.path, input=b'{"source": "startup"}', status=0
    ).stdout.splitlines()
    assert len(lines) == 3
    assert all(part in lines[1] for part in ("MEMORY.md:1", "load_cfg", "read_config"))
    page = cli("inbox", "list", "--format", "json")
    cli("inbox", "dismiss", f"{page['jobId']}:0")
    assert cli("hook", repo.path) == cli("hook", home) == ""


def test_the_pre_commit_hook_fails_once_a_change_makes_a_note_stale(repo):
    (hook,) = yaml.safe_load((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text())
    program, *arguments = shlex.split(hook["entry"])
    assert (program, hook["always_run"], hook["pass_filenames"]) == ("stilltrue", True, False)
    repo.commit({"AGENTS.md": "- Settings are read in `app/cfg.py`.\n"})
    stilltrue(*arguments, cwd=repo.path, status=0)
    repo.git("mv", "app/cfg.py", "app/settings.py")
    assert "app/settings.py" in stilltrue(*arguments, cwd=repo.path, status=1).stdout


def test_a_real_mcp_client_checks_and_remembers(database_url, stale_memory, repo, cli):
    async def converse():
        parameters = StdioServerParameters(
            command=FORKED_COMMAND[0], args=[*FORKED_COMMAND[1:], "mcp"], env=dict(os.environ), cwd=repo.path
        )
        async with McpClient(parameters) as client:

            async def call(tool, *, fails=False, **arguments):
                result = await client.call_tool(tool, arguments)
                assert result.is_error == fails, result
                return result.content[0].text

            assert {tool.name for tool in (await client.list_tools()).tools} == {
                "check",
                "fix",
                "dismiss",
                "recall",
                "why",
                "learn",
                "propose",
            }
            unallowed = await call("check")
            assert "load_cfg" not in unallowed and "Not everything was checked" in unallowed
            allow_memory(cli, repo)
            checked = await call("check")
            assert "read_config" in checked and len(checked.splitlines()) == 2
            assert (await call("recall", query="settings", project=".")).startswith("[STALE: renamed")
            other = Repo(repo.path.with_name("other"))
            other.commit({"README": ""})
            cli("item", "add", "Deploys go through Helm.", "--project", other.path)
            assert await call("recall", query="helm") == "Nothing matches."
            assert "[unknown_project]" in await call("check", fails=True, project="~nobody-here/shop")
            assert await call("check", project=f"~/{os.path.relpath(repo.path, os.environ['HOME'])}") == checked
            assert "[unsupported_host]" in await call("recall", fails=True, query="helm", source="clade")
            assert "Helm" in await call("recall", query="helm", project="other")
            decision = {"question": "Which queue?", "chosen": "Redis", "reasoning": "[1]", "idempotency_key": "k"}
            assert await call("learn", **decision) == await call("learn", **decision)
            assert "(agent," in await call("why", task="queue")
            assert "[idempotency_conflict]" in await call("learn", fails=True, **decision | {"chosen": "SQS"})
            assert "Proposed" in await call("propose", text="The user prefers tea", model="m-1")
            assert await call("recall", query="tea") == "Nothing matches."

    asyncio.run(converse())
    (proposal,) = cli("item", "list", "--state", "proposed", "--format", "json")["items"]
    assert (proposal["addedBy"], proposal["model"]) == ("ai", "m-1")
