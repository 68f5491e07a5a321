"""Settings, read once from the environment. Each number `some_name` is set by `STILLTRUE_SOME_NAME`."""

import math
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

from stilltrue.errors import StilltrueError
from stilltrue.system import usable_cores

_HOST_HOME_PREFIX = "STILLTRUE_HOST_HOME_"
_OFF_AT_ZERO = ("STILLTRUE_REQUESTS_PER_MINUTE", "STILLTRUE_JOB_RETENTION_DAYS")
_MIB = 1 << 20


@dataclass(frozen=True)
class Settings:
    """Without a `database_url`, the database is a SQLite file in `home`."""

    home: Path
    database_url: str = field(default="", repr=False)
    redis_url: str | None = field(default=None, repr=False)
    token: str | None = field(default=None, repr=False)
    host_homes: Mapping[str, Path] = field(default_factory=dict)
    embedding_model: str = "Xenova/all-MiniLM-L6-v2"
    allowed_hosts: tuple[str, ...] = ()
    allow_local_remotes: bool = False
    remote_hosts: tuple[str, ...] = ("public",)
    credentials_dir: Path | None = None

    max_queued_jobs: int = 1000
    requests_per_minute: int = 60_000

    lease_seconds: float = 10.0
    drain_seconds: float = 25.0

    cores: int = field(default_factory=usable_cores)
    parse_seconds: float = 10.0
    parser_bytes: int = 1024 * _MIB

    cache_bytes: int = 1024 * _MIB
    mirror_bytes: int = 20_480 * _MIB
    fetch_seconds: float = 900.0
    stall_seconds: float = 20.0
    refresh_seconds: float = 60.0
    job_retention_days: float = 90.0
    cache_retention_days: float = 30.0

    def __post_init__(self) -> None:
        if not self.database_url:
            object.__setattr__(self, "database_url", f"sqlite:///{self.home / 'stilltrue.db'}")

    @property
    def fleet(self) -> bool:
        """Whether separate workers, woken through Redis, run the jobs."""
        return self.redis_url is not None

    @property
    def token_file(self) -> Path:
        """Where `serve` keeps the first operator's token when STILLTRUE_TOKEN is not set."""
        return self.home / "token"

    @property
    def cache_dir(self) -> Path:
        return self.home / "cache"

    @property
    def mirror_dir(self) -> Path:
        return self.home / "mirrors"

    @classmethod
    def from_environment(cls, environment: Mapping[str, str] = os.environ) -> Self:
        given = {name: value.strip() for name, value in environment.items() if value.strip()}
        if "STILLTRUE_REDIS_URL" in given and "STILLTRUE_DATABASE_URL" not in given:
            raise StilltrueError("invalid_setting", "STILLTRUE_REDIS_URL needs STILLTRUE_DATABASE_URL as well.")
        numbers = {
            setting.name: _number(variable, given[variable], whole=setting.type is int)
            for setting in fields(cls)
            if setting.type in (int, float) and (variable := f"STILLTRUE_{setting.name.upper()}") in given
        }
        return cls(
            home=_absolute(given.get("STILLTRUE_HOME") or _default_home()),
            database_url=_url_of("DATABASE", environment),
            redis_url=_url_of("REDIS", environment) or None,
            token=given.get("STILLTRUE_TOKEN"),
            embedding_model=given.get("STILLTRUE_EMBEDDING_MODEL", cls.embedding_model),
            allowed_hosts=_names(given.get("STILLTRUE_ALLOWED_HOSTS", "")),
            remote_hosts=_names(given.get("STILLTRUE_REMOTE_HOSTS", "")) or cls.remote_hosts,
            credentials_dir=_absolute(folder) if (folder := given.get("STILLTRUE_CREDENTIALS_DIR")) else None,
            allow_local_remotes=given.get("STILLTRUE_ALLOW_LOCAL_REMOTES", "").lower() in ("1", "true", "yes"),
            host_homes={
                name.removeprefix(_HOST_HOME_PREFIX).lower().replace("_", "-"): _absolute(value)
                for name, value in given.items()
                if name.startswith(_HOST_HOME_PREFIX)
            },
            **numbers,
        )


def _url_of(service: str, environment: Mapping[str, str]) -> str:
    """A password that is set apart needs no escaping, and keeps the spaces at its ends."""
    url = environment.get(f"STILLTRUE_{service}_URL", "").strip()
    password = environment.get(f"STILLTRUE_{service}_PASSWORD")
    if not password or url.startswith("sqlite"):
        return url
    escaped = quote(os.fsencode(password), safe="")
    return re.sub(r"://(?:([^:/@]*)(?::[^/]*)?@)?", lambda found: f"://{found[1] or ''}:{escaped}@", url, count=1)


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.lower().replace(",", " ").split())


def _absolute(path: str) -> Path:
    return Path(path).expanduser().absolute()


def _default_home() -> str:
    from platformdirs import user_data_dir

    return user_data_dir("stilltrue", appauthor=False)


def _number(variable: str, text: str, *, whole: bool) -> Any:
    try:
        number = int(text) if whole else float(text)
    except ValueError:
        number = -1
    if not 0 < number < math.inf and not (number == 0 and variable in _OFF_AT_ZERO):
        expected = "whole number" if whole else "number"
        raise StilltrueError("invalid_setting", f"{variable} must be a positive {expected}, not {text!r}.")
    return number
