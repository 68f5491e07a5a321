"""Whose credentials open a remote, what of its reply is passed on, and what a silent one costs. All on loopback."""

import base64
import shlex
import socket
import subprocess
import threading
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address

import pytest

from service.jobs import pinning
from service.jobs.lifecycle import cancel_job, get_job, job_projects
from service.jobs.submit import submit_job
from service.projects import registry
from service.projects.registry import add_project, list_branches
from stilltrue.contract import JobRequest
from stilltrue.errors import StilltrueError
from store.sweep import new_runner
from store.tasks import Busy, claim
from tests.support.api import job_body
from tests.support.databases import context_of
from tests.support.jobs import queue_job
from tests.support.processes import wait_until
from tests.support.repos import Repo
from worker import destinations
from worker.access import Access
from worker.analysts import pool
from worker.connections import connection_to
from worker.dispatcher import Dispatcher
from worker.embedded import run_job
from worker.mirrors import Mirrors
from worker.refresh import Refresher
from worker.remotes import list_remote
from worker.slots import Slots

WORDS = "words of another service"


class Remote(SimpleHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        first = self.path.split("/")[1]
        if first.isdigit():
            self.send_response(int(first))
            self.send_header("Location", self.path.replace(first, "shop/.git", 1))
        elif self.headers["Authorization"] == f"Basic {base64.b64encode(b'robot:hidden').decode()}":
            return super().do_GET()
        else:
            self.send_response(401)
            self.send_header("WWW-Authenticate", "Basic")
        self.send_header("Content-Type", "text/plain")
        self.end_headers()
        return self.wfile.write(f"{WORDS}\n".encode())


@pytest.fixture(autouse=True)
def fresh_analysts():
    """An analyst keeps the environment that it started in, so a warm one would seek credentials in another home."""
    pool.close_idle()
    yield
    pool.close_idle()


@pytest.fixture
def shop(tmp_path):
    repo = Repo(tmp_path / "shop")
    repo.head = repo.commit({"a.py": "a = 1\n"})
    repo.git("update-server-info")
    return repo


@pytest.fixture
def mock(tmp_path, shop):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Remote, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
        yield server
        server.shutdown()


@pytest.fixture
def other(sqlite_context):
    """An operator of another workspace, in a deployment that lets it reach the mocks."""
    settings = replace(sqlite_context.settings, remote_hosts=("127.0.0.1",))
    return context_of(replace(sqlite_context, settings=settings), "ana", "operator", "other")


def access_of(context):
    return Access.of(context.settings, context.caller.workspace_id)


def give_credentials(home, url):
    home.mkdir(parents=True, exist_ok=True)
    (home / ".git-credentials").write_text(url.replace("//", "//robot:hidden@") + "\n")
    (home / ".gitconfig").write_text("[credential]\nhelper = store\n")


def submit(context, project_id, revision="main", **options):
    request = JobRequest.model_validate(job_body(project_id, project={"revision": revision}, kind="symbols"))
    return submit_job(context, request, **options).job_id


def outcome(context, project_id, revision):
    job_id = submit(context, project_id, revision, runner=new_runner())
    run_job(context.settings, context.database, job_id)
    job = get_job(context, job_id)
    return job.failures[0]["code"] if job.failures else job.state


def test_a_workspace_reads_only_what_its_own_credentials_open(sqlite_context, other, mock, shop, home, monkeypatch):
    url, own_home = f"{mock.url}/shop/.git", access_of(other).git_home
    give_credentials(home, mock.url)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(home / ".gitconfig"))
    project_id = add_project(sqlite_context, url).project_id
    assert outcome(sqlite_context, project_id, shop.head) == "succeeded"

    assert add_project(other, url).project_id == project_id
    assert outcome(other, project_id, shop.head) == "remote_refused"
    mirrors = Mirrors(access_of(other))
    for held in (mirrors.hold(url, [shop.head]), mirrors.hold_files(url, shop.head)):
        with pytest.raises(StilltrueError, match="refused access"), held:
            pass

    give_credentials(own_home, mock.url)
    assert outcome(other, project_id, "main") == "succeeded"
    (own_home / ".git-credentials").unlink()
    assert [outcome(other, project_id, each) for each in ("main", shop.head)] == ["remote_refused"] * 2
    Refresher(other.settings, other.database, lambda: None).refresh()
    assert [list(list_branches(each, project_id).branches) for each in (sqlite_context, other)] == [["main"], []]


def test_ssh_is_given_only_the_workspaces_keys_and_the_address_that_passed(other, monkeypatch):
    monkeypatch.setenv("SSH_AUTH_SOCK", "/the/accounts/agent")
    monkeypatch.setattr(destinations, "resolve", lambda _: [ip_address("127.0.0.1")])
    access = access_of(other)

    def settings():
        environment = connection_to(access, "ssh://git@remote.invalid:2222/a", 60).environment
        assert "SSH_AUTH_SOCK" not in environment
        command = [*shlex.split(environment["GIT_SSH_COMMAND"]), "-G", "remote.invalid"]  # prints, and does not connect
        lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
        return {line for line in lines if line.startswith(("identityfile", "userknownhosts", "hostname", "hostkeyali"))}

    folder = access.git_home / ".ssh"
    pinned = {"hostname 127.0.0.1", "hostkeyalias [remote.invalid]:2222", f"userknownhostsfile {folder}/known_hosts"}
    assert settings() - {"identityfile none"} == pinned
    folder.mkdir(parents=True)
    for name in ("id_ed25519", "id_ed25519.pub"):
        (folder / name).touch()
    assert settings() == pinned | {f"identityfile {folder}/id_ed25519"}


