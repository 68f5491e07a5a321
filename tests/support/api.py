"""Shorthand for tests that call the HTTP API."""

NOTE = "The loader is `load_cfg`, in `app/cfg.py`.\n"
SOURCE = "# größe\r\nimport os\r\n\r\ndef load_cfg():\r\n    return 1\r\n\r\nLAST = 2\r\n"


def ok(response, status=None):
    assert response.status_code == status if status else response.is_success, response.text
    return response.json() if response.content else None


def refusal(response):
    """The status and code of a well-formed problem document."""
    assert response.headers["content-type"] == "application/problem+json", response.text
    problem = response.json()
    assert problem["status"] == response.status_code
    assert problem["title"] and problem["detail"]
    return response.status_code, problem["code"]


def job_body(project_id, *, project=None, **fields):
    return {"version": 1, "projects": [{"projectId": project_id, "revision": "main", **(project or {})}], **fields}


def submit(http, project_id, **fields):
    return ok(http.post("/v1/jobs", json=job_body(project_id, **fields)), 202)


def upload(http, content=NOTE, name="MEMORY.md", **fields):
    return ok(http.post("/v1/snapshots", json={"name": name, "content": content, **fields}))


def follow(http, job_id, after=0):
    """Long-polls until the job ends, and returns the events."""
    events = []
    while not events or events[-1]["state"] in ("queued", "running"):
        events += ok(http.get(f"/v1/jobs/{job_id}/events", params={"after": after + len(events), "wait": 30}))["events"]
    return events
