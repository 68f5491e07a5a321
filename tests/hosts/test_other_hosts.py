import hashlib
import json

import pytest

from hosts import keys
from hosts.contract import About, Host, Layout, Store
from hosts.reading import describe, places, read_body
from hosts.registry import HOSTS, UNSUPPORTED
from stilltrue.errors import StilltrueError
from tests.support.homes import key_of, look, titles, write


def roles(discovery):
    return {document["metadata"]["title"]: document["role"] for document in discovery.documents}


def libraries(discovery):
    return sorted(
        (found.source.get("library"), found.source["scope"], place.title)
        for found in discovery.found
        for place in places(found)
    )


def entries(discovery):
    (place,) = (place for found in discovery.found for place in places(found))
    return [tuple(entry.values()) for entry in describe(place, read_body(place))["entries"]]


def test_codex_lists_both_stores_without_their_working_files(home):
    kept = {
        "MEMORY.md": "consolidated",
        "raw_memories.md": "generated",
        "rollout_summaries/one.md": "generated",
        "skills/deploy/SKILL.md": "topic",
        "extensions/ad_hoc/notes/asked.md": "topic",
    }
    left_out = ["phase2_workspace_diff.md", "extensions/ad_hoc/instructions.md", ".git/a.md", "AGENTS.md", "m.sqlite"]
    write(home / "codex/memories", dict.fromkeys([*kept, *left_out], ""))
    write(home / "codex", {"memories_v2/memory_summary.md": "v1", "sessions/one.md": ""})

    discovery = look(home, "codex", environment={"CODEX_HOME": home / "codex"})

    assert roles(discovery) == kept | {"memory_summary.md": "index"}
    assert [(source["library"], source["binding"]) for source in discovery.sources] == [
        ("memories", "global"),
        ("memories_v2", "global"),
    ]


@pytest.mark.parametrize(
    ("declared", "about"),
    [
        ("cwd=/srv/app; reuse_rule=also for /srv/other", ["/srv/app"]),
        ("cwd=/srv/My App; reuse_rule=safe", ["/srv/My App"]),
        ("cwd=`/srv/app` (the monorepo)", ["/srv/app"]),
        ("cwd=/srv/a and cwd=~/b, /srv/c.", ["/srv/a", "~/b", "/srv/c"]),
        ("cwd=/srv/app and similar checkouts", ["/srv/app"]),
        ("cwd=C:\\Users\\Ana\\app; reuse_rule=safe", ["C:\\Users\\Ana\\app"]),
        ("cwd=any Python and/or Go project; reuse_rule=general", []),
    ],
)
def test_a_codex_block_is_about_the_folders_that_it_declares(home, declared, about):
    text = f"Preamble\n# Task Group: one\nscope: x\napplies_to: {declared}\n\n## Task 1\n# Task Group: two\n"
    write(home, {".codex/memories/MEMORY.md": text})
    assert entries(look(home, "codex")) == [(2, 6, about), (7, 7, [])]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"rollout_summaries/a.md": "thread_id: 1\ncwd: /srv/app\n\nRecap\n"}, [(1, 4, ["/srv/app"])]),
        (
            {"raw_memories.md": "# Raw\n## Thread `1`\ncwd: /a\n## Thread `2`\ncwd: /b\n"},
            [(2, 3, ["/a"]), (4, 5, ["/b"])],
        ),
        ({"memory_summary.md": "v1\n## Index\n### /srv/app\n#### May\n- x\n### Older\n- y\n"}, [(3, 5, ["/srv/app"])]),
        (
            {
                "extensions/external_agent_import/resources/k/a.md": "Copied\n",
                "extensions/external_agent_import/resources/k/scope.json": '{"cwd": "/srv/app"}',
            },
            [(1, 1, ["/srv/app"])],
        ),
    ],
)
def test_codexs_other_files_declare_their_project_too(home, files, expected):
    write(home / ".codex/memories", files)
    assert entries(look(home, "codex")) == expected


def test_qoder_has_a_cli_layout_and_an_observed_one(home, repo, worktree):
    slug = keys.qoder_slug(str(repo.path))
    files = [
        "memory/user.md",
        "memory/nested/ignored.md",
        f"projects/{key_of(repo.path)}/memory/project.md",
        "memories/ana/global/user_info/me.md",
        f"memories/ana/projects/{slug}/notes/build.md",
        "memories/ana/projects/app/notes/namesake.md",
        "agent-memory/helper/MEMORY.md",
    ]
    write(home / ".qoder", dict.fromkeys(files, ""))

    discovery = look(home, "qoder", worktree)

    assert libraries(discovery) == [
        ("ana", "project", "notes/build.md"),
        ("ana", "user", "user_info/me.md"),
        ("cli", "project", "project.md"),
        ("cli", "user", "user.md"),
    ]
    assert {source["library"]: source["support"] for source in discovery.sources} == {
        "cli": "filesystem-native",
        "ana": "host-observed",
    }