def test_by_default_another_workspace_cannot_reach_this_machine(sqlite_context, other, mock):
    url = f"{mock.url}/500"
    project_id = add_project(other, url).project_id
    mock.asked.clear()
    confined = replace(other, settings=sqlite_context.settings)
    with pytest.raises(StilltrueError, match="STILLTRUE_REMOTE_HOSTS"):
        add_project(confined, url)
    assert outcome(confined, project_id, "a" * 40) == "remote_not_allowed"
    assert mock.asked == []


def test_git_connects_to_the_address_that_passed_and_follows_no_redirect(other, mock, shop, monkeypatch):
    monkeypatch.setattr(destinations, "resolve", lambda _: [ip_address("127.0.0.1")])
    access, place = access_of(other), f"remote.invalid:{mock.server_port}"
    give_credentials(access.git_home, f"http://{place}")
    assert list_remote(access, f"http://{place}/shop/.git", 60)["head"] == shop.head
    assert connection_to(access, f"git://{place}/a", 60).url == f"git://127.0.0.1:{mock.server_port}/a"
    mock.asked.clear()
    with pytest.raises(StilltrueError, match="redirects"):
        list_remote(access, f"http://{place}/302", 60)
    assert len(mock.asked) == 1


@pytest.mark.parametrize("path", ["200", "403", "404", "500", "shop/.git"])
def test_no_failure_repeats_what_the_remote_said(sqlite_context, mock, shop, path):
    with pytest.raises(StilltrueError) as caught:
        Mirrors(access_of(sqlite_context)).hold(f"{mock.url}/{path}", [shop.head]).__enter__()
    assert mock.asked
    assert "words" not in caught.value.message


@pytest.mark.long
def test_silent_remotes_hold_no_slot_and_are_given_up(sqlite_context, shop, monkeypatch):
    monkeypatch.setattr(pinning, "_REMOTE_SECONDS", 0)
    monkeypatch.setattr(registry, "_REGISTRATION_SECONDS", 0)
    context = replace(sqlite_context, settings=replace(sqlite_context.settings, stall_seconds=600))
    with ExitStack() as stack:
        silent = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        urls = [f"{scheme}://127.0.0.1:{silent.getsockname()[1]}/{scheme}" for scheme in ("git", "http")]
        projects = [add_project(context, url).project_id for url in urls]
        stalled = [submit(context, project_id, shop.head) for project_id in projects]
        healthy = submit(context, add_project(context, shop.path.as_uri()).project_id, shop.head)
        dispatcher = Dispatcher(context.settings, context.database, slots=1)
        stack.callback(dispatcher.stop)
        dispatcher.start()
        wait_until(lambda: get_job(context, healthy).state == "succeeded", "the healthy job")
        assert [get_job(context, job_id).state for job_id in stalled] == ["running"] * 2
        for job_id in stalled:
            cancel_job(context, job_id)
        assert dispatcher.drain(60)

        hasty = replace(context, settings=replace(context.settings, stall_seconds=0.2))
        job_id = submit(hasty, projects[0], shop.head, runner=new_runner())
        run_job(hasty.settings, hasty.database, job_id)
    assert get_job(context, job_id).failures[0]["message"] == "The remote sent nothing for 0.2 s."
    assert job_projects(context, job_id).projects[0].attempt == 2


def test_a_worker_passes_over_a_remote_that_it_waits_for_and_a_workspace_with_too_many(context, database):
    slots, other = Slots(1), context_of(context, "ana", workspace="other")
    waiting, local = queue_job(context, url="u0"), queue_job(context)
    slots.take("default").step_aside("u0")
    assert (slots.has_free, slots.has_unclaimed) == (True, False)
    assert claim(database, busy=slots.busy()).job_id == local
    assert claim(database, busy=slots.busy()) is None
    for number in range(1, 6):
        slots.take("default").step_aside(f"u{number}")
    queue_job(context, url="another")
    others = queue_job(other, url="u0")
    assert claim(database, busy=slots.busy()).job_id == others
    assert claim(database, busy=slots.busy()) is None
    assert claim(database, busy=Busy()).job_id == waiting


def test_a_task_that_has_fetched_waits_for_a_slot_ahead_of_new_ones():
    slots, polled = Slots(1), threading.Event()
    (fetched := slots.take("default")).step_aside("url")
    running = slots.take("default")
    (thread := threading.Thread(target=fetched.come_back, args=(polled.set,))).start()
    assert polled.wait(60) and not fetched.is_analysing
    running.leave()
    assert not slots.has_free
    thread.join(60)
    assert fetched.is_analysing
