import hashlib
import random

import pytest
from sqlalchemy import func, select

from analysis.inputs import OverlayFile
from analysis.overlays import encode_overlay, make_overlay
from service.jobs.artifacts import artifact_outline, list_findings, load_artifact
from service.jobs.lifecycle import job_input
from service.notes.snapshots import erase_snapshot, grant_snapshot, list_snapshots, read_snapshot, store_overlay
from stilltrue.errors import StilltrueError
from store import artifacts, tables
from store.contents import Contents, Version
from store.overlays import read_overlay
from store.retention import apply_retention
from tests.support.databases import context_of
from tests.support.jobs import complete_job, make_finding, queue_job


def noise(size, seed=0):
    return random.Random(seed).randbytes(size)


def stored_bytes(database):
    with database.read() as connection:
        return connection.scalar(select(func.coalesce(func.sum(func.length(tables.contents.c.body)), 0)))


def overlay_of(files):
    return make_overlay({path: OverlayFile(content) for path, content in files.items()})


def is_stored(context, overlay):
    with context.database.read() as connection:
        try:
            return read_overlay(connection, context.caller, overlay.digest) == encode_overlay(overlay)
        except StilltrueError as error:
            assert error.code == "unknown_overlay"
            return False


def test_whatever_is_kept_reads_back_through_any_order_of_edits_and_deletions(context, database):
    chance, kept, latest = random.Random(1), {}, {"a": noise(2000), "b": b""}
    for step in range(80):
        name = chance.choice("ab")
        at = chance.randint(0, len(latest[name]))
        latest[name] = latest[name][:at] + noise(chance.choice([1, 10, 900]), step) + latest[name][at:]
        kept[digest := hashlib.sha256(latest[name]).hexdigest()] = latest[name]
        with database.write() as connection:
            contents = Contents(connection, context.caller, "file")
            contents.put({digest: Version(name, latest[name])})
            before = list(kept)
            if chance.random() < 0.2:
                kept = {digest: content for digest, content in kept.items() if chance.random() < 0.7}
                while not contents.keep_only(kept, most_rewritten=1):
                    assert contents.get_many(kept) == kept
            assert contents.get_many(before) == kept


def test_an_edit_costs_little_however_large_the_file_the_work_tree_and_the_artifact(context, database):
    files = {f"results/{number}.json": noise(300, number) for number in range(600)} | {"big.py": noise(200_000)}
    findings = [make_finding(number, text=noise(20, number).hex()) for number in range(300)]
    sizes = []
    for edit in range(3):
        overlay = overlay_of(files | {"big.py": b"# %d\n" % edit + files["big.py"]})
        queue_job(context, overlay=store_overlay(context, overlay))
        edited = [finding | {"workingTreeDigest": overlay.digest} for finding in findings]
        assert load_artifact(context, complete_job(context, edited))["findings"] == edited
        assert is_stored(context, overlay)
        sizes.append(stored_bytes(database))
    assert sizes[0] > 380_000
    assert sizes[2] - sizes[0] < 10_000


@pytest.mark.parametrize("small_bytes", [0, 1 << 20])
def test_small_and_large_artifacts_read_alike(context, monkeypatch, small_bytes):
    monkeypatch.setattr(artifacts, "SMALL_ARTIFACT_BYTES", small_bytes)
    findings = [make_finding(number) for number in range(400)]
    queue_job(context)
    artifact_id = complete_job(context, findings)
    assert load_artifact(context, artifact_id)["findings"] == findings
    assert list_findings(context, artifact_id, cursor="100", limit=250).findings == findings[100:350]
    assert artifact_outline(context, artifact_id).state == "succeeded"


def test_erasing_a_note_takes_its_bytes_though_later_versions_were_stored_against_it(context, database):
    common, secret = noise(3000).hex(), noise(20_000, 1).hex()
    first, second = (grant_snapshot(context, text.encode(), name="a.md") for text in (common + secret, common))
    made = []
    for note, texts in ((first, [common, secret]), (second, [common])):
        job_id = queue_job(context, snapshots=[note.to_wire() | {"name": "a.md"}])
        made.append(complete_job(context, [make_finding(0, text=text) for text in texts]))
    erase_snapshot(context, first.digest)
    assert stored_bytes(database) < 10_000
    assert read_snapshot(context, second.digest).content == common
    assert load_artifact(context, made[1])["findings"][0]["claim"]["text"] == common
    assert job_input(context, job_id)["snapshots"][0]["digest"] == second.digest


def test_what_no_job_names_expires_and_what_one_names_stays(context, database):
    shared = {"shared.py": noise(500)}
    named, loose = (overlay_of(shared | {"a.py": noise(50_000, seed)}) for seed in (1, 2))
    for overlay in (loose, named):
        store_overlay(context, overlay)
    store_overlay(context_of(context, "ana"), named)
    note, _ = (grant_snapshot(context, name.encode(), name=name) for name in ("named.md", "loose.md"))
    queue_job(context, overlay=named.digest, snapshots=[note.to_wire() | {"name": "named.md"}])
    apply_retention(database, days=1)
    assert is_stored(context, loose)

    apply_retention(database, days=0)
    assert (is_stored(context, named), is_stored(context, loose)) == (True, False)
    assert [each.name for each in list_snapshots(context).items] == ["named.md"]
    assert stored_bytes(database) < 55_000

    complete_job(context)
    apply_retention(database, days=0)
    assert (stored_bytes(database), list_snapshots(context).items) == (0, [])


def test_a_documents_first_version_stays_while_a_later_one_does(context, database):
    notes = [grant_snapshot(context, b"%d" % day, name="a.md", written_at=day) for day in (1, 2, 3)]
    queue_job(context, snapshots=[notes[2].to_wire() | {"name": "a.md"}])
    apply_retention(database, days=0)
    assert [each.digest for each in list_snapshots(context).items] == [notes[2].digest, notes[0].digest]
    complete_job(context)
    apply_retention(database, days=0)
    assert list_snapshots(context).items == []


def test_the_sqlite_file_shrinks_when_something_expires(sqlite_context):
    path, sizes = sqlite_context.settings.home / "stilltrue.db", []
    store_overlay(sqlite_context, overlay_of({"a.py": noise(2 << 20)}))
    for days in (1, 0):
        apply_retention(sqlite_context.database, days)
        sqlite_context.database.scrub()
        sizes.append(path.stat().st_size)
    assert sizes[0] - sizes[1] >= 2 << 20
