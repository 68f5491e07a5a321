import pytest

from tests.support.faults import run_with_faults


@pytest.mark.needs_servers
@pytest.mark.timeout(600)
def test_no_promise_breaks_under_every_kind_of_fault(tmp_path):
    broken, tally = run_with_faults(tmp_path, jobs=40, rounds=1, seed=1, lease_seconds=2)
    assert broken == []
    assert 0 < tally["cancelled"] < 40
