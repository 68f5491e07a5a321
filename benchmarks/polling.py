"""Polling a job against a bare FastAPI route that reads one row, and what 500 open cursors cost the database."""

import asyncio
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import psutil

from service.context import local_context
from service.jobs.lifecycle import cancel_job
from stilltrue.settings import Settings
from tests.support.jobs import queue_job
from tests.support.processes import Postgres
from tests.support.servers import TOKEN, Server

CONNECTIONS = 16
REQUESTS = 1600
ROUNDS = 5
CURSORS = 500


def bare_app():
    """No token, no middleware and no model: a thread, SQLAlchemy Core and one row."""
    from fastapi import FastAPI
    from sqlalchemy import bindparam, create_engine, select

    from store.tables import jobs

    engine = create_engine(os.environ["STILLTRUE_DATABASE_URL"].replace("postgresql:", "postgresql+psycopg:"))
    query = select(jobs).where(jobs.c.id == bindparam("id"))
    app = FastAPI()

    @app.get("/healthz")
    def health():
        return {}

    @app.get("/v1/jobs/{job_id}")
    def get_job(job_id: str):
        with engine.connect() as connection:
            row = connection.execute(query, {"id": job_id}).one()
        return {"jobId": row.id, "state": row.state, "sequence": row.sequence}

    return app


class Bare(Server):
    def command(self):
        options = [
            "--factory",
            "--no-access-log",
            "--app-dir",
            str(Path(__file__).parent.parent),
            "--port",
            str(self.port),
        ]
        database = f"STILLTRUE_DATABASE_URL={self.settings['STILLTRUE_DATABASE_URL']}"
        return ["env", database, sys.executable, "-m", "uvicorn", "benchmarks.polling:bare_app", *options]


def request_bytes(path, accept="*/*"):
    return (
        f"GET {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {TOKEN}\r\nAccept: {accept}\r\n\r\n".encode()
    )


async def poll(port, path):
    """Raw sockets, because an HTTP library would cost more than the servers that it measures."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    for _ in range(REQUESTS // CONNECTIONS):
        writer.write(request_bytes(path))
        head = await reader.readuntil(b"\r\n\r\n")
        assert head.startswith(b"HTTP/1.1 200"), head
        await reader.readexactly(int(head.partition(b"content-length: ")[2].partition(b"\r")[0]))
    writer.close()


async def measure(server, path):
    """Requests for each second that passed, and for each second of the server's CPU."""
    process = psutil.Process(server.process.pid)
    started, used = time.perf_counter(), sum(process.cpu_times()[:2])
    await asyncio.gather(*(poll(server.port, path) for _ in range(CONNECTIONS)))
    return REQUESTS / (time.perf_counter() - started), REQUESTS / (sum(process.cpu_times()[:2]) - used)


def compare_polling(name, context, server):
    path = f"/v1/jobs/{queue_job(context, runner='benchmark 0 0')}"
    with Bare(**server.settings) as bare:
        rounds = [[asyncio.run(measure(each, path)) for each in (server, bare)] for _ in range(ROUNDS)]
    ours, theirs = ([statistics.median(each[side][unit] for each in rounds) for unit in (0, 1)] for side in (0, 1))
    print(
        f"Polling on {name}: {ours[0]:,.0f} against {theirs[0]:,.0f} requests/s = {ours[0] / theirs[0]:.0%}"
        f" (target 70% or more); by server CPU, {ours[1] / theirs[1]:.0%}"
    )


async def hold_cursors(postgres, context, server):
    job_id = queue_job(context, runner="benchmark 0 0")
    streams = [await asyncio.open_connection("127.0.0.1", server.port) for _ in range(CURSORS)]
    for _, writer in streams:
        writer.write(request_bytes(f"/v1/jobs/{job_id}/events", "text/event-stream"))
    for reader, _ in streams:
        await reader.readuntil(b'"queued"')
    connections = postgres.execute("SELECT count(*) FROM pg_stat_activity WHERE datname LIKE 'test_%'")[0][0]
    started = time.perf_counter()
    cancel_job(context, job_id)
    for reader, writer in streams:
        await reader.readuntil(b'"cancelled"')
        writer.close()
    print(
        f"{CURSORS} open cursors: {connections} database connections (target: far fewer than {CURSORS});"
        f" all had the next event within {(time.perf_counter() - started) * 1000:.0f} ms"
    )


def main():
    with tempfile.TemporaryDirectory() as home, Postgres() as postgres:
        for name, url in (("SQLite", f"sqlite:///{home}/stilltrue.db"), ("PostgreSQL", postgres.create_database())):
            settings = {"STILLTRUE_HOME": home, "STILLTRUE_DATABASE_URL": url}
            with local_context(Settings(Path(home), url)) as context, Server(**settings) as server:
                compare_polling(name, context, server)
                if name == "PostgreSQL":
                    asyncio.run(hold_cursors(postgres, context, server))


if __name__ == "__main__":
    main()
