"""Talk to git remotes for a workspace. No credential is ours to keep, and no remote's words are passed on."""

import os
import re
import subprocess
import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from analysis.pinning import normalise_remote
from stilltrue.errors import StilltrueError
from stilltrue.git import git_command
from stilltrue.system import kill_group, readable
from worker.access import Access
from worker.connections import TRANSPORTS, connection_to

if TYPE_CHECKING:  # analysts load this module, and have no use for SQLAlchemy
    from store.projects import Tips

# These end a git that has outlived its parent.
_STALL_LIMITS = ("-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=120")
_LOGIN = re.compile(r"[\w.:+-]+", re.ASCII)
_COMPLAINT_BYTES = 1 << 16
_ALL_RECEIVED = re.compile(rb"(?:^|[\r\n])Receiving objects: 100%")

_REFUSALS = {
    r"host key verification failed": "The remote's ssh host key is not among the known hosts.",
    r"authentication failed|could not read (username|password)|(permission|access) denied|returned error: 40[13]": (
        "The remote refused access. It needs credentials that this workspace does not have."
    ),
    r"dubious ownership": "The remote is a folder of another user, so git refused access.",
    r"not found|does not appear to be a git repository|returned error: 404": "The remote is missing or refused access.",
    r"returned error: 30\d": "The remote redirects elsewhere. Register the URL that it has moved to.",
}
_FAILURES = {
    r"could not resolve|unable to look up": "The remote's host name could not be resolved.",
    r"failed to connect|unable to connect|connect to host": "No connection to the remote could be made.",
    r"certificate|\bssl\b|\btls\b|gnutls": "No trusted TLS connection to the remote could be made.",
    r"no space left|disk quota": "This machine's disk is full.",
    r"returned error: \d": "The remote answered with an error.",
}
UNEXPLAINED = "The remote could not be read as a git repository. `git clone` of its URL shows what it says."


def validate_remote_url(url: str) -> str:
    """The normalised remote. No refusal repeats the URL, since it may hold a secret."""
    remote = normalise_remote(url) if url.isprintable() and url == url.strip() else None
    login = url.partition("@")[0] if "@" in url and "://" not in url else "git"
    if remote is None or url.startswith("-") or remote.startswith("-") or not _LOGIN.fullmatch(login):
        message = "A git URL looks like https://host/owner/name.git or git@host:owner/name.git."
        raise StilltrueError("invalid_url", message)
    parts = urlsplit(url if "://" in url else f"ssh://{login}@host")
    if parts.scheme not in TRANSPORTS:
        raise StilltrueError("invalid_url", f"A git URL must use one of: {', '.join(TRANSPORTS)}.")
    # Over HTTP a token often stands in the place of the user's name.
    if parts.password is not None or parts.query or parts.fragment or (parts.username and parts.scheme != "ssh"):
        message = "The URL must hold no user name, password or token. Give them to git's credential helper or to ssh."
        raise StilltrueError("credentials_in_url", message)
    return remote


def run_remote_git(
    access: Access,
    url: str,
    command: Sequence[str],
    refs: Sequence[str],
    *,
    timeout: float,
    own_group: bool,
    measure: Callable[[], int] = lambda: 0,
) -> bytes:
    """It has stalled once it reports no progress and what `measure` counts, such as bytes on disk, stays the same.

    With `own_group`, a timeout also ends git's helpers. An analyst's group is ended by its parent instead.
    """
    deadline = time.monotonic() + timeout
    connection = connection_to(access, url, min(timeout, access.stall_seconds))
    with subprocess.Popen(
        git_command(*_STALL_LIMITS, *connection.options, *command, "--", connection.url, *refs),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        cwd="/",  # away from any repository, whose configuration would apply
        env=connection.environment,
        start_new_session=own_group,
    ) as process:
        try:
            output, complaints = _read_to_end(process, deadline, access.stall_seconds, measure)
        except BaseException as error:
            if own_group:
                kill_group(process.pid)
            process.kill()
            if isinstance(error, TimeoutError):
                raise _timed_out(f"The remote did not answer in full within {timeout:.3g} s.") from None
            raise
    if process.returncode:
        raise _remote_error(complaints.decode(errors="replace"))
    return output


def _read_to_end(
    process: subprocess.Popen[bytes], deadline: float, stall_seconds: float, measure: Callable[[], int]
) -> tuple[bytes, bytes]:
    assert process.stdout and process.stderr
    output, complaints = bytearray(), bytearray()
    pipes = {process.stdout.fileno(): output, process.stderr.fileno(): complaints}
    measured, has_received_all = measure(), False
    while pipes:
        if (left := deadline - time.monotonic()) <= 0:
            raise TimeoutError
        ready = readable(pipes, min(left, stall_seconds))
        # Once the objects are here, git may check them for a long time without a word.
        if not ready and left > stall_seconds and not has_received_all and measured == (measured := measure()):
            raise _timed_out(f"The remote sent nothing for {stall_seconds:g} s.")
        for descriptor in ready:
            if piece := os.read(descriptor, _COMPLAINT_BYTES):
                pipes[descriptor] += piece
            else:
                del pipes[descriptor]
        has_received_all = has_received_all or bool(_ALL_RECEIVED.search(complaints))
        del complaints[:-_COMPLAINT_BYTES]
    return bytes(output), bytes(complaints)


def _timed_out(message: str) -> StilltrueError:
    return StilltrueError("remote_timeout", message, retryable=True)


def _remote_error(complaints: str) -> StilltrueError:
    """What git prints holds the far side's own words, and that may be any service. They only choose a sentence."""
    for pattern, message in _REFUSALS.items():
        if re.search(pattern, complaints, re.IGNORECASE):
            return StilltrueError("remote_refused", message)
    causes = (message for pattern, message in _FAILURES.items() if re.search(pattern, complaints, re.IGNORECASE))
    return StilltrueError("remote_unreachable", next(causes, UNEXPLAINED), retryable=True)


def ends_access(url: str, error: StilltrueError) -> bool:
    """Whether the record of the remote's tips may no longer stand in. A folder that is missing is merely away."""
    return error.code == "remote_not_allowed" or (error.code == "remote_refused" and not url.startswith("file://"))


def list_remote(access: Access, url: str, timeout: float) -> "Tips":
    patterns = ("HEAD", "refs/heads/*", "refs/tags/*")
    listing = run_remote_git(access, url, ["ls-remote"], patterns, timeout=timeout, own_group=True)
    entries = (line.partition("\t") for line in listing.decode(errors="backslashreplace").split("\n") if line)
    # An annotated tag is followed by the commit that it peels to, which replaces it.
    refs = {name.removesuffix("^{}"): commit for commit, _, name in entries}

    def under(prefix: str) -> dict[str, str]:
        return {name.removeprefix(prefix): refs[name] for name in sorted(refs) if name.startswith(prefix)}

    return {"head": refs.get("HEAD"), "branches": under("refs/heads/"), "tags": under("refs/tags/")}
