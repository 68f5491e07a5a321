import hashlib
import os
import shutil
import threading
from pathlib import Path

import pytest

from hosts import files
from hosts.reading import describe, locate, places, read_body
from hosts.search import compile_query, search
from stilltrue.errors import StilltrueError
from tests.support.homes import claude_memory, look, write


@pytest.fixture
def place(home):
    write(home, {".codex/memories/notes/a.md": "SECRET", "outside/a.md": "OUTSIDE"})
    return only_place(home, "codex")


def only_place(home, host):
    (place,) = (place for found in look(home, host).found for place in places(found))
    return place


def refused(place):
    with pytest.raises(StilltrueError) as refusal:
        read_body(place)
    assert "SECRET" not in f"{refusal.value} {refusal.value.__context__!r}"
    return refusal.value.code


def test_a_read_gives_the_exact_bytes_with_their_digest_and_provenance(home, repo):
    content = "\ufeffcafé\r\nend".encode()
    path = claude_memory(home, repo.path, {"a.md": content}) / "a.md"
    os.utime(path, (1_700_000_000, 1_700_000_000))
    place = only_place(home, "claude")

    read = describe(place, read_body(place))

    assert read["content"].encode() == content
    assert read["digest"] == hashlib.sha256(content).hexdigest()
    assert read["sourceRevision"] == f"1700000000000:{len(content)}"
    assert read["provenance"]["nativeIdentity"] == {"path": str(path)}
    assert read["workspace"] == {"identity": str(repo.path), "qualification": "git-root"}
    assert read["capturedAt"] > "2025"


def test_one_mebibyte_is_read_and_a_byte_more_is_refused(place):
    place.path.write_bytes(b"x" * (1 << 20))
    assert len(read_body(place).content) == 1 << 20
    place.path.write_bytes(b"x" * (1 << 20) + b"x")
    assert refused(place) == "document_too_large"


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16", "utf-16-le"])
def test_text_that_is_not_utf8_is_refused_without_being_quoted(place, encoding):
    place.path.write_bytes(("SECRET" if encoding == "utf-16-le" else "SECRET café").encode(encoding))
    assert refused(place) == "not_utf8"


@pytest.mark.parametrize(
    ("make", "code"),
    [
        (lambda path, home: path.symlink_to(home / "outside/a.md"), "symbolic_link"),
        (lambda path, home: os.mkfifo(path), "not_regular_file"),
        (lambda path, home: path.mkdir(), "not_regular_file"),
        (lambda path, home: None, "unknown_document"),
    ],
)
def test_a_file_replaced_after_listing_is_refused(home, place, make, code):
    place.path.unlink()
    make(place.path, home)
    assert refused(place) == code


def test_the_id_of_a_file_that_became_a_link_still_leads_to_the_reason(home, place):
    place.path.unlink()
    place.path.symlink_to(home / "outside/a.md")
    assert refused(locate(look(home), place.document_id)) == "symbolic_link"


def test_a_folder_replaced_by_a_link_is_refused(home, place):
    shutil.rmtree(place.path.parent)
    place.path.parent.symlink_to(home / "outside")
    assert refused(place) == "symbolic_link"


def test_a_device_is_refused():
    with pytest.raises(StilltrueError, match="not a regular file"):
        files.read_file(Path("/dev"), Path("/dev/null"))


@pytest.mark.parametrize(("kind", "code"), [("link", "symbolic_link"), ("fifo", "not_regular_file")])
def test_a_swap_between_the_check_and_the_open_is_refused(home, place, monkeypatch, kind, code):
    real_open = os.open

    def swap_then_open(name, *arguments, **options):
        if name == "a.md":
            place.path.unlink()
            os.mkfifo(place.path) if kind == "fifo" else place.path.symlink_to(home / "outside/a.md")
        return real_open(name, *arguments, **options)

    monkeypatch.setattr(os, "open", swap_then_open)
    assert refused(place) == code


@pytest.mark.parametrize("change", ["grow", "shrink", "rewrite", "replace"])
def test_a_file_that_changes_during_the_read_is_refused(home, place, monkeypatch, change):
    os.utime(place.path, (0, 0))
    real_fstat = os.fstat

    def stat_then_change(descriptor):
        status = real_fstat(descriptor)
        if change == "replace":
            (home / "outside/a.md").rename(place.path)
        else:
            place.path.write_text({"grow": "SECRET and more", "shrink": "S", "rewrite": "secret"}[change])
        return status

    with monkeypatch.context() as patch:
        patch.setattr(os, "fstat", stat_then_change)
        assert refused(place) == "document_changed"


def test_a_folder_that_keeps_turning_into_a_link_never_yields_what_is_outside(home, place):
    folder, link, spare = place.path.parent, home / "link", home / "spare"
    link.symlink_to(home / "outside")
    stop = threading.Event()

    def swap():
        while not stop.is_set():
            for source, target in ((folder, spare), (link, folder), (folder, link), (spare, folder)):
                source.rename(target)

    swapper = threading.Thread(target=swap)
    swapper.start()
    outcomes = set()
    try:
        for _ in range(1000):
            try:
                outcomes.add(read_body(place).text)
            except StilltrueError as error:
                outcomes.add(error.code)
    finally:
        stop.set()
        swapper.join()
    assert outcomes <= {"SECRET", "symbolic_link", "unknown_document"}


