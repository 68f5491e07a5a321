"""Semantic search against a model hub on the loopback that refuses, or accepts and never answers."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from service.items import embeddings, search
from tests.support.api import ok, refusal
from tests.support.cli import stilltrue
from tests.support.processes import wait_until

SEARCH = {"query": "tea", "mode": "semantic"}


class Hub(ThreadingHTTPServer):
    """Answers with `status`, or with None not at all."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.status, self.requests, self.closing = None, [], threading.Event()


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append(self.path)
        if self.server.status is None:
            self.server.closing.wait()
        else:
            self.send_error(self.server.status)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(home, monkeypatch):
    with Hub() as hub, ExitStack() as stack:
        threading.Thread(target=hub.serve_forever, args=(0.05,)).start()
        stack.callback(hub.shutdown)
        stack.callback(hub.closing.set)
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.server_port}")
        monkeypatch.setenv("HF_HOME", str(home / "hub"))
        monkeypatch.setenv("HF_HUB_CACHE", str(home / "hub/cache"))
        monkeypatch.setenv("HF_HUB_ETAG_TIMEOUT", "1")
        yield hub


@pytest.mark.long
@pytest.mark.parametrize("status", [403, 500, None])
def test_a_command_names_the_model_that_it_cannot_fetch(hub, status):
    hub.status = status
    refused = stilltrue("item", "search", "--semantic", "tea", status=2)
    assert "all-MiniLM-L6-v2" in refused.stderr and "[semantic_unavailable]" in refused.stderr
    assert hub.requests


@pytest.mark.long
def test_a_server_goes_on_serving_and_stops_while_the_hub_hangs(hub, start_server):
    server = start_server(HF_HUB_ETAG_TIMEOUT="600")
    with server.http() as http, ThreadPoolExecutor(5) as threads:
        for _ in range(5):
            threads.submit(http.post, "/v1/items/search", json=SEARCH)
        wait_until(lambda: hub.requests)
        assert ok(http.post("/v1/items/search", json={"query": "tea"}))["total"] == 0
        assert len(hub.requests) == 1
        server.stop()
    assert server.process.returncode == 0


def test_searches_share_one_load_and_do_not_wait_for_ever(sqlite_context, http_as, monkeypatch):
    loads, fetched = [], threading.Event()

    def load(model):
        loads.append(model)
        fetched.wait()
        return object()

    monkeypatch.setattr(embeddings, "_load", load)
    monkeypatch.setattr(embeddings, "_loads", {})
    monkeypatch.setattr(search, "MODEL_PATIENCE_SECONDS", 0.01)
    http = http_as(replace(sqlite_context, settings=replace(sqlite_context.settings, embedding_model="slow")))
    for _ in range(3):
        assert refusal(http.post("/v1/items/search", json=SEARCH)) == (503, "semantic_loading")
    fetched.set()
    assert embeddings.load_embedder("slow") is embeddings.load_embedder("slow")
    assert loads == ["slow"]
