import hashlib
import json
import random
from collections import Counter

import pytest

from service.jobs.artifacts import get_finding, list_findings, open_artifact
from stilltrue.contract import FindingFilter
from stilltrue.errors import StilltrueError
from store import packing
from tests.support.jobs import complete_job, make_artifact, make_finding, queue_job

FACETS = {
    "verdict": ["holds", "gone", "moved"],
    "severity": ["none", "error"],
    "project": ["p0", "p1"],
    "note": ["a.md", "ノート.md", "c.md"],
    "since": ["1" * 40, "2" * 40, None],
    "kind": ["path", "symbol"],
}


def facet_of(finding, facet):
    return (finding | finding["claim"] | {"project": finding["projectId"]})[facet]


def test_pages_filters_and_counts_agree_with_the_whole_artifact(context):
    chance, findings = random.Random(5), []
    for number in range(1500):
        chosen = {facet: chance.choice(values) for facet, values in FACETS.items()}
        findings.append(make_finding(number, projectId=chosen.pop("project"), **chosen))
    findings[700]["message"] = "longer than two chunks " * 8000
    queue_job(context)
    artifact_id = complete_job(context, findings)

    artifact = open_artifact(context, artifact_id)
    content = b"".join(artifact.chunks)
    assert (hashlib.sha256(content).hexdigest(), len(content)) == (artifact.digest, artifact.byte_size)
    assert json.loads(content)["findings"] == findings

    for facets in [[], *(chance.sample(list(FACETS), 2) for _ in range(12))]:
        wanted = {facet: chance.sample(FACETS[facet][:2], chance.randint(1, 2)) for facet in facets}
        expected = [each for each in findings if all(facet_of(each, facet) in wanted[facet] for facet in wanted)]
        seen, cursor = [], ""
        while cursor is not None:
            page = list_findings(
                context, artifact_id, FindingFilter(**wanted), count_by=list(FACETS), cursor=cursor, limit=300
            )
            seen, cursor = seen + page.findings, page.next_cursor
        assert (seen, page.total) == (expected, len(expected))
        assert page.counts == {
            facet: Counter(filter(None, (facet_of(each, facet) for each in expected))) for facet in FACETS
        }


def test_an_id_that_two_projects_share_is_told_apart(sqlite_context):
    queue_job(sqlite_context)
    findings = [make_finding(1), make_finding(2), make_finding(2, projectId="p1")]
    artifact_id = complete_job(sqlite_context, findings)
    assert get_finding(sqlite_context, artifact_id, findings[1]["id"]) == findings[1]
    assert get_finding(sqlite_context, artifact_id, findings[1]["id"], project_id="p1") == findings[2]


@pytest.mark.parametrize("spare", [-1, 0, 1])
def test_an_artifact_that_ends_at_a_chunks_edge_reads_back(sqlite_context, spare):
    queue_job(sqlite_context)
    bare = open_artifact(sqlite_context, complete_job(sqlite_context, [make_finding(0, message="")])).byte_size
    queue_job(sqlite_context)
    finding = make_finding(0, message="x" * (packing.CHUNK_BYTES - bare + spare))
    artifact_id = complete_job(sqlite_context, [finding])
    assert len(b"".join(open_artifact(sqlite_context, artifact_id).chunks)) == packing.CHUNK_BYTES + spare
    assert list_findings(sqlite_context, artifact_id).findings == [finding]


def test_the_order_of_keys_does_not_change_the_bytes():
    finding = make_finding(0)
    turned = dict(reversed(make_artifact([dict(reversed(finding.items()))]).items()))
    assert packing.pack_artifact(turned).digest == packing.pack_artifact(make_artifact([finding])).digest


def test_an_artifact_over_the_cap_is_refused(monkeypatch):
    monkeypatch.setattr(packing, "MAX_ARTIFACT_BYTES", 1 << 20)
    with pytest.raises(StilltrueError, match="larger than 1 MiB"):
        packing.pack_artifact(make_artifact(map(make_finding, range(5000))))
