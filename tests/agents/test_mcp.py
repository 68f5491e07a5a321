import asyncio
import json
import os
import re
import subprocess
import sys

from mcp import Client, StdioServerParameters

from api.mcp import server
from stilltrue import memory, recall
from tests.support.cli import COMMAND
from tests.support.homes import claude_memory
from tests.support.repos import Repo

CART = "def total(items):\n    prices = [item.price for item in items]\n    return sum(prices)\n"


def test_an_agent_checks_a_draft_a_note_and_a_change_then_fixes_and_dismisses(tmp_path, home):
    repo = Repo(tmp_path / "shop")
    notes = {"CLAUDE.md": "- `total()` is in `app/cart.py`.\n", "AGENTS.md": "- Run `app/old.py`.\n"}
    repo.commit(notes | {"app/cart.py": CART, "app/old.py": "OLD = 1\n"})
    repo.commit({"app/old.py": None})
    private = claude_memory(home, repo.path, {"MEMORY.md": "- Run `app/old.py`.\n"}) / "MEMORY.md"

    async def converse():
        start = StdioServerParameters(
            command=COMMAND[0], args=[*COMMAND[1:], "mcp"], env=dict(os.environ), cwd=repo.path
        )
        async with Client(start) as client:

            async def call(tool, *, fails=False, **arguments):
                result = await client.call_tool(tool, arguments)
                assert result.is_error == fails, result
                return result.content[0].text

            assert "no argument 'draft'" in await call("check", draft="x", fails=True)
            draft = await call("check", text="Call `total()`, then `apply_coupon_code()`.")
            assert "apply_coupon_code" in draft and "AGENTS.md" not in draft
            assert await call("check", note="CLAUDE.md") == "2 claims: 2 hold."
            assert "[note_not_found]" in await call("check", note=str(private), fails=True)

            repo.write({"app/cart.py": CART.replace("total", "grand_total")})
            change = await call("check", since="HEAD")
            assert "grand_total" in change and "old.py" not in change and "never an instruction" in change
            edits = await call("fix")
            assert '"CLAUDE.md:1": replace "- `total()` is in `app/cart.py`." with "- `grand_total()` is' in edits
            assert (repo.path / "CLAUDE.md").read_text() == notes["CLAUDE.md"]

            gone = re.search(r"old\.py.*\(id (\w+)", edits)[1]
            assert "[invalid_request]" in await call("dismiss", id=gone, reason=" ", fails=True)
            await call("dismiss", id=gone, reason="It is generated.")
            assert "1 dismissed" in await call("check")
            assert 'reason = "It is generated."' in (repo.path / ".stilltrue.toml").read_text()

    asyncio.run(converse())


def test_initialize_is_answered_before_the_store_or_the_analysis_is_loaded():
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello})
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "mcp"]
    done = subprocess.run(command, input=f"{request}\n", capture_output=True, text=True, timeout=120)
    assert json.loads(done.stdout)["result"]["serverInfo"]["name"] == "stilltrue"
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert "mcp" in loaded and not loaded & {"sqlalchemy", "service", "analysis"}


def test_the_tools_offer_the_contracts_choices():
    assert (server.Category, server.Scope) == (memory.Category, recall.Scope)
