"""Opening and filtering a job with 50,000 findings, against one with 50, in Chromium.

Both are real checks of generated notes, in which one claim in five is stale.
"""

import statistics
import tempfile
from pathlib import Path

from service.context import local_context
from stilltrue.settings import Settings
from tests.support.api import ok
from tests.support.browser import User, chromium
from tests.support.repos import Repo
from tests.support.servers import Server

RUNS = 15
FIRST_OPENINGS = 3
CLAIMS_PER_NOTE = 100

# Milliseconds from `start` until a frame has been drawn with `selector` in it and nothing loading.
_UNTIL_DRAWN = """async ([selector, start]) => {
  const frame = () => new Promise(requestAnimationFrame);
  while (!document.querySelector(selector) || document.querySelector("[aria-busy=true]")) await frame();
  await frame();
  return performance.now() - start;
}"""
_CHOOSE = """([selector, value]) => {
  const control = document.querySelector(selector), start = performance.now();
  if (value) Object.assign(control, { value }).dispatchEvent(new Event("change", { bubbles: true }));
  else control.click();
  return start;
}"""


def repository(folder, claims):
    """Up to 2,000 files. A fifth of them leave, over as many as 40 commits."""
    repo, files = Repo(folder), [f"src/part_{number}.py" for number in range(min(claims, 2000))]
    lines = [f"- Topic {number} is handled in `{files[number % len(files)]}`.\n" for number in range(claims)]
    notes = {
        f"memory-bank/{start // CLAIMS_PER_NOTE}.md": "".join(lines[start : start + CLAIMS_PER_NOTE])
        for start in range(0, claims, CLAIMS_PER_NOTE)
    }
    repo.commit({name: f"NAME = {name!r}\n" for name in files} | notes)
    leaving = files[::5]
    for start in range(0, len(leaving), 10):
        repo.commit(dict.fromkeys(leaving[start : start + 10]), f"Remove parts, from {start}")
    return repo


def visit(page, job_id):
    def opened(path):
        page.goto(path)
        return page.evaluate("window.opened")

    def chosen(control, value, selector):
        return page.evaluate(_UNTIL_DRAWN, [selector, page.evaluate(_CHOOSE, [control, value])])

    return {
        "open the job": opened(f"/jobs/{job_id}"),
        "filter its findings by verdict": chosen("#verdict-gone", None, "#verdict-gone[aria-current]"),
        "open its Inbox": opened(f"/?job={job_id}"),
        "filter the Inbox by verdict": chosen("#filter-verdict", "gone", "#filter-verdict.chosen"),
        "filter it by note too": chosen("#filter-note", "memory-bank/0.md", "#filter-note.chosen"),
    }


def first_opening(user, repo):
    """Straight after a check, until the first card and its code have been drawn."""
    repo.commit({"src/later.py": f"TIME = {repo.time}\n"})
    job_id = user.check(repo)
    user.page.goto(f"/?job={job_id}")
    return job_id, user.page.evaluate("window.opened")


def report(name, small, large, target=2):
    print(f"{name}: {large:.0f} ms against {small:.0f} ms = {large / small:.1f}x (target within {target}x)")


def main():
    with (
        tempfile.TemporaryDirectory() as home,
        local_context(Settings(Path(home))) as context,
        Server(HOME=home, STILLTRUE_HOME=home) as server,
        chromium() as browser,
    ):
        user = User(browser, server, context)
        user.page.add_init_script(f"window.opened = ({_UNTIL_DRAWN})(['#findings tbody tr, .review', 0])")
        repos = [repository(Path(home, str(size)), size) for size in (50, 50_000)]
        warm_up, _ = first_opening(user, repos[0])
        firsts = [[first_opening(user, repo) for repo in repos] for _ in range(FIRST_OPENINGS)]
        medians = (statistics.median(run[side][1] for run in firsts) for side in (0, 1))
        report("open its Inbox for the first time", *medians, target=3)
        jobs = [job_id for job_id, _ in firsts[-1]]
        artifacts = [ok(user.http.get(f"/v1/jobs/{job_id}"))["result"]["artifactId"] for job_id in jobs]
        visit(user.page, warm_up)
        runs = [[visit(user.page, job_id) for job_id in jobs] for _ in range(RUNS)]
        print("findings:", *(ok(user.http.get(f"/v1/artifacts/{each}/findings"))["total"] for each in artifacts))
        for name in runs[0][0]:
            report(name, *(statistics.median(run[side][name] for run in runs) for side in (0, 1)))
        user.close()


if __name__ == "__main__":
    main()
