"""What the process that `forks` copies has loaded."""

import gc
import pkgutil
from importlib import import_module

# psycopg and the others that only some commands load, and pytest, whose script multiprocessing imports in each fork.
LIBRARIES = ("httpx", "psycopg", "pytest", "sqlalchemy.dialects.postgresql.psycopg", "sqlalchemy.dialects.sqlite")
PACKAGES = ("analysis", "api.http", "api.studio", "cli", "hosts", "local", "reports", "service", "stilltrue", "worker")
# The model hub's client reads its address from the environment as it loads. MCP is slow to load, and needs pipes.
LEFT_TO_EACH_FORK = ("service.items.embeddings", "cli.commands.mcp")

gc.disable()
for name in LIBRARIES:
    import_module(name)
for package in PACKAGES:
    for module in pkgutil.walk_packages(import_module(package).__path__, f"{package}."):
        if module.name not in LEFT_TO_EACH_FORK:
            import_module(module.name)
gc.freeze()
gc.enable()
