"""`stilltrue check` on real repositories, against the other tools that check documents against code."""

from functools import partial

from benchmarks.bench import Bench
from benchmarks.measuring import STILLTRUE, Figure, in_turns, report, run, total
from benchmarks.repositories import Checkout, commit_an_edit, git
from benchmarks.serving import register, seconds_for_job, serving

_cold: dict[str, list[Figure]] = {}


def _check(*checkouts: Checkout) -> float:
    notes = [option for checkout in checkouts for option in checkout.note_options]
    return run(STILLTRUE, "check", *(checkout.path for checkout in checkouts), *notes, "--format", "json")


def _ours_and_docrot(bench: Bench, checkout: Checkout) -> list[Figure]:
    """Several rows are set against these, which are measured once."""
    if checkout.path.name not in _cold:
        docrot = partial(run, bench.peer("docrot"), "check", *checkout.notes, cwd=checkout.path)
        _cold[checkout.path.name] = in_turns(bench.runs, partial(_check, checkout), docrot)
    return _cold[checkout.path.name]


def _summed(bench: Bench) -> list[Figure]:
    return [total(side) for side in zip(*(_ours_and_docrot(bench, each) for each in bench.checkouts), strict=True)]


def cold(bench: Bench) -> None:
    """Cold check of each repository, in a new process with an empty home, against docrot."""
    for checkout in bench.checkouts:
        report(checkout.path.name, *_ours_and_docrot(bench, checkout))
    report(f"all {len(bench.checkouts)}, summed", *_summed(bench), faster=2)


def drift(bench: Bench) -> None:
    """The same against docs-drift, which reads all of a repository's documents. It runs once, being slow."""
    theirs = []
    for checkout in bench.checkouts:
        theirs += in_turns(1, partial(run, bench.peer("docs-drift"), "check", cwd=checkout.path))
        git(checkout.path, "clean", "-fdx")  # its index
    report(f"all {len(theirs)}, summed", _summed(bench)[0], total(theirs), faster=10)


def one_job(bench: Bench) -> None:
    """Every repository in one cold check, against docrot on each, summed."""
    (ours,) = in_turns(bench.runs, partial(_check, *bench.checkouts))
    report(f"all {len(bench.checkouts)} as one job", ours, _summed(bench)[1], faster=4)


def recheck(bench: Bench) -> None:
    """A check after one commit, from the Python client through a running server, against docrot."""
    home, ours, theirs = bench.folder(), [], [_ours_and_docrot(bench, each)[1] for each in bench.checkouts]
    project_ids = [register(home, checkout.path) for checkout in bench.checkouts]
    with serving(home) as client:

        def after_a_commit(checkout: Checkout, project_id: str) -> float:
            commit_an_edit(checkout.path)
            notes = [f"/{note}" for note in checkout.notes]
            return seconds_for_job(client, projects=[{"projectId": project_id, "notes": notes}])

        for checkout, project_id, docrot in zip(bench.checkouts, project_ids, theirs, strict=True):
            after_a_commit(checkout, project_id)
            ours += in_turns(bench.runs, partial(after_a_commit, checkout, project_id))
            git(checkout.path, "reset", "--hard", checkout.commit, check=False)
            report(checkout.path.name, ours[-1], docrot, faster=10)
    report(f"all {len(ours)}, summed", total(ours), total(theirs), faster=10)
