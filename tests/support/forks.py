"""Commands and analysts as forks of processes that have already loaded them, which spares each its start-up.

A fork is a process of its own, with the test's environment, folder and limits, and it runs the real `main`.
`python -m tests.support.forks ARGUMENTS` hands its own streams to a fork of the command, and ends as that does.
"""

import json
import os
import resource
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

from stilltrue.system import readable
from tests.support.zygote import NUMBER_WIDTH
from worker import analysts

# Variables that hold the zygotes' addresses. Where one is not set, a new interpreter is started.
COMMANDS, ANALYSTS = "FORK_COMMANDS_AT", "FORK_ANALYSTS_AT"
_MODULES = {COMMANDS: "tests.support.warm_command", ANALYSTS: "tests.support.warm_analyst"}
_RUN_COMMAND = "from tests.support.warm_command import run; run()"


@contextmanager
def zygotes():
    """They serve this process and all that it starts. Each loads its module when it is first asked for a fork."""
    with TemporaryDirectory() as folder, ExitStack() as stack:
        os.environ.update({variable: f"{folder}/{variable}" for variable in _MODULES})
        for variable, module in _MODULES.items():
            with socket.create_server(os.environ[variable], family=socket.AF_UNIX) as listener:
                command = [sys.executable, "-m", "tests.support.zygote", module, str(listener.fileno())]
                options = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "pass_fds": [listener.fileno()]}
                stack.enter_context(subprocess.Popen(command, cwd=Path(__file__).parents[2], **options))
        yield


class Fork:
    """As much of `Popen` as is used. `descriptors` maps each number in the fork to a descriptor of this process."""

    def __init__(self, zygote, code, argv, descriptors, *, cwd=None, env=os.environ, start_new_session=False):
        self.args, self.returncode, self._is_awaited = argv, None, False
        order = {
            "code": code,
            "argv": argv,
            "descriptors": list(descriptors),
            "folder": os.path.realpath(cwd or os.curdir),
            "environment": dict(env),
            "open_files": resource.getrlimit(resource.RLIMIT_NOFILE),
            "is_leader": start_new_session,
        }
        self._connection = socket.socket(socket.AF_UNIX)
        self._connection.connect(os.environ[zygote])
        socket.send_fds(self._connection, [b" "], list(descriptors.values()))
        self._connection.sendall(f"{json.dumps(order)}\n".encode())
        self.pid = int(self._connection.recv(NUMBER_WIDTH, socket.MSG_WAITALL))

    def poll(self, patience=0):
        if not self._is_awaited:  # until then its id cannot pass to another process, as with a child of one's own
            self._is_awaited = True
            self._connection.shutdown(socket.SHUT_WR)
        if self.returncode is None and readable([self._connection.fileno()], patience):
            with self._connection:
                self.returncode = int(self._connection.recv(NUMBER_WIDTH))
        return self.returncode

    def wait(self, timeout=None):
        if self.poll(timeout) is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def fork_command(arguments, *, stdout, stderr, stdin=Path(os.devnull), **options):
    """The streams are paths, and output is appended."""
    with stdin.open("rb") as given, stdout.open("ab") as output, stderr.open("ab") as errors:
        streams = dict(enumerate(each.fileno() for each in (given, output, errors)))
        return Fork(COMMANDS, _RUN_COMMAND, ["stilltrue", *arguments], streams, **options)


def start(arguments, log, **options):
    """A command that goes on running, with all of its output in `log`. A benchmark measures a new interpreter."""
    if COMMANDS in os.environ:
        return fork_command(arguments, stdout=log, stderr=log, **options)
    with log.open("ab") as output:
        return subprocess.Popen(
            [sys.executable, "-m", "stilltrue", *arguments], stdout=output, stderr=output, **options
        )


def fork_analysts():
    """From now on in this process."""
    analysts.subprocess = SimpleNamespace(**vars(subprocess) | {"Popen": _start_analyst})


def _start_analyst(command, *, stdin, stdout, pass_fds, **options):
    if not os.environ.get(ANALYSTS):
        return subprocess.Popen(command, stdin=stdin, stdout=stdout, pass_fds=pass_fds, **options)
    with Path(os.devnull).open("r+b") as null:
        descriptors = {0: null.fileno(), 1: null.fileno(), 2: 2} | {each: each for each in pass_fds}
        boot, *arguments = command[command.index("-c") + 1 :]
        return Fork(ANALYSTS, boot, ["-c", *arguments], descriptors, **options)


if __name__ == "__main__":
    sys.exit(Fork(COMMANDS, _RUN_COMMAND, ["stilltrue", *sys.argv[1:]], {0: 0, 1: 1, 2: 2}).wait())
