"""A process that imports one module and then forks on request. `python -m tests.support.zygote MODULE LISTENER`

Each connection is one fork. The caller sends descriptors and an order, reads the process id, shuts its end to have
the process reaped, and reads the exit status. The zygote ends with its standard input, and takes its forks with it.
"""

import fcntl
import gc
import json
import os
import resource
import signal
import socket
import sys
from contextlib import suppress
from importlib import import_module

from stilltrue.system import readable

NUMBER_WIDTH = 10
_LIFELINE = 0
_MAX_DESCRIPTORS = 16


def _serve(listener):
    """Returns only in a fork, with its request."""
    woken, wake = socket.socketpair()
    wake.setblocking(False)
    signal.set_wakeup_fd(wake.fileno(), warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    forks, awaited = {}, set()
    while True:
        others = [connection.fileno() for pid, connection in forks.items() if pid not in awaited]
        ready = readable([_LIFELINE, listener.fileno(), woken.fileno(), *others], None)
        if _LIFELINE in ready:
            for pid in forks:
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)
            os._exit(0)
        if woken.fileno() in ready:
            woken.recv(4096)
        awaited.update(pid for pid, connection in forks.items() if connection.fileno() in ready)
        for pid, status in [os.waitpid(pid, os.WNOHANG) for pid in awaited]:
            if pid:
                awaited.remove(pid)
                with forks.pop(pid) as connection, suppress(OSError):
                    connection.sendall(b"%d" % os.waitstatus_to_exitcode(status))
        if listener.fileno() in ready:
            connection, _ = listener.accept()
            order = _receive(connection)
            if not (pid := os.fork()):
                signal.set_wakeup_fd(-1)
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                for each in (listener, woken, wake, *forks.values()):
                    each.close()
                return connection, *order
            forks[pid] = connection
            for descriptor in order[0]:
                os.close(descriptor)


def _receive(connection):
    descriptors = socket.recv_fds(connection, 1, _MAX_DESCRIPTORS)[1]
    with connection.makefile("rb") as lines:
        return descriptors, lines.readline()


def _carry_out(connection, descriptors, line):
    order = json.loads(line)
    if order["is_leader"]:
        os.setsid()
    with connection:
        connection.sendall(b"%*d" % (NUMBER_WIDTH, os.getpid()))
    _renumber(descriptors, order["descriptors"])
    sys.stdin = open(0, closefd=False)  # noqa: SIM115
    sys.stdout = open(1, "w", closefd=False)  # noqa: SIM115
    sys.stderr = open(2, "w", buffering=1, errors="backslashreplace", closefd=False)  # noqa: SIM115
    os.chdir(order["folder"])
    os.environ.clear()
    os.environ.update(order["environment"])
    resource.setrlimit(resource.RLIMIT_NOFILE, order["open_files"])
    sys.argv = order["argv"]
    exec(order["code"], {})


def _renumber(descriptors, numbers):
    out_of_the_way = [fcntl.fcntl(each, fcntl.F_DUPFD, max(numbers) + 1) for each in descriptors]
    for descriptor in descriptors:
        os.close(descriptor)
    for descriptor, number in zip(out_of_the_way, numbers, strict=True):
        os.dup2(descriptor, number)
        os.close(descriptor)


def main(module, listener):
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for pytest, whose fixtures then stop their forks
    if _LIFELINE in readable([_LIFELINE, listener.fileno()], None):
        return  # no test needed it
    gc.disable()
    import_module(module)
    gc.freeze()
    gc.enable()
    request = _serve(listener)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    _carry_out(*request)


if __name__ == "__main__":
    main(sys.argv[1], socket.socket(fileno=int(sys.argv[2])))