def test_qoders_cli_keys_a_submodule_by_its_git_directory(home, repo, submodule):
    write(home / ".qoder/projects" / key_of(repo.git_dir / "modules/vendor/lib"), {"memory/inner.md": ""})

    assert titles(look(home, "qoder", submodule)) == ["inner.md"]
    assert titles(look(home, "qoder", repo.path)) == []


@pytest.mark.parametrize(
    ("host", "environment", "path"),
    [
        ("qoder", {"QODER_CONFIG_DIR": "~/a", "QODER_CLI_HOME": "~/b"}, "a/memory/note.md"),
        ("qoder", {"QODER_CLI_HOME": "~/b", "QODER_CONFIG_DIR_NAME": ".q"}, "b/.q/memory/note.md"),
        ("qoder", {}, ".qoder-cn/memory/note.md"),
        ("qwen", {"QWEN_CODE_MEMORY_BASE_DIR": "~/a", "QWEN_RUNTIME_DIR": "~/b"}, "a/memories/note.md"),
        ("qwen", {"QWEN_RUNTIME_DIR": "~/b", "QWEN_HOME": "~/c"}, "b/memories/note.md"),
        ("qwen", {"QWEN_HOME": "~/c"}, "c/memories/note.md"),
        ("codex", {"CODEX_HOME": ""}, ".codex/memories/note.md"),
        ("hermes", {"HERMES_HOME": "~/h"}, "h/memories/USER.md"),
        ("hermes", {"HERMES_HOME": "~/h/profiles/work"}, "h/memories/USER.md"),
        ("openclaw", {"OPENCLAW_STATE_DIR": "~/s"}, "s/workspace/MEMORY.md"),
        ("openclaw", {"OPENCLAW_WORKSPACE_DIR": "~/w", "OPENCLAW_STATE_DIR": "~/s"}, "w/MEMORY.md"),
        ("openclaw", {"OPENCLAW_PROFILE": "work"}, ".openclaw-work/workspace/MEMORY.md"),
        ("openclaw", {"OPENCLAW_HOME": "~/o"}, "o/.openclaw/workspace/MEMORY.md"),
        ("openclaw", {}, ".clawdbot/workspace/MEMORY.md"),
    ],
)
def test_a_hosts_own_variables_move_its_memory(home, host, environment, path):
    write(home, {path: ""})
    documents = look(home, host, environment=environment).documents
    assert [document["nativeIdentity"]["path"] for document in documents] == [str(home / path)]


@pytest.mark.parametrize(
    ("host", "variable", "path"),
    [
        ("codex", "CODEX_HOME", "memories/MEMORY.md"),
        ("qoder", "QODER_CONFIG_DIR", "memory/MEMORY.md"),
        ("qwen", "QWEN_RUNTIME_DIR", "memories/MEMORY.md"),
        ("hermes", "HERMES_HOME", "memories/MEMORY.md"),
        ("openclaw", "OPENCLAW_STATE_DIR", "workspace/MEMORY.md"),
    ],
)
def test_an_overridden_home_beats_the_hosts_variables(home, host, variable, path):
    write(home, {f"chosen/{path}": "", f"other/{path}": ""})
    documents = look(home, host, environment={variable: home / "other"}, homes={host: home / "chosen"}).documents
    assert [document["nativeIdentity"]["path"] for document in documents] == [str(home / "chosen" / path)]


def test_qwen_has_project_user_pinned_and_team_memory(home, repo):
    store = f"projects/{key_of(repo.path)}"
    files = [
        "memories/me.md",
        f"{store}/memory/pinned/rule.md",
        f"{store}/memory/archive/old.md",
        f"{store}/chats/a.md",
    ]
    write(home / ".qwen", dict.fromkeys([*files, f"{store}/memory/QWEN.md"], ""))
    write(home / ".qwen/projects" / keys.qwen_hashed_key(str(repo.path / "src")), {"memory/nightly.md": ""})
    repo.write({".qwen/team-memory/ours.md": "", ".qwen/memory/local.md": ""})

    documents = look(home, "qwen", repo.path).documents

    assert {one["metadata"]["title"]: (one["scope"], one["role"]) for one in documents} == {
        "me.md": ("user", "topic"),
        "pinned/rule.md": ("project", "pinned"),
        "nightly.md": ("project", "topic"),
        "local.md": ("project", "topic"),
        "ours.md": ("team", "topic"),
    }


