"""A damaged mirror is fetched anew, and no result is made from the damage unawares."""

import random
import shutil

import pytest

from service.jobs.artifacts import artifact_outline
from service.jobs.lifecycle import get_job
from service.jobs.submit import rerun_job, submit_job
from service.projects.registry import add_project
from stilltrue.contract import JobRequest
from stilltrue.git import find_blob
from store.sweep import new_runner
from tests.support.api import job_body
from tests.support.repos import Repo
from worker.access import Access
from worker.analysts import pool
from worker.embedded import run_job
from worker.mirrors import Mirrors
from worker.seals import is_sound, seal


@pytest.fixture
def shop(tmp_path):
    repo, chance = Repo(tmp_path / "shop"), random.Random(0)
    files = {f"m{n}.py": f"def func_{n}():\n    return '{chance.randbytes(900).hex()}'\n" for n in range(20)}
    note = "".join(f"- `func_{n}()` is in `m{n}.py`.\n" for n in range(20))
    repo.head = repo.commit(files | {"CLAUDE.md": f"{note}- `unmerged_name()` is new.\n"})
    repo.git("checkout", "--quiet", "-b", "side")
    repo.commit({"side.py": "def unmerged_name(): ...\n"})
    repo.git("checkout", "--quiet", "main")
    return repo


@pytest.fixture
def first(sqlite_context, shop):
    project_id = add_project(sqlite_context, shop.path.as_uri()).project_id
    request = JobRequest.model_validate(job_body(project_id, project={"notes": ["CLAUDE.md"]}))
    return run(sqlite_context, submit_job(sqlite_context, request, runner=new_runner()))


def run(context, job):
    run_job(context.settings, context.database, job.job_id)
    return get_job(context, job.job_id)


def again(context, job):
    """With nothing remembered that could stand in for the mirror."""
    pool.close_idle()
    shutil.rmtree(context.settings.cache_dir)
    return run(context, rerun_job(context, job.job_id, runner=new_runner()))


def damage(context, *, at=8000, unnoticed=False):
    """`unnoticed` is as a failing disk does it, which leaves a file's times alone."""
    [pack] = context.settings.mirror_dir.glob("*/objects/pack/*.pack")
    pack.chmod(0o600)
    with pack.open("r+b") as file:
        file.seek(at)
        file.write(bytes(4096))
    if unnoticed:
        seal(pack.parents[2])
    return pack.parents[2]


@pytest.mark.parametrize(("at", "unnoticed"), [(8000, False), (8000, True), (12, True)])
def test_a_job_on_a_damaged_mirror_gives_the_artifact_of_a_sound_one(sqlite_context, first, at, unnoticed):
    git_dir = damage(sqlite_context, at=at, unnoticed=unnoticed)
    assert not is_sound(git_dir)
    assert (first.state, again(sqlite_context, first).result.digest) == ("succeeded", first.result.digest)
    assert is_sound(git_dir)


def test_a_mirror_that_cannot_be_fetched_anew_gives_a_partial_result(sqlite_context, first, shop):
    damage(sqlite_context, unnoticed=True)
    shutil.rmtree(shop.path)
    assert again(sqlite_context, first).state == "partial"


def test_code_is_not_shown_from_a_damaged_mirror(sqlite_context, first, shop):
    damage(sqlite_context)
    with Mirrors(Access.of(sqlite_context.settings)).hold_files(shop.path.as_uri(), shop.head) as git_dir:
        for path in shop.path.glob("m*.py"):
            assert find_blob(git_dir, shop.head, path.name).read() == path.read_bytes()


def test_a_deleted_branch_is_kept_or_fetched_by_its_tip_or_else_named(sqlite_context, first, shop):
    shop.git("branch", "-D", "side")
    shutil.rmtree(sqlite_context.settings.mirror_dir)
    assert again(sqlite_context, first).result.digest == first.result.digest
    shop.git("reflog", "expire", "--expire=now", "--all")
    shop.git("gc", "--quiet", "--prune=now")
    assert again(sqlite_context, first).result.digest == first.result.digest
    shutil.rmtree(sqlite_context.settings.mirror_dir)
    outline = artifact_outline(sqlite_context, again(sqlite_context, first).result.artifact_id)
    assert outline.state == "partial"
    assert "side" in str(outline.projects[0]["coverage"]["skipped"])
