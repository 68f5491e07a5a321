"""The real command, in a process of its own."""

import json
import subprocess
import sys

COMMAND = [sys.executable, "-m", "stilltrue"]


def stilltrue(*arguments, status=None, **options):
    """`status` is the exit status to expect. Output is text, with its line endings untouched."""
    options.setdefault("input", b"")
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, timeout=150, **options)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert "Traceback" not in done.stderr, done.stderr
    assert status in (None, done.returncode), f"{done.returncode}\n{done.stdout}\n{done.stderr}"
    return done


def stilltrue_json(*arguments, **options):
    return json.loads(stilltrue(*arguments, "--format", "json", **options).stdout)