@pytest.mark.parametrize("link", [".codex", ".codex/memories"])
def test_a_home_that_a_dotfile_manager_links_is_read(home, link):
    write(home / "dotfiles", {".codex/memories/a.md": "kept"})
    (home / link).parent.mkdir(exist_ok=True)
    (home / link).symlink_to(home / "dotfiles" / link)
    assert read_body(only_place(home, "codex")).text == "kept"


@pytest.mark.parametrize(
    ("host", "path", "fits", "exceeds", "warning"),
    [
        ("claude", ".claude/projects/k/memory", "\n" + "x\r\n" * 200 + "\n", "x\n" * 201, "201 lines"),
        ("claude", ".claude/projects/k/memory", "é" * 25_000, "😀" * 12_501, "25,002 characters"),
        ("qwen", ".qwen/memories", "x\n" * 200, "x\n" * 201, "Qwen Code loads only 200"),
        ("qoder", ".qoder/memory", "x\n" * 200, "x\n" * 201, "Qoder loads only 200"),
        ("hermes", ".hermes/memories", "😀" * 2200, "x" * 2201, "Hermes adds nothing beyond 2,200"),
        ("openclaw", ".openclaw/workspace", "x" * 20_000, "x" * 20_001, "OpenClaw loads only 20,000"),
    ],
    ids=range(6),
)
def test_a_memory_file_longer_than_its_host_loads_gets_a_warning(home, host, path, fits, exceeds, warning):
    def warnings(text):
        write(home / path, {"MEMORY.md": text})
        place = only_place(home, host)
        return describe(place, read_body(place))["warnings"]

    assert warnings(fits) == []
    assert warning in warnings(exceeds)[0]


@pytest.mark.parametrize(
    ("host", "settings", "text", "path"),
    [
        ("hermes", "config.yaml", "memory:\n  memory_char_limit: 10\n", "memories"),
        ("openclaw", "openclaw.json", '{"agents": {"defaults": {"bootstrapMaxChars": 10}}}', "workspace"),
    ],
)
def test_a_limit_in_the_hosts_settings_is_honoured(home, host, settings, text, path):
    write(home / f".{host}", {settings: text, f"{path}/MEMORY.md": "x" * 11})
    place = only_place(home, host)
    assert describe(place, read_body(place))["warnings"][0].endswith(" 10.")


def find(place, text, query, *, regex=False, case_sensitive=False, limit=10):
    place.path.write_bytes(text.encode())
    return search([place], compile_query(query, regex=regex, case_sensitive=case_sensitive), limit)


def test_a_search_row_has_a_stable_shape(place):
    assert find(place, "\ufeffone\r\n\x0cé Load_Cfg()\r\n", "load_cfg(")["matches"] == [
        {
            "documentId": place.document_id,
            "sourceId": place.found.source["sourceId"],
            "host": "codex",
            "scope": "user",
            "path": str(place.path),
            "line": 2,
            "column": 4,
            "text": "\x0cé Load_Cfg()",
            "truncated": False,
        }
    ]


@pytest.mark.parametrize(
    ("query", "options", "lines"),
    [
        ("a.c", {}, [2]),
        ("a.c", {"regex": True}, [1, 2]),
        ("^a.c$", {"regex": True, "case_sensitive": True}, [2]),
        ("CAF\xc9 noir", {}, [3]),
        ("项目", {}, [4]),
    ],
)
def test_a_query_is_a_substring_unless_it_is_said_to_be_a_pattern(place, query, options, lines):
    matches = find(place, "ABC\na.c\ncafe\u0301\xa0noir\n这个项目\n", query, **options)["matches"]
    assert [match["line"] for match in matches] == lines


def test_a_pattern_that_would_make_a_backtracking_engine_hang_ends(place):
    assert find(place, "a" * 1_000_000 + "!", "(a+)+$", regex=True)["matches"] == []


@pytest.mark.parametrize("query", ["", "(", r"(a)\1", "x" * 1001, "(a{1000}){1000}", "\udc80"], ids=range(6))
def test_a_bad_query_is_refused(query):
    with pytest.raises(StilltrueError) as refusal:
        compile_query(query, regex=True, case_sensitive=False)
    assert refusal.value.code == "invalid_query"


def test_long_lines_and_long_results_are_cut_and_say_so(place):
    result = find(place, f"{'x' * 5000}needle{'x' * 5000}\n" * 3, "needle", limit=2)

    assert (len(result["matches"]), result["truncated"]) == (2, True)
    match = result["matches"][0]
    assert (len(match["text"]), match["column"], match["truncated"]) == (400, 5001, True)
    assert "needle" in match["text"]