def test_a_qwen_worktree_uses_the_main_checkouts_store_only_until_it_has_its_own(home, repo, worktree):
    write(home / ".qwen/projects" / key_of(repo.path), {"memory/main.md": ""})
    assert titles(look(home, "qwen", worktree)) == ["main.md"]

    write(home / ".qwen/projects" / key_of(worktree), {"memory/own.md": ""})
    assert titles(look(home, "qwen", worktree)) == ["own.md"]
    assert titles(look(home, "qwen", repo.path)) == ["main.md"]


def test_qwens_runtime_folder_is_followed_inside_the_repository_but_not_out_of_it(home, repo):
    write(home, {"code/app/out/memories/inside.md": "", "private/memories/outside.md": ""})
    repo.commit({".qwen/settings.json": '{ // comment\n "advanced": {"runtimeOutputDir": "out"}}'})
    assert titles(look(home, "qwen", repo.path)) == ["inside.md"]

    repo.commit({".qwen/settings.json": '{"advanced": {"runtimeOutputDir": "../../private"}}'})
    assert titles(look(home, "qwen", repo.path)) == []

    write(home, {".qwen/settings.json": '{"advanced": {"runtimeOutputDir": "~/private"}}'})
    assert titles(look(home, "qwen", repo.path)) == ["outside.md"]


def imported(identity):
    return f"imported-project-memory/{hashlib.sha256(bytes(identity)).hexdigest()}"


def test_what_qwen_imported_belongs_to_the_repository_and_its_worktrees(home, repo, worktree, submodule):
    folders = {"ours.md": imported(repo.git_dir), "lib.md": imported(submodule), "lost.md": imported(home / "gone")}
    write(home / ".qwen", {f"{folder}/{name}": "" for name, folder in folders.items()})
    moved_memory = {"QWEN_CODE_MEMORY_BASE_DIR": home / "elsewhere"}

    assert titles(look(home, "qwen", repo.path, environment=moved_memory)) == ["ours.md"]
    assert titles(look(home, "qwen", worktree)) == ["ours.md"]
    assert titles(look(home, "qwen", submodule)) == ["lib.md"]
    assert [source["binding"] for source in look(home, "qwen").sources] == ["unknown"] * 3

    repo.commit({".qwen/settings.json": '{"advanced": {"runtimeOutputDir": "out"}}'})
    repo.write({f"out/{imported(repo.git_dir)}/inside.md": "", "out/memories/unused.md": ""})
    assert titles(look(home, "qwen", repo.path, environment=moved_memory)) == ["inside.md", "ours.md"]


@pytest.mark.parametrize("link", [".qwen", ".qwen/team-memory"])
def test_a_committed_link_cannot_pass_for_team_memory(home, repo, link):
    private = write(home / "private", {"diary.md": "", "team-memory/diary.md": ""})
    (repo.path / link).parent.mkdir(exist_ok=True)
    (repo.path / link).symlink_to(private)

    discovery = look(home, "qwen", repo.path)

    assert titles(discovery) == []
    assert [source["coverage"]["reason"] for source in discovery.sources] == ["symbolic_link"]


def test_hermes_lists_each_profile_and_its_root_level_files(home):
    files = ["memories/MEMORY.md", "memories/USER.md", "MEMORY.md", "profiles/work/memories/MEMORY.md"]
    left_out = [
        "SOUL.md",
        "memories/MEMORY.md.lock",
        "memories/MEMORY.md.bak.1",
        "memories/pending/a.md",
        "skills/a.md",
    ]
    write(home / ".hermes", dict.fromkeys(files + left_out, ""))

    assert libraries(look(home, "hermes")) == [
        ("default", "user", "MEMORY.md"),
        ("default", "user", "MEMORY.md"),
        ("default", "user", "USER.md"),
        ("work", "agent", "MEMORY.md"),
    ]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_hermes_entries_end_only_at_a_line_that_is_the_delimiter(home, newline):
    write(home, {".hermes/memories/MEMORY.md": "a\n§\nb § c\nd\n§\n\n§\ne\n".replace("\n", newline)})
    assert entries(look(home, "hermes")) == [(1, 1, []), (3, 4, []), (8, 8, [])]


@pytest.mark.parametrize("rest", ["- " * 200_000, "!!bool maybe"], ids=["deep", "tagged"])
def test_hermes_memory_is_listed_whatever_its_settings_hold(home, rest):
    write(home / ".hermes", {"config.yaml": f"memory_char_limit:\n  {rest}", "memories/MEMORY.md": ""})
    assert titles(look(home, "hermes")) == ["MEMORY.md"]


