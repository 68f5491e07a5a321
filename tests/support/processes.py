"""Throwaway PostgreSQL and Redis servers, from the programs on PATH."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from functools import cached_property
from pathlib import Path

import pytest


def wait_until(condition, what="the condition", seconds=60):
    """Returns the first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}."
        time.sleep(0.02)
    return value


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def find_program(name):
    # Debian keeps PostgreSQL's server programs off PATH.
    folders = [os.environ["PATH"], *map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True))]
    found = shutil.which(name, path=os.pathsep.join(folders))
    if found is None:
        pytest.fail(f"The tests need `{name}` on PATH. Install PostgreSQL and Redis.", pytrace=False)
    return found


class Daemon:
    """Keeps its port and its files across `stop` and `start`."""

    stop_signal = signal.SIGTERM
    user = None

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="stilltrue-"))
        self.port = free_port()
        self.process = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        log = self.folder / "log"
        self.process = self.start_process(log)
        wait_until(lambda: self.process.poll() is not None or self.answers(), type(self).__name__)
        assert self.process.poll() is None, log.read_text()

    def is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def start_process(self, log):
        with log.open("ab") as output:
            return subprocess.Popen(self.command(), cwd=self.folder, stdout=output, stderr=output, user=self.user)

    def stop(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait(60)

    def restart(self):
        self.stop()
        self.start()


class Postgres(Daemon):
    stop_signal = signal.SIGINT

    def __init__(self):
        initdb = find_program("initdb")
        super().__init__()
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            self.user = pwd.getpwnam("nobody").pw_uid
            os.chown(self.folder, self.user, -1)
        options = ["--pgdata=data", "--username=stilltrue", "--auth=trust", "--encoding=UTF8", "--no-sync"]
        environment = os.environ | {"LC_ALL": "C.UTF-8" if os.uname().sysname == "Linux" else "en_US.UTF-8"}
        subprocess.run(
            [initdb, *options], cwd=self.folder, env=environment, user=self.user, check=True, capture_output=True
        )
        self.databases, self._connection = 0, None

    def command(self):
        settings = ["listen_addresses=127.0.0.1", "unix_socket_directories=", "fsync=off", "shared_buffers=32MB"]
        settings += ["autovacuum=off"]  # or a recycled database would have plans that depend on earlier tests
        return [find_program("postgres"), "-D", "data", "-p", str(self.port), *(f"--{each}" for each in settings)]

    def url(self, name="postgres"):
        return f"postgresql://stilltrue@127.0.0.1:{self.port}/{name}"

    def execute(self, statement):
        import psycopg

        self._connection = self._connection or psycopg.connect(self.url(), autocommit=True)
        cursor = self._connection.execute(statement)
        return cursor.fetchall() if cursor.description else None

    def stop(self):
        if self._connection:
            self._connection.close()
            self._connection = None
        super().stop()

    def answers(self):
        import psycopg

        try:
            return self.execute("SELECT 1")
        except psycopg.OperationalError:
            return False

    @cached_property
    def _strategy(self):
        """Since version 15 a copy goes through the write-ahead log, at twice the cost."""
        return "STRATEGY file_copy" if int(self.execute("SHOW server_version_num")[0][0]) >= 150_000 else ""

    def create_database(self, template="template1"):
        """Returns the URL of a new one, which is empty unless `template` names one to copy."""
        self.databases += 1
        self.execute(f"CREATE DATABASE test_{self.databases} TEMPLATE {template} {self._strategy}")
        return self.url(f"test_{self.databases}")

    def drop_database(self, url):
        self.execute(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")


class Redis(Daemon):
    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}"

    def command(self):
        return [find_program("redis-server"), "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]

    answers = Daemon.is_listening
