"""The real command, in a process of its own."""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.forks import fork_command

COMMAND = [sys.executable, "-m", "stilltrue"]
# For a script, a terminal or a pipe, where loading and signals are not the subject.
FORKED_COMMAND = [sys.executable, "-Pm", "tests.support.forks"]
PATIENCE = 150


def stilltrue(*arguments, status=None, input=b"", forked=True, **options):
    """`status` is the exit status to expect. Output is text, with its line endings untouched.

    `options` are `cwd` and `env`. Unless it is `forked`, a new interpreter runs it through pipes.
    """
    arguments = list(map(str, arguments))
    if forked:
        done = _run_fork(arguments, input, **options)
    else:
        done = subprocess.run([*COMMAND, *arguments], input=input, capture_output=True, timeout=PATIENCE, **options)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert "Traceback" not in done.stderr, done.stderr
    assert status in (None, done.returncode), f"{done.returncode}\n{done.stdout}\n{done.stderr}"
    return done


def stilltrue_json(*arguments, **options):
    return json.loads(stilltrue(*arguments, "--format", "json", **options).stdout)


def _run_fork(arguments, given, **options):
    with TemporaryDirectory() as folder:
        stdin, stdout, stderr = (Path(folder, name) for name in ("in", "out", "err"))
        stdin.write_bytes(given)
        process = fork_command(arguments, stdin=stdin, stdout=stdout, stderr=stderr, **options)
        try:
            process.wait(PATIENCE)
        finally:
            process.kill()
        return subprocess.CompletedProcess(arguments, process.returncode, stdout.read_bytes(), stderr.read_bytes())