def test_openclaw_lists_the_workspace_of_every_agent(home):
    settings = "{agents: {entries: {main: {}, 'Ops Team!': {}, writer: {workspace: '~/writing'},}}} // JSON5"
    kept = ["MEMORY.md", "USER.md", "Dreams.md", "memory/2026-01-02.md", "memory/imports/codex/a.md"]
    left_out = ["AGENTS.md", "SOUL.md", "memory/.dreams/a.md", "project/README.md"]
    write(home / ".openclaw/workspace", dict.fromkeys(kept + left_out, ""))
    write(home / ".openclaw", {"openclaw.json": settings, "workspace-ops-team/MEMORY.md": ""})
    write(home / ".openclaw", {"workspace-retired/MEMORY.md": "", "workspace-writer/MEMORY.md": ""})
    write(home / "writing", {"USER.md": "", "memory.md": ""})

    assert libraries(look(home, "openclaw")) == [
        *(("main", "agent", title) for title in sorted(kept)),
        ("ops-team", "agent", "MEMORY.md"),
        ("retired", "agent", "MEMORY.md"),
        ("writer", "agent", "USER.md"),
    ]


def test_openclaws_other_agents_live_below_the_default_workspace(home):
    agents = {"defaults": {"workspace": "~/w"}, "list": [{"id": "ops"}, {"id": "chief", "default": True}]}
    write(home, {".openclaw/openclaw.json": json.dumps({"agents": agents}), "w/USER.md": "", "w/ops/MEMORY.md": ""})
    assert libraries(look(home, "openclaw")) == [("chief", "agent", "USER.md"), ("ops", "agent", "MEMORY.md")]


@pytest.mark.parametrize(
    "settings_with",
    [
        lambda search: {"memory": {"search": search}},
        lambda search: {"agents": {"entries": {"main": {"memory": {"search": search}}}}},
        lambda search: {"agents": {"defaults": {"memorySearch": search}}},
    ],
)
def test_openclaws_extra_paths_are_sources_that_list_each_file_once(home, settings_with):
    runbooks = {"path": "~/wiki", "pattern": "{run,play}books/**/*.md"}
    paths = ["docs", "docs/deep", "memory", "[a] b.md", runbooks, "~/one.md", "~/linked", "absent", 7]
    kept = ["docs/a.md", "docs/deep/b.md", "memory/day.md", "[a] b.md"]
    write(home / ".openclaw/workspace", dict.fromkeys([*kept, "other.md"], ""))
    elsewhere = ["wiki/runbooks/db/c.md", "wiki/playbooks/d.md", "one.md"]
    write(home, dict.fromkeys([*elsewhere, "wiki/diary.md", "two.md", "private/e.md"], ""))
    (home / "linked").symlink_to("private")
    write(home, {".openclaw/openclaw.json": json.dumps(settings_with({"extraPaths": paths}))})

    discovery = look(home, "openclaw")

    expected = [*(home / ".openclaw/workspace" / name for name in kept), *(home / name for name in elsewhere)]
    assert sorted(each["nativeIdentity"]["path"] for each in discovery.documents) == sorted(map(str, expected))
    assert [each for each in libraries(discovery) if each[0] == "main"] == [("main", "agent", "memory/day.md")]


def test_an_openclaw_comment_covers_its_entry_or_standing_alone_its_section(home):
    text = (
        "- general\n- first\n  more <!-- project: example.com/a/one -->\n- general\n"
        "## Two\ntext\n\n<!-- project: path:/srv/two -->\n## Other\ntext\n"
    )
    write(home, {".openclaw/workspace/MEMORY.md": text})
    assert entries(look(home, "openclaw")) == [
        (2, 3, ["example.com/a/one"]),
        *((line, line, ["/srv/two"]) for line in (5, 6, 8)),
    ]


def test_every_host_is_listed_even_on_an_empty_machine_with_a_reason(home):
    reasons = {source["host"]: (source["support"], source["coverage"]["reason"]) for source in look(home).sources}

    assert reasons == {host.name: ("filesystem-native", "no_memory") for host in HOSTS} | dict.fromkeys(
        UNSUPPORTED, ("unavailable", "unsupported_host")
    )


@pytest.mark.parametrize("name", ["cursor", "windsurf", "no-such-host"])
def test_asking_for_another_host_is_refused(home, name):
    with pytest.raises(StilltrueError) as refusal:
        look(home, name)
    assert refusal.value.code == "unsupported_host"


@pytest.mark.parametrize(
    ("build", "complaint"),
    [
        (lambda home: Store(home.relative_to("/"), "user", Layout()), "absolute"),
        (lambda home: Store(home, "user", Layout(), anchor=home / "below"), "anchor"),
        (lambda home: Store(home, "everyone", Layout()), "not one of"),
        (lambda home: About("project"), "checkout"),
        (lambda home: Host("My Host", "My Host", list), "lowercase"),
    ],
)
def test_the_contract_refuses_a_host_that_describes_itself_wrongly(home, build, complaint):
    with pytest.raises(ValueError, match=complaint):
        build(home)
