"""Every command, reading route, Studio page and MCP tool, in a small home and in a large one."""

import asyncio
import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from unittest.mock import patch

from api.mcp.server import make_server
from benchmarks.bench import Bench
from benchmarks.measuring import STILLTRUE, Figure, environment, report, run, seconds_of
from benchmarks.memory import fill
from benchmarks.repositories import check_out, generate
from benchmarks.serving import serving
from service.context import local_context
from stilltrue.errors import StilltrueError
from stilltrue.settings import Settings

_SMALL, _LARGE = 50, 5000
_COMMANDS = """
    check, check --format sarif, check --format markdown, check --verbose, fix, symbols, diff {artifact} {artifact},
    verify {artifact}, job list, job show {jobId}, job download {jobId}, project list, inbox, item list, item export,
    recall requests, why requests, memory sources, doctor, baseline
"""
_PAGES = "/ /jobs /jobs/new /jobs/{jobId} /sources /projects /projects/{projectId} /parts/items"
_TOOLS = {
    "check": {"project": "{tree}"},
    "recall": {"query": "requests"},
    "why": {"task": "requests"},
    "learn": {"question": "Which queue?", "chosen": "SQL", "reasoning": "One less service."},
    "propose": {"text": "Releases are cut on Tuesdays."},
}


def _timings(bench: Bench, size: int) -> Iterator[tuple[str, float]]:
    """`size` is the number of files, commits, claims and items."""
    folder, home = bench.folder(), bench.folder()
    tree = check_out(generate(folder / "bare", files=size, commits=size, claims=size), folder / "tree").path
    with local_context(Settings(home=home)) as context:
        fill(context, size)
    with (folder / "artifact.json").open("wb") as artifact:
        run(STILLTRUE, "check", "--format", "json", home=home, cwd=tree, output=artifact)
    with serving(home) as client:
        job = client.list_jobs().items[0]
        names = {
            "tree": tree,
            "artifact": artifact.name,
            "jobId": job.job_id,
            "artifactId": job.result.artifact_id,
            "projectId": client.list_projects().items[0].project_id,
            "findingId": client.artifact(job)["findings"][0]["id"],
            "itemId": client.request("GET", "/v1/items").json()["items"][0]["itemId"],
        }
        yield from _routes(client, names)
    for command in map(str.strip, _COMMANDS.split(",")):
        yield command, run(STILLTRUE, *(part.format(**names) for part in command.split()), home=home, cwd=tree)
    yield from _tools(home, names)


def _routes(client, names) -> Iterator[tuple[str, float]]:
    """Those whose parameters are all among `names`."""
    described = client.request("GET", "/openapi.json").json()["paths"]
    reads = {path: methods["get"].get("parameters", []) for path, methods in described.items() if "get" in methods}
    for route, parameters in (reads | {page: [] for page in _PAGES.split()}).items():
        if all(each["name"] in names for each in parameters if each.get("required")):
            try:
                query = {
                    each["name"]: names[each["name"]]
                    for each in parameters
                    if each.get("required") and each["in"] == "query"
                }
                yield f"GET {route}", seconds_of(partial(client.request, "GET", route.format(**names), query=query))
            except StilltrueError as error:
                print(f"  not measured: GET {route} ({error.code})")


def _tools(home: Path, names) -> Iterator[tuple[str, float]]:
    with (
        patch.dict(os.environ, environment(home), clear=True),  # away from this machine's own agents
        local_context(Settings(home=home)) as context,
        asyncio.Runner() as runner,
    ):
        server = make_server(context)
        for tool, arguments in _TOOLS.items():
            call = server.call_tool(tool, {name: value.format(**names) for name, value in arguments.items()})
            yield f"MCP {tool}", seconds_of(partial(runner.run, call))


def width(bench: Bench) -> None:
    """Each command, route, page and tool, once, with 5,000 files, commits, claims and items against 50 of each."""
    small, large = dict(_timings(bench, _SMALL)), dict(_timings(bench, _LARGE))
    for name in sorted(large.keys() & small.keys(), key=lambda name: -large[name]):
        report(name, Figure(large[name]), Figure(small[name]))
