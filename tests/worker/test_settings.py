from pathlib import Path

import pytest

from stilltrue.errors import StilltrueError
from stilltrue.settings import Settings


def test_the_default_is_one_machine_with_sqlite_in_the_home():
    settings = Settings.from_environment({"STILLTRUE_HOME": "/data", "STILLTRUE_REDIS_URL": ""})
    assert (settings.database_url, settings.fleet) == ("sqlite:////data/stilltrue.db", False)


def test_variables_are_read_and_secrets_stay_out_of_the_repr():
    settings = Settings.from_environment(
        {
            "STILLTRUE_DATABASE_URL": "postgresql://u:hidden@db/name",
            "STILLTRUE_REDIS_URL": "redis://:hidden@redis",
            "STILLTRUE_TOKEN": "hidden",
            "STILLTRUE_LEASE_SECONDS": "2.5",
            "STILLTRUE_JOB_RETENTION_DAYS": "0",
            "STILLTRUE_HOST_HOME_CODEX": "/codex",
        }
    )
    assert (settings.fleet, settings.lease_seconds, settings.job_retention_days) == (True, 2.5, 0)
    assert settings.host_homes == {"codex": Path("/codex")}
    assert "hidden" not in repr(settings)


@pytest.mark.parametrize(
    ("name", "value"),
    [("CORES", "1.5"), ("CORES", "0"), ("LEASE_SECONDS", "nan"), ("CACHE_BYTES", "1G"), ("REDIS_URL", "redis://alone")],
)
def test_a_bad_value_is_refused_by_name(name, value):
    with pytest.raises(StilltrueError, match=f"STILLTRUE_{name}"):
        Settings.from_environment({f"STILLTRUE_{name}": value})


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("redis://host/0", "redis://:a%40%2F%20@host/0"),
        ("rediss://ana:old@host:1", "rediss://ana:a%40%2F%20@host:1"),
        ("unix:///run/redis.sock", "unix://:a%40%2F%20@/run/redis.sock"),
    ],
)
def test_a_password_set_apart_needs_no_escaping(url, expected):
    given = {"DATABASE_URL": "sqlite:///a.db", "DATABASE_PASSWORD": "x", "REDIS_URL": url, "REDIS_PASSWORD": "a@/ "}
    settings = Settings.from_environment({f"STILLTRUE_{name}": value for name, value in given.items()})
    assert (settings.database_url, settings.redis_url) == ("sqlite:///a.db", expected)
