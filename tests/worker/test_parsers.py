"""The pool forks, so each case runs it in a fresh process with one thread."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

_SCRIPT = """
import json, os, signal, sys
from tree_sitter_language_pack import get_parser
from analysis.languages.extract import extract_facts
from worker.child.parsers import ParserPool

def extract(language, content, _):
    match content:
        case b"x": get_parser("cobol").parse(content)
        case b"crash": os.kill(os.getpid(), signal.SIGKILL)
        case b"raise": raise RecursionError
        case b"grow": bytearray(2 << 30)
    return extract_facts(language, content)

pool = ParserPool(extract, cores=int(sys.argv[1]), seconds=0.5, memory_bytes=512 << 20)
for batch in json.load(sys.stdin):
    if batch == "kill the idle":
        for child in pool._children:
            os.kill(child._pid, signal.SIGKILL)
            child.channel.is_readable(60)
        continue
    if batch == "expect":
        pool.expect(["python", "typescript"])
        continue
    answers = pool.parse_many([("python", text.encode(), False) for text in batch])
    print(json.dumps([each if isinstance(each, str) else each.definitions[0].name for each in answers]))
"""


def parse(cores, *batches):
    command = [sys.executable, "-c", _SCRIPT, str(cores)]
    done = subprocess.run(
        command, input=json.dumps(batches), cwd=Path(__file__).parents[2], capture_output=True, text=True, check=True
    )
    return [json.loads(line) for line in done.stdout.splitlines()]


@pytest.mark.parametrize("cores", [1, 3])
def test_answers_keep_the_order_of_their_files(cores):
    files = [f"def f{number}(): pass\n" + "#" * (number * 7919 % 12_000) for number in range(300)]
    assert parse(cores, files, [], files[:1]) == [[f"f{number}" for number in range(300)], [], ["f0"]]


@pytest.mark.parametrize("cores", [1, 2])
def test_a_file_that_hangs_or_kills_its_parser_costs_only_itself(cores):
    assert parse(cores, ["a=1", "x", "crash", "b=1", "raise", "c=1"], ["d=1"]) == [
        ["a", "parser_deadline", "parser_crashed", "b", "parser_crashed", "c"],
        ["d"],
    ]


def test_a_parser_that_is_started_ahead_answers_only_what_it_is_asked():
    assert parse(2, "expect", ["a=1", "b=1"], "expect", ["c=1"]) == [["a", "b"], ["c"]]
    assert parse(2, "expect", "kill the idle", ["a=1"]) == [["a"]]


def test_a_parser_that_died_idle_costs_no_file():
    assert parse(1, ["a=1"], "kill the idle", ["b=1"]) == [["a"], ["b"]]


if sys.platform == "linux":

    def test_memory_is_capped():
        assert parse(1, ["grow", "a=1"]) == [["parser_memory", "a"]]
