import os
import random
from contextlib import closing

import pytest

from worker.cache import FileCache, cache_file, trim_caches, wipe_cache


@pytest.fixture
def path(tmp_path):
    return cache_file(tmp_path / "cache", "default")


def put(path, entries, max_bytes=1 << 30):
    with closing(FileCache(path, max_bytes)) as cache:
        cache.put_many(entries)


def get(path, keys):
    with closing(FileCache(path, 1 << 30)) as cache:
        return cache.get_many(keys)


def test_values_outlive_the_connection_within_one_workspace(path):
    entries = {str(number): b"%d" % number for number in range(2000)}
    put(path, entries)
    assert get(path, [*entries, "other"]) == entries
    assert get(cache_file(path.parent, "another"), entries) == {}


def test_deleting_the_folder_under_an_open_cache_is_harmless(path):
    with closing(FileCache(path, 1 << 30)) as cache:
        cache.put_many({"a": b"1"})
        wipe_cache(path.parent)
        cache.put_many({"b": b"2"})
    put(path, {"c": b"3"})
    assert get(path, "abc") == {"c": b"3"}


@pytest.mark.parametrize("seed", range(20))
def test_damage_gives_misses_and_never_a_wrong_value(path, seed):
    chance = random.Random(seed)
    entries = {str(number): chance.randbytes(300) for number in range(200)}
    put(path, entries)
    damaged = bytearray(path.read_bytes())
    for _ in range(chance.choice([1, 30, 1000])):
        damaged[chance.randrange(len(damaged))] ^= 0xFF
    path.write_bytes(damaged)
    assert get(path, entries).items() <= entries.items()


def test_a_file_that_is_no_database_is_replaced(path):
    path.parent.mkdir()
    path.write_bytes(b"garbage" * 1000)
    assert get(path, ["a"]) == {}
    put(path, {"a": b"1"})
    assert get(path, ["a"]) == {"a": b"1"}


def test_the_oldest_entries_go_when_it_is_full(path):
    for number in range(50):
        put(path, {str(number): bytes(10_000)}, max_bytes=200_000)
    assert list(get(path, ["0", "49"])) == ["49"]
    assert path.stat().st_size < 250_000


def test_trimming_forgets_the_unused_and_bounds_all_workspaces_together(path, monkeypatch):
    other = cache_file(path.parent, "another")
    put(other, {"a": bytes(100_000)})
    os.utime(other, (1, 1))
    put(path, {"used": bytes(100_000), "unused": b"2"})
    trim_caches(path.parent, 150_000, 30)
    assert not other.exists()
    monkeypatch.setattr("worker.cache._today", lambda: 10**6)
    get(path, ["used"])
    trim_caches(path.parent, 150_000, 30)
    assert list(get(path, ["used", "unused"])) == ["used"]
