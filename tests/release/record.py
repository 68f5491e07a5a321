"""Has a released Stilltrue make what a user would have stored, and records what it answered about that.

    python -m tests.release.record /path/to/released/bin/stilltrue tests/release/25ccc77

Run it once for each release. A folder that it has filled is never edited.
"""

import gzip
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.release.history import UNCOMMITTED, build_shop
from tests.support.api import follow, ok, submit, upload
from tests.support.homes import claude_memory
from tests.support.processes import Postgres, find_program
from tests.support.servers import Server

FOLDER = Path("/tmp/stilltrue-release")
MEMORY = "- The tax rate is in `app/tax.py`.\n- Coupons are listed in `app/coupons.py`.\n"


class Release(Server):
    program = None

    def start_process(self, log):
        command = [self.program, "serve", "--port", str(self.port)]
        with log.open("ab") as output:
            return subprocess.Popen(command, env=os.environ | self.settings, stdout=output, stderr=output)


def run(*arguments):
    done = subprocess.run([Release.program, *arguments], cwd=FOLDER / "shop", input=b"", capture_output=True)
    assert done.returncode in (0, 1), done.stderr.decode()
    return done.stdout.decode()


def ask(*arguments):
    return json.loads(run(*arguments, "--format", "json"))


def finding_on(artifact, text):
    return next(each for each in artifact["findings"] if each["claim"]["text"] == text)


def add_items():
    run("item", "add", "Totals come from `total_cents` in `app/cart.py`.", "--project", ".", "--owner", "project")
    run("item", "add", "Coupons live in `app/coupons.py`.", "--project", ".")
    run("item", "add", "Releases are cut on Tuesdays.", "--owner", "shared")
    edited = ask("item", "add", "Prefers spaces.", "--added-by", "ai", "--model", "a-model")["itemId"]
    run("item", "edit", edited, "--text", "Prefers tabs — größer.\n\n- Even in YAML.", "--category", "user")
    run("item", "delete", edited, "--reason", "By mistake")
    run("item", "restore", edited)
    run("item", "delete", ask("item", "add", "Deploys on Fridays.")["itemId"], "--reason", "No longer")
    decision = ["--question", "How are totals kept?", "--chosen", "In cents", "--reasoning", "Floats round badly."]
    run("learn", *decision, "--alternative", "As floats", "--confidence", "0.9", "--project", ".")


def review_inbox():
    inbox = ask("inbox", "list", "--kind", "stale")
    cards = {card["findings"][0]["claim"]["text"]: f"{inbox['jobId']}:{card['cardId']}" for card in inbox["cards"]}
    run("inbox", "accept", cards["load_cfg"], "--owner", "project")
    run("inbox", "dismiss", cards["app/refunds.py"])
    run("inbox", "reject", cards["app/coupons.py"])


def add_users():
    run("workspace", "add", "acme")
    run("user", "add", "ana", "--role", "reviewer")
    run("user", "add", "bo", "--workspace", "acme", "--role", "member")
    tokens = {
        "reviewer": ask("token", "add", "ana", "--label", "Reviews"),
        "stranger": ask("token", "add", "bo", "--workspace", "acme", "--days", "36500"),
        "revoked": ask("token", "add", "ana"),
    }
    run("token", "revoke", tokens["revoked"]["tokenId"])
    return {name: token["token"] for name, token in tokens.items()}


def answers_of(http):
    def get(path):
        answers[path] = ok(http.get(path))
        return answers[path]

    answers = {}
    for path in ("/v1/me", "/v1/projects", "/v1/inbox/dismissals", "/v1/audit", "/v1/items?state=proposed"):
        get(path)
    for job in get("/v1/jobs")["items"]:
        for part in ("", "/input", "/events", "/projects"):
            get(f"/v1/jobs/{job['jobId']}{part}")
        for part in ("outline", "findings"):
            get(f"/v1/artifacts/{job['result']['artifactId']}/{part}")
    for snapshot in get("/v1/snapshots")["items"]:
        get(f"/v1/snapshots/{snapshot['digest']}")
    for item in get("/v1/items")["items"]:
        for part in ("", "/history"):
            get(f"/v1/items/{item['itemId']}{part}")
    return answers


def fill_store():
    """Returns the files that a user would keep, and the record of what the store holds."""
    shutil.rmtree(FOLDER, ignore_errors=True)
    shop = build_shop(FOLDER / "shop")
    project_id = ask("project", "add", ".")["projectId"]
    add_items()
    files = {"artifact.json": run("check", "--no-memory", "--format", "json")}
    files["baseline.json"] = run("baseline", "--no-memory")
    dismissal = run(
        "dismiss", finding_on(json.loads(files["artifact.json"]), "app/coupons.py")["id"], "--reason", "Kept"
    )
    files["settings.toml"] = f'notes = ["docs/agents/*.md"]\n\n[limits]\nmax-files = 200_000\n{dismissal}'
    review_inbox()
    jobs = {"committed": ask("job", "list")["items"][0]["jobId"]}

    claude_memory(FOLDER / "home", shop.path, {"MEMORY.md": MEMORY})
    source_id = ask("memory", "sources", "--host", "claude")["sources"][0]["sourceId"]
    run("memory", "allow", source_id)
    run("check")
    jobs["memory"] = ask("job", "list")["items"][0]["jobId"]

    shop.write(UNCOMMITTED)
    run("check", "--no-memory")
    jobs["uncommitted"] = ask("job", "list")["items"][0]["jobId"]
    tokens = add_users()

    with Release() as server, server.http() as http:
        note = upload(http, "Settings are read by `load_cfg`.\n", name="uploaded.md", shared=True)
        jobs["uploaded"] = submit(http, project_id, snapshots=[note])["jobId"]
        follow(http, jobs["uploaded"])
        ok(http.post("/v1/proposals", json={"text": "Carts expire after a day.", "projectId": project_id}))
        record = {"projectId": project_id, "sourceId": source_id, "jobs": jobs, "tokens": tokens}
        record |= {"decisions": ok(http.post("/v1/why", json={"task": "totals"})), "answers": answers_of(http)}
    files |= {"export.md": run("item", "export"), "export-shared.md": run("item", "export", "--shared")}
    return files, record


def main(program, destination):
    Release.program, destination = program, Path(destination)
    destination.mkdir()

    def keep(name, content):
        (destination / f"{name}.gz").write_bytes(gzip.compress(content, mtime=0))

    path = os.environ["PATH"]
    os.environ.clear()
    os.environ.update(PATH=path, HOME=str(FOLDER / "home"), STILLTRUE_HOME=str(FOLDER / "state"))
    files, record = fill_store()
    for name, text in files.items():
        (destination / name).write_text(text)
    assert not (FOLDER / "state/stilltrue.db-wal").exists()
    keep("sqlite.db", (FOLDER / "state/stilltrue.db").read_bytes())
    keep("sqlite.json", json.dumps(record).encode())

    with Postgres() as postgres:
        url = os.environ["STILLTRUE_DATABASE_URL"] = postgres.create_database()
        keep("postgresql.json", json.dumps(fill_store()[1]).encode())
        keep("postgresql.sql", subprocess.check_output([find_program("pg_dump"), "--inserts", "--no-owner", url]))
    shutil.rmtree(FOLDER)


if __name__ == "__main__":
    main(*sys.argv[1:])
