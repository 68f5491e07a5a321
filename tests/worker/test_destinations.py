"""The policy alone: nothing here looks a name up or opens a connection."""

from dataclasses import replace
from ipaddress import ip_address

import pytest

from stilltrue.errors import StilltrueError
from stilltrue.settings import Settings
from worker import connections, destinations
from worker.access import Access
from worker.destinations import admit, is_allowed_address

PUBLIC = ["8.8.8.8", "2606:4700::1111", "::ffff:8.8.8.8", "64:ff9b::808:808"]
NOT_PUBLIC = [
    *("127.0.0.1", "127.9.9.9", "0.0.0.0", "10.0.0.1", "172.16.0.1", "192.168.1.1", "169.254.0.1", "100.64.0.1"),
    *("224.0.0.1", "255.255.255.255", "192.0.0.192", "168.63.129.16"),
    *("::1", "::", "fe80::1", "fd00::1", "fec0::1", "ff0e::1"),
    *("::ffff:127.0.0.1", "::127.0.0.1", "64:ff9b::a00:1", "2002:7f00:1::"),
]
NAMES = {"open.invalid": ["8.8.8.8"], "inner.invalid": ["10.0.0.1"], "mixed.invalid": ["8.8.8.8", "::1"]}


@pytest.fixture
def access(monkeypatch):
    monkeypatch.setattr(destinations, "resolve", lambda host: list(map(ip_address, NAMES.get(host, [host]))))
    return lambda *hosts: Access.of(replace(Settings.from_environment(), remote_hosts=hosts or ("public",)), "wsp_1")


def outcome(access, url):
    try:
        return [str(address) for address in admit(access, url, 60).addresses]
    except StilltrueError as error:
        return error.code


def test_only_addresses_of_the_open_internet_are_public():
    assert Settings.from_environment().remote_hosts == ("public",)
    assert [each for each in PUBLIC + NOT_PUBLIC if is_allowed_address(ip_address(each), ["public"])] == PUBLIC


@pytest.mark.parametrize("form", ["https://{}/a.git", "http://{}:81/a", "git://{}/a", "ssh://git@{}/a", "git@{}:a/b"])
def test_every_address_of_a_host_must_be_allowed(access, form):
    assert outcome(access(), form.format("OPEN.invalid")) == ["8.8.8.8"]
    assert outcome(access(), form.format("absent.invalid")) == "remote_unreachable"
    for host in ("inner.invalid", "mixed.invalid", "127.0.0.1", "[::1]"):
        assert outcome(access(), form.format(host)) == "remote_not_allowed", host


def test_a_deployment_lists_names_domains_and_networks(access):
    assert outcome(access("10.0.0.0/8"), "https://inner.invalid/a") == ["10.0.0.1"]
    assert outcome(access("10.0.0.0/8"), "https://open.invalid/a") == "remote_not_allowed"
    assert outcome(access("inner.invalid"), "https://inner.invalid/a") == []
    assert outcome(access("*.corp.invalid"), "https://git.corp.invalid/a") == []
    assert outcome(access("*.ner.invalid"), "https://inner.invalid/a") == "remote_not_allowed"
    assert outcome(access(), "https://public/a") == "remote_unreachable"


@pytest.mark.parametrize(
    "url",
    [
        "http://2130706433/a",
        "http://0x7f.1/a",
        "http://0177.0.0.1/a",
        "http://%6fpen.invalid/a",
        "http://open.invalid./a",
        "http://inner.invalid\\@open.invalid/a",
        "ssh://inner.invalid%2f@open.invalid/a",
        "git://open.invalid/@%5binner.invalid%5d/a",
        "open.invalid:@[inner.invalid]:a",
        "file://localhost/a",
    ],
)
def test_a_url_that_programs_read_differently_is_refused(access, url):
    assert outcome(access("*"), url) == "remote_not_allowed"


def test_a_mirror_cannot_be_read_as_a_folder(access, tmp_path):
    mirrors = access().mirror_folder
    assert outcome(access(), (tmp_path / "shop").as_uri()) == []
    assert outcome(access(), f"{mirrors.parent.as_uri()}/cache/%2e%2e/mirrors/a.git") == "remote_not_allowed"


def test_a_git_that_cannot_be_held_to_an_address_gets_no_plain_http(access, monkeypatch):
    monkeypatch.setattr(connections, "_git_version", lambda: (2, 34))
    assert connections.connection_to(access(), "https://open.invalid/a", 60)
    with pytest.raises(StilltrueError, match="use https"):
        connections.connection_to(access(), "http://open.invalid/a", 60)
