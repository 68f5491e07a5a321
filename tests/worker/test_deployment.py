"""No container is started: the compose file's own commands run against real servers on loopback."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from stilltrue import Client
from stilltrue.contract import JobRequest
from tests.support.fleet import ROOT
from tests.support.processes import find_program, free_port, wait_until
from tests.support.repos import Repo

pytestmark = pytest.mark.needs_compose

PASSWORD = "--p@ss:/w%41rd?#[é] \"'$HOME\\ "
SECRETS = {"POSTGRES_PASSWORD": f"{PASSWORD}1", "REDIS_PASSWORD": PASSWORD, "STILLTRUE_TOKEN": "c3" * 24}


def compose_config(secrets):
    compose = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]
    if not shutil.which(compose[0]) or subprocess.run([*compose, "version"], capture_output=True).returncode:
        pytest.fail("The tests need `docker compose` or `docker-compose`, but no engine.", pytrace=False)
    command = [*compose, "--env-file", os.devnull, "config", "--format", "json"]
    return subprocess.run(command, cwd=ROOT, env={"PATH": os.environ["PATH"]} | secrets, capture_output=True, text=True)


@pytest.fixture(scope="module")
def services():
    done = compose_config(SECRETS)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["services"]


@pytest.mark.parametrize("missing", SECRETS)
def test_no_secret_has_a_default(missing):
    done = compose_config({name: value for name, value in SECRETS.items() if name != missing})
    assert done.returncode != 0
    assert missing in done.stderr


def test_every_service_has_a_health_check_and_is_not_root(services):
    assert set(services) == {"postgres", "redis", "api", "worker"}
    for service in services.values():
        assert service["healthcheck"]["test"]
        assert service["user"] not in ("root", "0")
    published = [(name, port["host_ip"]) for name, each in services.items() for port in each.get("ports", [])]
    assert published == [("api", "127.0.0.1")]


def require_password(postgres, url, password):
    rules = postgres.folder / "data/pg_hba.conf"
    rules.write_text(f"host {url.rpartition('/')[2]} all 127.0.0.1/32 scram-sha-256\n{rules.read_text()}")
    postgres.execute(f"ALTER ROLE stilltrue PASSWORD $quoted${password}$quoted$")
    postgres.execute("SELECT pg_reload_conf()")


def test_the_files_commands_make_a_healthy_fleet_that_runs_a_job(services, postgres, postgres_url, tmp_path):
    require_password(postgres, postgres_url, SECRETS["POSTGRES_PASSWORD"])
    api_port, redis_port = str(free_port()), str(free_port())
    here = {
        "postgres:5432/stilltrue": postgres_url.partition("@")[2],
        "redis:6379": f"127.0.0.1:{redis_port}",
        "0.0.0.0": "127.0.0.1",
        "5432": str(postgres.port),
        "6379": redis_port,
        "8765": api_port,
        "$$": "$",
    }
    programs = [str(Path(sys.executable).parent), str(Path(find_program("initdb")).parent), os.environ["PATH"]]

    def localise(text):
        return re.sub("|".join(map(re.escape, here)), lambda match: here[match[0]], text)

    def launch(name, command, **options):
        environment = {key: localise(value) for key, value in services[name]["environment"].items()}
        environment |= {"PATH": os.pathsep.join(programs), "STILLTRUE_HOME": str(tmp_path / name)}
        return subprocess.Popen(list(map(localise, command)), cwd=tmp_path, env=os.environ | environment, **options)

    def is_healthy(name):
        form, *test = services[name]["healthcheck"]["test"]
        return launch(name, ["sh", "-c", *test] if form == "CMD-SHELL" else test, stderr=subprocess.DEVNULL).wait() == 0

    assert not any(is_healthy(name) for name in ("redis", "api", "worker"))
    with ExitStack() as stack:
        for name in ("redis", "api", "worker"):
            command = services[name]["command"] + (["--bind", "127.0.0.1"] if name == "redis" else [])
            stack.callback(stack.enter_context(launch(name, command)).terminate)
        for name in services:
            wait_until(lambda name=name: is_healthy(name), f"{name} to be healthy")
        repo = Repo(tmp_path / "remote")
        repo.commit({"a.py": "def served(): pass\n"})
        add = ["stilltrue", "project", "add", repo.path.as_uri(), "--format", "json"]
        project = json.loads(launch("api", add, stdout=subprocess.PIPE).communicate()[0])
        client = Client(f"http://127.0.0.1:{api_port}", token=SECRETS["STILLTRUE_TOKEN"])
        assert client.request("GET", "/readyz").json()["redis"] == "up"
        job = client.submit(JobRequest(kind="symbols", projects=[{"projectId": project["projectId"]}]))
        assert list(client.follow(job.job_id))[-1].state == "succeeded"
