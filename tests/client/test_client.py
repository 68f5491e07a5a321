import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from stilltrue import Client
from stilltrue.contract import JobRequest, ProjectReference
from stilltrue.errors import StilltrueError
from tests.support.cli import stilltrue_json
from tests.support.jobs import complete_job, queue_job
from tests.support.repos import Repo


@pytest.fixture
def client(server):
    with Client(server.url, server.token) as client:
        yield client


@pytest.fixture
def proxy(server):
    """Stands before the server, and passes each answer through `proxy.alter`. None drops the connection."""

    class Handler(BaseHTTPRequestHandler):
        def forward(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            headers = {name: value for name, value in self.headers.items() if name != "Host"}
            answer = upstream.request(self.command, self.path, content=body, headers=headers)
            if (content := front.alter(self.command, self.path, answer.content)) is not None:
                self.send_response(answer.status_code)
                self.end_headers()
                self.wfile.write(content)

        do_GET = do_POST = forward

    with server.http() as upstream, ThreadingHTTPServer(("127.0.0.1", 0), Handler) as front:
        front.url = f"http://127.0.0.1:{front.server_port}"
        threading.Thread(target=front.serve_forever, args=(0.01,), daemon=True).start()
        yield front
        front.shutdown()


def test_a_job_runs_once_and_no_event_is_lost_though_every_other_answer_is(server, proxy, tmp_path):
    repo = Repo(tmp_path / "shop")
    repo.commit({"app/cart.py": "class Cart:\n    pass\n"})
    project_id = stilltrue_json("project", "add", repo.path)["projectId"]
    calls = []
    proxy.alter = lambda *call: calls.append(call) or (None if len(calls) % 2 else call[2])
    with Client(proxy.url, server.token) as client, Client(server.url, server.token) as direct:
        note = direct.upload_snapshot("memory.md", "See `app/cart.py`.\n")
        job = client.submit(JobRequest(projects=[ProjectReference(project_id=project_id)], snapshots=[note]))
        events = list(client.follow(job.job_id))
        [job] = direct.list_jobs().items
        assert [event.sequence for event in events] == list(range(1, job.sequence + 1))
        assert [each["verdict"] for each in client.artifact(job)["findings"]] == ["holds"]


def test_a_download_that_was_altered_is_refused(sqlite_context, request):
    job_id = queue_job(sqlite_context)
    complete_job(sqlite_context)
    proxy, server = request.getfixturevalue("proxy"), request.getfixturevalue("server")
    proxy.alter = lambda method, path, content: content + b" "
    with Client(proxy.url, server.token) as client, pytest.raises(StilltrueError) as refusal:
        client.download(client.get_job(job_id))
    assert refusal.value.code == "digest_mismatch"


def test_refusals_carry_a_stable_code(server, client, proxy):
    def code_of(call):
        with pytest.raises(StilltrueError) as refusal:
            call()
        return refusal.value.code

    proxy.alter = lambda *_: b"<html>Sign in</html>"
    assert code_of(lambda: client.get_job("..")) == code_of(lambda: client.get_job("?x#y")) == "unknown_job"
    assert code_of(lambda: Client(server.url, "a\nb")) == "invalid_token"
    with Client(proxy.url, server.token) as behind_a_portal:
        assert code_of(behind_a_portal.list_jobs) == "unexpected_response"
    server.stop()
    assert code_of(client.list_jobs) == "server_unreachable"
