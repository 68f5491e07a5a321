"""Clones that lack something, and ways to damage a repository."""

from tests.support.repos import Repo


def clone(repo, *options, name="copy"):
    copy = Repo.__new__(Repo)
    copy.path, copy.time = repo.path.parent / name / repo.path.name, repo.time
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "--quiet", *options, repo.path.as_uri(), str(copy.path))
    return copy


def loose_file(repo, revision):
    object_id = repo.git("rev-parse", revision)
    return repo.git_dir / "objects" / object_id[:2] / object_id[2:]


def overwrite(path, content):
    path.chmod(0o644)
    path.write_bytes(content)


def zero(path, start, length):
    content = bytearray(path.read_bytes())
    content[start : start + length] = bytes(len(content[start : start + length]))
    overwrite(path, content)


def pack_of(repo):
    repo.git("repack", "-a", "-d", "--quiet")
    (pack,) = (repo.git_dir / "objects" / "pack").glob("*.pack")
    return pack
