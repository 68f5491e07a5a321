"""A real fleet on this machine: PostgreSQL, Redis, the API, and workers that share no home."""

import json
import os
import signal
import subprocess
import sys
import time
import uuid
from contextlib import ExitStack
from pathlib import Path

import httpx

from stilltrue.contract import FINISHED_STATES
from tests.support import forks, hanging
from tests.support.processes import Redis, wait_until
from tests.support.servers import Server

ROOT = Path(__file__).parents[2]


class Worker:
    """Keeps its home and its log across `start`s. With `core`, it and its children run on that core alone."""

    def __init__(self, folder, settings, core=None):
        folder.mkdir(parents=True)
        self.log = folder / "log"
        self.log.touch()
        self.settings = settings | {"STILLTRUE_HOME": str(folder / "home")}
        self.core = core
        self.start()

    def start(self):
        if self.core is None and hanging.MARKERS not in self.settings:
            self.process = forks.start(["worker"], self.log, cwd=ROOT, env=os.environ | self.settings)
            return
        module = hanging.__name__ if hanging.MARKERS in self.settings else "stilltrue"
        pinning = [] if self.core is None else ["taskset", "--cpu-list", str(self.core)]
        with self.log.open("ab") as log:
            command = [*pinning, sys.executable, "-m", module, "worker"]
            self.process = subprocess.Popen(command, cwd=ROOT, env=os.environ | self.settings, stdout=log, stderr=log)

    def entries(self, action):
        """Also proves that every line is JSON."""
        lines = self.log.read_text().split("\n")[:-1]
        return [entry for entry in map(json.loads, lines) if entry.get("action") == action]

    def wait_until_started(self):
        wait_until(lambda: self.entries("worker_started"), "a worker to start")
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()


class Fleet(ExitStack):
    """`settings` are environment variables for every process."""

    def __init__(self, folder, database_url, **settings):
        super().__init__()
        self.folder = Path(folder)
        self.workers = []
        self.settings = {"STILLTRUE_DATABASE_URL": database_url, "STILLTRUE_CORES": "1"} | settings

    def __enter__(self):
        with ExitStack() as stack:
            self.redis = stack.enter_context(Redis())
            self.settings |= {"STILLTRUE_REDIS_URL": self.redis.url}
            own = {"STILLTRUE_HOME": str(self.folder / "api"), "STILLTRUE_ALLOW_LOCAL_REMOTES": "1"}
            self.api = stack.enter_context(Server(**self.settings, **own))
            stack.callback(lambda: self.api.process.send_signal(signal.SIGCONT))
            self.http = self.api.http()
            stack.callback(self.http.close)
            self.push(stack.pop_all())
        return self

    def add_worker(self, core=None, **settings):
        worker = Worker(self.folder / f"worker-{len(self.workers)}", self.settings | settings, core)
        self.workers.append(worker)
        self.callback(worker.kill)
        return worker

    def call(self, method, path, *, allow=(), **options):
        """Tries again, as a client should, while the API or its database is down."""
        deadline = time.monotonic() + 120
        while True:
            try:
                response = self.http.request(method, path, **options)
                if response.status_code != 503:
                    assert response.is_success or response.status_code in allow, response.text
                    return response
            except httpx.TransportError:
                pass
            assert time.monotonic() < deadline, f"{method} {path} never got through."
            time.sleep(0.1)

    def register(self, repo, **fields):
        body = {"version": 1, "url": repo.path.as_uri(), **fields}
        return self.call("POST", "/v1/projects", json=body).json()["projectId"]

    def submit(self, projects, kind="symbols"):
        references = [{"projectId": each} if isinstance(each, str) else each for each in projects]
        body, headers = {"version": 1, "kind": kind, "projects": references}, {"Idempotency-Key": uuid.uuid4().hex}
        return self.call("POST", "/v1/jobs", json=body, headers=headers).json()["jobId"]

    def job(self, job_id):
        return self.call("GET", f"/v1/jobs/{job_id}").json()

    def cancel(self, job_id):
        """Whether it was accepted."""
        return self.call("POST", f"/v1/jobs/{job_id}/cancel", allow=[409]).is_success

    def finish(self, job_id, seconds=120):
        deadline = time.monotonic() + seconds
        while (job := self.job(job_id))["state"] not in FINISHED_STATES:
            assert time.monotonic() < deadline, f"{job_id} never ended: {job}"
            self.call("GET", f"/v1/jobs/{job_id}/events", params={"after": job["sequence"], "wait": 5})
        return job

    def download(self, job):
        return self.call("GET", f"/v1/artifacts/{job['result']['artifactId']}").content
