import hashlib
import json
import os
import subprocess
import sys

import pytest
from pydantic import TypeAdapter

from hosts import listing
from stilltrue.documents import Inventory
from tests.support.homes import claude_memory, key_of, look, titles, write

WATCHED_LISTING = """
import sys
from cli.root import run
sys.addaudithook(lambda event, details: event == "open" and print("opened", details[0], file=sys.stderr))
sys.exit(run(sys.argv[1:]))
"""


@pytest.fixture
def store(home):
    return write(home / ".codex/memories", {"MEMORY.md": ""})


@pytest.fixture
def every_host(home, repo):
    claude_memory(home, repo.path, {"MEMORY.md": "SECRET"})
    paths = [
        ".codex/memories/MEMORY.md",
        ".codex/memories/rollout_summaries/one.md",
        ".qoder/memory/MEMORY.md",
        ".qoder/memories/ana/global/me.md",
        f".qwen/projects/{key_of(repo.path)}/memory/MEMORY.md",
        "code/app/.qwen/team-memory/ours.md",
        ".hermes/memories/USER.md",
        ".openclaw/workspace/MEMORY.md",
    ]
    write(home, dict.fromkeys(paths, "SECRET"))


def coverage(home):
    (source,) = look(home, "codex").sources
    return source["coverage"]["state"], source["coverage"].get("reason")


def test_discovery_opens_no_body_though_a_read_is_seen_to(every_host):
    def watched(*arguments):
        done = subprocess.run(
            [sys.executable, "-c", WATCHED_LISTING, "memory", *arguments], capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout, [line for line in done.stderr.splitlines() if line.lower().endswith(".md")]

    output, opened = watched("list", "--format", "json")

    documents = json.loads(output)["documents"]
    assert len(documents) == 9
    assert opened == []
    assert "SECRET" not in output
    consent = ("--scope", "project", "--include-memories", "--include-memory-content")
    assert watched("read", documents[0]["id"], *consent) == ("SECRET", ["opened MEMORY.md"])


def test_every_hosts_listing_has_the_published_shape(home, every_host):
    discovery = look(home)
    inventory = {"version": 1, "sources": discovery.sources, "documents": discovery.documents}
    assert TypeAdapter(Inventory).validate_python(inventory, strict=True, extra="forbid") == inventory


def test_ids_are_hashes_of_compact_json(home):
    root = write(home / ".codex/memories", {'é "x".md': ""})

    def digest(*parts):
        return hashlib.sha256(json.dumps(parts, separators=(",", ":"), ensure_ascii=False).encode()).hexdigest()

    (document,) = look(home, "codex").documents
    assert document["sourceId"] == digest("codex", str(root), "user")
    assert document["id"] == digest(document["sourceId"], 'é "x".md')


def test_instructions_transcripts_databases_and_hidden_paths_are_left_out(home, repo):
    names = ["CLAUDE.md", "deep/AGENTS.md", "QWEN.md", "chat.jsonl", "index.sqlite", ".draft.md", ".cache/a.md"]
    claude_memory(home, repo.path, dict.fromkeys([*names, "agent-memory/helper/MEMORY.md", "kept.md"], ""))
    write(home, {".claude/agent-memory/helper/MEMORY.md": ""})

    discovery = look(home, "claude")

    assert titles(discovery) == ["kept.md"]
    assert discovery.sources[0]["coverage"] == {"state": "available"}


def test_eight_levels_are_listed_and_a_ninth_makes_coverage_partial(home, store):
    write(store, {"d/" * 8 + "eight.md": ""})
    assert coverage(home) == ("available", None)

    write(store, {"d/" * 9 + "nine.md": ""})
    assert coverage(home) == ("partial", "depth_limit")
    assert titles(look(home, "codex")) == ["MEMORY.md", "d/" * 8 + "eight.md"]


def test_ten_thousand_entries_are_listed_and_one_more_makes_coverage_partial(home, store):
    for number in range(9_999):
        os.close(os.open(f"{store}/{number}.md", os.O_CREAT))
    assert coverage(home) == ("available", None)

    write(store, {"last.md": ""})
    (source,) = look(home, "codex").sources
    assert (source["documentCount"], source["coverage"]["reason"]) == (10_000, "entry_limit")


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda store: (store / "link.md").symlink_to("MEMORY.md"), "symbolic_link"),
        (lambda store: (store / "loop").symlink_to("."), "symbolic_link"),
        (lambda store: os.mkfifo(store / "pipe.md"), "not_regular_file"),
    ],
)
def test_links_and_special_files_are_not_listed_and_coverage_says_so(home, store, make, reason):
    make(store)
    assert titles(look(home, "codex")) == ["MEMORY.md"]
    assert coverage(home) == ("partial", reason)


def test_an_unreadable_source_or_folder_hides_nothing_else(home, store, monkeypatch):
    write(home, {".codex/memories/locked/a.md": "", ".codex/memories_v2/a.md": "", ".hermes/memories/USER.md": ""})
    real_open = os.open

    def deny(path, *arguments, **options):  # permissions do not stop root, whom tests often run as
        if str(path).endswith(("locked", "memories_v2")):
            raise PermissionError(13, "Permission denied")
        return real_open(path, *arguments, **options)

    monkeypatch.setattr(os, "open", deny)
    discovery = look(home)

    assert titles(discovery) == ["MEMORY.md", "USER.md"]
    assert [(one.source["coverage"]["state"], one.source["coverage"].get("reason")) for one in discovery.found] == [
        ("partial", "unreadable"),
        ("unavailable", "unreadable"),
        ("available", None),
    ]


def test_file_times_are_rfc_3339_even_where_no_date_can_name_them():
    assert listing.timestamp(1_709_251_145.9) == "2024-02-29T23:59:05Z"
    assert listing.timestamp(1e18) == listing.timestamp(-1e18) == "1970-01-01T00:00:00Z"
