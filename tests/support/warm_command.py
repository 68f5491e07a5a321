"""What the zygote of commands has loaded."""

import os
import pkgutil
from contextlib import redirect_stderr
from importlib import import_module
from io import StringIO

from api.studio.rendering import environment
from cli import root
from stilltrue.__main__ import main
from stilltrue.contract import Model
from tests.support import hanging, rehearsal
from tests.support.forks import fork_analysts
from tests.support.statements import share_compiled_statements
from worker import analysts

# Those that only some commands load.
LIBRARIES = (
    "alembic.command",
    "httpcore",
    "httpx",
    "psycopg",
    "sqlalchemy.dialects.postgresql.psycopg",
    "anyio._backends._asyncio",
    "uvicorn.protocols.http.h11_impl",
    "uvicorn.lifespan.on",
)
PACKAGES = ("analysis", "api.http", "api.studio", "cli", "hosts", "local", "reports", "service", "stilltrue", "worker")
# The model hub's client reads its address from the environment as it loads. MCP is slow to load, and needs pipes.
LEFT_TO_EACH_FORK = ("service.items.embeddings", "cli.commands.mcp")
REHEARSED = ("check", "check shop", "symbols", "job list", "inbox list", "item add Brief.", "recall cfg", "fix")


def run():
    if hanging.MARKERS in os.environ:
        analysts._BOOT = hanging.analyst_boot()
    main()


def _build_models(parent):
    for model in parent.__subclasses__():
        model.model_rebuild(raise_errors=False)
        _build_models(model)


for name in LIBRARIES:
    import_module(name)
for package in PACKAGES:
    for module in pkgutil.walk_packages(import_module(package).__path__, f"{package}."):
        if module.name not in LEFT_TO_EACH_FORK:
            import_module(module.name)
fork_analysts()
share_compiled_statements()
_build_models(Model)
for template in (english := environment("en")).list_templates():
    english.get_template(template)
with rehearsal.stage(), redirect_stderr(StringIO()):
    for command in REHEARSED:
        root.run(command.split())
    analysts.pool.close_idle()  # no store, thread or child may be open at a fork
