"""Generated requests, valid and not, against every route. STILLTRUE_TEST_EXAMPLES makes the run longer."""

import os

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from service.projects import registry
from stilltrue.errors import StilltrueError

EXAMPLES = int(os.environ.get("STILLTRUE_TEST_EXAMPLES", "4"))
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]


@pytest.mark.timeout(150 * EXAMPLES)
def test_no_request_gets_a_server_error_or_an_undocumented_answer(http, owned, monkeypatch):
    # Generated text may look like a URL, and must never be dialled.
    unasked = StilltrueError("remote_unreachable", "Not asked.")
    monkeypatch.setattr(registry, "ask_remotes", lambda _context, urls, _seconds: dict.fromkeys(urls, unasked))
    schema = schemathesis.openapi.from_dict(http.app.openapi())
    schema.app = http.app
    operations = sorted(
        (each.ok() for each in schema.get_all_operations()),
        key=lambda each: (each.method != "get", each.method == "delete", each.path),
    )
    succeeded = set()

    for operation in operations:
        modes = schemathesis.GenerationMode
        cases = operation.as_strategy(generation_mode=modes.POSITIVE)
        if operation.body or operation.query:
            cases |= operation.as_strategy(generation_mode=modes.NEGATIVE)

        @seed(5)
        @settings(
            max_examples=EXAMPLES,
            deadline=None,
            database=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(case=cases, made_up=st.booleans())
        def exercise(case, made_up):
            if not made_up:
                case.path_parameters = {name: owned[name] for name in case.path_parameters}
                case.query = {name: owned.get(name, value) for name, value in case.query.items()}
            headers = {"Authorization": http.headers["Authorization"], "Host": "127.0.0.1"}
            if case.call_and_validate(base_url="http://127.0.0.1", headers=headers, checks=CHECKS).status_code < 300:
                succeeded.add(case.operation.label)

        exercise()
    assert len(succeeded) > len(operations) / 2
