import pytest

from hosts import keys
from local.native_notes import MemoryRequest
from service.notes.browsing import list_sources
from service.notes.consents import allow_source
from service.notes.discovered import authorised_notes
from tests.support.homes import claude_memory, key_of, write
from tests.support.repos import Repo


@pytest.fixture
def notes_of(sqlite_context):
    def read(*folders, uploading=False, **options):
        request = MemoryRequest(**{"include_content": True} | options)
        return authorised_notes(sqlite_context, folders, request, uploading=uploading)

    return read


def test_each_note_is_bound_to_its_project_and_personal_memory_to_none(home, repo, worktree, notes_of):
    other = Repo(home / "code/other").path
    claude_memory(home, repo.path, {"app.md": ""})
    claude_memory(home, other, {"other.md": ""})
    claude_memory(home, Repo(home / "code/unasked").path, {"unasked.md": ""})
    write(home, {".hermes/memories/USER.md": "", "code/other/.qwen/team-memory/ours.md": ""})

    notes = notes_of(worktree, other).read

    assert {note.name: (note.folders, note.repository_path) for note in notes} == {
        f"~/.claude/projects/{key_of(repo.path)}/memory/app.md": ((worktree,), None),
        f"~/.claude/projects/{key_of(other)}/memory/other.md": ((other,), None),
        "~/code/other/.qwen/team-memory/ours.md": ((other,), ".qwen/team-memory/ours.md"),
        "~/.hermes/memories/USER.md": ((), None),
    }


def test_only_what_has_no_standing_consent_is_asked_about_or_left_out(home, repo, sqlite_context, notes_of):
    claude_memory(home, repo.path, {"allowed.md": ""})
    write(home / ".codex/memories", {"one.md": "", "two.md": ""})
    allow_source(sqlite_context, list_sources(sqlite_context)["sources"][0]["sourceId"])
    asked = []

    found = notes_of(repo.path, include_content=False, ask=lambda sources: asked.append(sources))

    assert [[source.host.name for source in sources] for sources in asked] == [["codex"]]
    assert [note.path.name for note in found.read] == ["allowed.md"]
    assert "2 memory documents (Codex: 2)" in found.notices[0]
    assert notes_of(repo.path, include_content=False, uploading=True).read == []


@pytest.mark.parametrize(
    ("cwd", "expected"),
    [
        ("{home}/code/app", "here"),
        ("~/code/app/src", "here"),
        ("{home}/code/app/folder/that/went", "here"),
        ("{home}/trees/feature", "here"),
        ("/srv/app, {home}/code/app", "here"),
        ("{home}/code/app/vendor/lib", "elsewhere"),
        ("{home}/code/app-old", "elsewhere"),
        ("/srv/app", "elsewhere"),
        ("C:\\code\\app", "elsewhere"),
        ("{home}/code", "unbound"),
        ("the app checkout", "unbound"),
    ],
)
def test_a_codex_block_binds_to_the_repository_of_its_folder(home, repo, worktree, submodule, notes_of, cwd, expected):
    text = f"General\n# Task Group: one\napplies_to: cwd={cwd.format(home=home)}; reuse_rule=any\n"
    write(home, {".codex/memories/MEMORY.md": text})

    (note,) = notes_of(repo.path).read

    assert note.folders == ()
    assert note.passages == {"here": ((2, 3, (repo.path,)),), "elsewhere": ((2, 3, ()),), "unbound": ()}[expected]


def test_an_openclaw_entry_binds_by_remote_and_never_to_a_fork(home, repo, notes_of):
    repo.git("remote", "add", "origin", "git@example.com:Ana/app.git")
    ours, fork = "<!-- project: example.com/ana/app -->", "<!-- project: example.com/bea/app -->"
    write(home, {".openclaw/workspace/MEMORY.md": f"- a {ours}\n\n- b {ours}\n- c {fork}\n"})
    assert notes_of(repo.path).read[0].passages == ((1, 3, (repo.path,)), (4, 4, ()))


def test_a_document_wholly_about_other_projects_or_a_copy_of_another_is_not_kept(home, repo, notes_of):
    write(home, {".codex/memories/rollout_summaries/one.md": "cwd: /srv/other\n\nRecap\n"})
    for key in keys.QWEN.keys(str(repo.path)):
        write(home / ".qwen/projects" / key, {"memory/topic.md": "same"})
    assert [note.path.name for note in notes_of(repo.path).read] == ["topic.md"]


def test_a_refused_document_is_named_and_the_others_are_still_read(home, repo, notes_of):
    many = "".join(f"- x <!-- project: /p/{number} -->\n" for number in range(10_001))
    write(home / ".openclaw/workspace/memory", {"a.md": b"\xff", "b.md": b"x" * (2 << 20), "c.md": many, "d.md": ""})

    found = notes_of(repo.path)

    assert [note.path.name for note in found.read] == ["d.md"]
    assert [(note.name[-4:], note.code) for note in found.unread] == [
        ("a.md", "not_utf8"),
        ("b.md", "document_too_large"),
        ("c.md", "too_many_projects"),
    ]


def test_a_note_carries_the_names_beside_it_that_it_may_link_to(home, repo, notes_of):
    links = {"MEMORY.md": "[x](my%20topic.md), [y](missing.md)", "wiki.md": "[[My-Topic]]"}
    claude_memory(home, repo.path, {**links, "my topic.md": ""})

    assert [note.siblings for note in notes_of(repo.path).read] == [
        ("MEMORY.md", "my topic.md"),
        ("my topic.md",),
        ("MEMORY.md", "my topic.md", "wiki.md"),
    ]
