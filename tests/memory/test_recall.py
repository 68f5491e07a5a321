from concurrent.futures import ThreadPoolExecutor

from sqlalchemy import func, select

from service.notes.snapshots import revoke_snapshot
from store.schema import full_metadata
from tests.support.api import ok, refusal, upload
from tests.support.databases import context_of
from tests.support.memory import publish, said

DECISION = {
    "question": "Which queue for\r\nthe mailer?",
    "chosen": "  Redis  ",
    "reasoning": '# Because\n```\nit\'s "there" 既に\n```',
    "alternatives": ["RabbitMQ", "SQS"],
    "confidence": 0.8,
}


def add(http, text, **fields):
    ok(http.post("/v1/items", json={"text": text, **fields}))


def hits(http, query, **fields):
    return ok(http.post("/v1/recall", json={"query": query, **fields}))["hits"]


def texts(http, query, **fields):
    return [hit["text"] for hit in hits(http, query, **fields)]


def why(http, task, **fields):
    return ok(http.post("/v1/why", json={"task": task, **fields}))["decisions"]


def test_a_fresh_database_answers_with_nothing(http):
    assert hits(http, "anything") == why(http, "anything") == []


def test_hits_are_ranked_stemmed_and_limited_to_20(http):
    add(http, "Deploying the billing service")
    for number in range(22):
        add(http, f"The service number {number}")
    assert texts(http, "how do we deploy the billing services?")[0] == "Deploying the billing service"
    assert (len(hits(http, "service")), len(hits(http, "service", limit=3))) == (20, 3)
    assert hits(http, "what is the weather") == []


def test_any_query_is_safe_and_finds_its_words(http):
    (
        add(http, "Use NEAR or not, in C++ and loadConfig"),
        add(http, "設定は東京のサーバーにあります"),
        add(http, "Configuração"),
    )
    for query in (
        '"near',
        "near*",
        "NEAR(",
        "-near",
        "terms:near",
        "near' & !| :*",
        "near\0\\",
        "not",
        "config",
        "near " * 5000,
    ):
        assert texts(http, query) == ["Use NEAR or not, in C++ and loadConfig"], query
    for query in ("東京", "京", "サーバー", "東京の設定", "ｻｰﾊﾞｰ"):
        assert texts(http, query) == ["設定は東京のサーバーにあります"], query
    assert texts(http, "CONFIGURACAO") == ["Configuração"]
    for query in ("", " ", "*", '""', "%", "🙂", "京都", "x" * 30_000, "'; DROP TABLE items; --", "½ ² ٣ ǅ 1e9"):
        assert hits(http, query) == [], query


def test_each_entry_of_a_snapshot_has_its_latest_verdict(http, context, project):
    notes = {"a.md": "- The loader is `load_cfg`.\n- The loader calls `parse`.\n- A loader is nice.\n"}
    upload(http, notes["a.md"], "a.md")
    assert {hit["truth"]["verdict"] for hit in hits(http, "loader")} == {"unchecked"}
    publish(context, project, notes, [said("a.md", "load_cfg"), said("a.md", "parse")])
    assert {hit["line"]: hit["truth"]["verdict"] for hit in hits(http, "loader")} == {
        1: "holds",
        2: "holds",
        3: "unchecked",
    }
    job = publish(context, project, notes, [said("a.md", "load_cfg", "renamed", now="read"), said("a.md", "parse")])
    (hit,) = hits(http, "load_cfg")
    assert (hit["note"], hit["truth"]["verdict"], hit["truth"]["jobId"]) == ("a.md", "renamed", job)
    assert hit["truth"]["claims"][0]["now"] == "read"


def test_a_note_that_a_later_check_left_out_is_no_longer_called_true(http, context, project, rename_loader):
    publish(context, project, {"a.md": "`load_cfg` loads"}, [said("a.md", "load_cfg")])
    publish(context, project, {})
    assert hits(http, "loads")[0]["truth"]["verdict"] == "holds"
    rename_loader()
    publish(context, project, {})
    assert hits(http, "loads")[0]["truth"]["verdict"] == "unchecked"


def test_only_the_latest_granted_snapshot_of_ones_own_is_searched(http, http_as, context):
    upload(http, "The colour is red")
    assert texts(http, "colour") == ["The colour is red"]
    latest = upload(http, "The colour is blue")
    assert texts(http, "colour") == ["The colour is blue"]
    assert hits(http_as(context_of(context, "ana", "operator")), "colour") == []
    revoke_snapshot(context, latest["digest"])
    assert hits(http, "blue") == []


def test_project_and_source_narrow_the_hits(http, context, project):
    add(http, "topic for all"), add(http, "topic of the project", projectId=project)
    publish(context, project, {"a.md": "topic in a note"}, hosts={"a.md": "codex"})
    ok(http.post("/v1/learn", json=DECISION | {"question": "topic"}))
    assert len(hits(http, "topic")) == len(hits(http, "topic", projectId=project)) == 4
    assert sorted(hit["kind"] for hit in hits(http, "topic", projectId="another")) == ["decision", "item"]
    assert texts(http, "topic", source="codex") == texts(http, "topic", source="snapshot") == ["topic in a note"]
    assert sorted(texts(http, "topic", source="item")) == ["topic for all", "topic of the project"]


def test_a_decision_is_journaled_once_per_key_and_comes_back_intact(http, http_as, context):
    def learn(body):
        return http.post("/v1/learn", json=body, headers={"Idempotency-Key": "k"})

    with ThreadPoolExecutor(6) as threads:
        assert len({ok(answer)["decisionId"] for answer in threads.map(learn, [DECISION] * 6)}) == 1
    assert refusal(learn(DECISION | {"chosen": "SQS"})) == (409, "idempotency_conflict")
    (found,) = why(http, "pick a queue for the mailer")
    assert {key: found[key] for key in DECISION} == DECISION
    assert why(http, "rabbitmq") == [found]
    assert why(http, "the colour of the logo") == why(http_as(context_of(context, "ana")), "queue") == []


def test_decisions_have_a_scope_and_the_newest_comes_first(http):
    ok(http.post("/v1/learn", json=DECISION))
    ok(http.post("/v1/learn", json=DECISION | {"scope": "agent"}))
    assert [each["scope"] for each in why(http, "queue")] == ["agent", "script"]
    assert [each["scope"] for each in why(http, "queue", scope="script")] == ["script"]
    assert refusal(http.post("/v1/learn", json=DECISION | {"scope": "team"}))[0] == 422


def test_reads_journal_nothing(http, database):
    def row_counts():
        with database.read() as connection:
            return {
                name: connection.scalar(select(func.count()).select_from(table))
                for name, table in full_metadata().tables.items()
            }

    ok(http.post("/v1/learn", json=DECISION))
    before = row_counts()
    assert hits(http, "queue") and why(http, "queue")
    assert row_counts() == before
