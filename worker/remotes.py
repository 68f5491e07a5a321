"""Talk to git remotes, with the operator's own credential helpers and ssh keys. No credential is ever ours to keep."""

import os
import re
import subprocess
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from analysis.pinning import normalise_remote
from stilltrue.errors import StilltrueError
from stilltrue.git import git_command, git_environment
from stilltrue.system import kill_group

if TYPE_CHECKING:  # analysts load this module, and have no use for SQLAlchemy
    from store.projects import Tips

_TRANSPORTS = ("https", "http", "ssh", "git", "file")
_CONNECTION_VARIABLES = ("GIT_ASKPASS", "GIT_EXEC_PATH", "GIT_HTTP_", "GIT_PROXY_", "GIT_SSH", "GIT_SSL_")
_STALL_LIMITS = ("-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=120")
_LOGIN = re.compile(r"[\w.:+-]+", re.ASCII)
_URL = re.compile(r"://(?:[^/\s]*@)?([^\s?'\"]*)(?:\?[^\s'\"]*)?")
_REFUSED = re.compile(
    r"not found|does not appear to be a git repository|authentication failed|could not read (username|password)"
    r"|permission denied|access denied|returned error: 40[134]|host key verification failed|dubious ownership",
    re.IGNORECASE,
)


def validate_remote_url(url: str) -> str:
    """The normalised remote. No refusal repeats the URL, since it may hold a secret."""
    remote = normalise_remote(url) if url.isprintable() and url == url.strip() else None
    login = url.partition("@")[0] if "@" in url and "://" not in url else "git"
    if remote is None or url.startswith("-") or remote.startswith("-") or not _LOGIN.fullmatch(login):
        message = "A git URL looks like https://host/owner/name.git or git@host:owner/name.git."
        raise StilltrueError("invalid_url", message)
    parts = urlsplit(url if "://" in url else f"ssh://{login}@host")
    if parts.scheme not in _TRANSPORTS:
        raise StilltrueError("invalid_url", f"A git URL must use one of: {', '.join(_TRANSPORTS)}.")
    # Over HTTP a token often stands in the place of the user's name.
    if parts.password is not None or parts.query or parts.fragment or (parts.username and parts.scheme != "ssh"):
        message = "The URL must hold no user name, password or token. Give them to git's credential helper or to ssh."
        raise StilltrueError("credentials_in_url", message)
    return remote


def without_credentials(text: str) -> str:
    """Drops the user information and the query of every URL. An operator's `insteadOf` rule can put a token there."""
    return _URL.sub(r"://\1", text)


def run_remote_git(*arguments: str, timeout: float, own_group: bool) -> bytes:
    """With `own_group`, a timeout also ends git's helpers. An analyst's group is ended by its parent instead."""
    environment = git_environment(user_config=True) | {"GIT_ALLOW_PROTOCOL": ":".join(_TRANSPORTS)}
    environment |= {name: value for name, value in os.environ.items() if name.startswith(_CONNECTION_VARIABLES)}
    with subprocess.Popen(
        git_command(*_STALL_LIMITS, *arguments),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        cwd="/",  # away from any repository, whose configuration would apply
        env=environment,
        start_new_session=own_group,
    ) as process:
        try:
            output, complaints = process.communicate(timeout=timeout)
        except BaseException as error:
            if own_group:
                kill_group(process.pid)
            process.kill()
            if not isinstance(error, subprocess.TimeoutExpired):
                raise
            message = f"The remote did not answer in full within {timeout:g} s."
            raise StilltrueError("remote_timeout", message, retryable=True) from None
    if process.returncode:
        raise _remote_error(complaints.decode(errors="replace"))
    return output


def _remote_error(complaints: str) -> StilltrueError:
    lines = [line.strip() for line in without_credentials(complaints).splitlines() if line.strip()]
    cause = next((line for line in lines if _REFUSED.search(line)), None)
    if cause is not None:
        return StilltrueError("remote_refused", f"The remote is missing or refused access: {cause[:300]}")
    # The far side's own words say more than the "early EOF" that follows them.
    telling = (line for start in ("remote: ", "ssh:", "fatal:") for line in lines if line.startswith(start))
    cause = next(telling, lines[-1] if lines else "git failed")
    return StilltrueError("remote_unreachable", f"The remote could not be read: {cause[:300]}", retryable=True)


def list_remote(url: str, timeout: float) -> "Tips":
    patterns = ("HEAD", "refs/heads/*", "refs/tags/*")
    listing = run_remote_git("ls-remote", "--", url, *patterns, timeout=timeout, own_group=True)
    entries = (line.partition("\t") for line in listing.decode(errors="backslashreplace").split("\n") if line)
    # An annotated tag is followed by the commit that it peels to, which replaces it.
    refs = {name.removesuffix("^{}"): commit for commit, _, name in entries}

    def under(prefix: str) -> dict[str, str]:
        return {name.removeprefix(prefix): refs[name] for name in sorted(refs) if name.startswith(prefix)}

    return {"head": refs.get("HEAD"), "branches": under("refs/heads/"), "tags": under("refs/tags/")}
