"""The seeded fault run: a stream of jobs through a fleet whose parts are killed, frozen and restarted."""

import random
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import psycopg
import redis

from stilltrue.contract import FINISHED_STATES
from tests.support.fleet import Fleet
from tests.support.processes import Postgres
from tests.support.repos import Repo

BACKLOG = 12
CANCELLED_SHARE = 0.2


def make_remote(path, number):
    repo = Repo(path)
    modules = {
        f"app/m{n}.py": "".join(f"def f{number}_{n}_{k}(a):\n    return a\n" for k in range(40)) for n in range(30)
    }
    note = f"`load_{number}` is in `app/config.py`. See `app/m1.py` for `f{number}_1_2`.\n"
    repo.commit(modules | {"CLAUDE.md": note, "app/config.py": f"def load_{number}(path):\n    return open(path)\n"})
    repo.commit({"app/config.py": f"def read_{number}(path):\n    return open(path)\n"})
    return repo


class Faults:
    """Each method is one fault, and leaves the fleet whole again."""

    def __init__(self, fleet, postgres, lease_seconds, chance):
        self.fleet, self.postgres, self.lease_seconds, self.chance = fleet, postgres, lease_seconds, chance

    def kill_worker(self):
        worker = self.chance.choice(self.fleet.workers)
        worker.kill()
        worker.start()

    def freeze_worker(self):
        self._freeze(self.chance.choice(self.fleet.workers).process, self.lease_seconds + 1.5)

    def kill_api(self):
        self.fleet.api.kill()
        self.fleet.api.start()

    def freeze_api(self):
        self._freeze(self.fleet.api.process, 1)

    def flush_redis(self):
        with redis.Redis.from_url(self.fleet.redis.url) as connection:
            connection.flushall()

    def restart_redis(self):
        self._interrupt(self.fleet.redis)

    def restart_postgres(self):
        self._interrupt(self.postgres)

    def _freeze(self, process, seconds):
        process.send_signal(signal.SIGSTOP)
        time.sleep(seconds)
        process.send_signal(signal.SIGCONT)

    def _interrupt(self, daemon):
        daemon.stop()
        time.sleep(0.5)
        daemon.start()


KINDS_OF_FAULT = [name for name in vars(Faults) if not name.startswith("_")]


def run_with_faults(folder, *, jobs, rounds, seed, lease_seconds):
    """Each kind of fault strikes once in each of `rounds`. Returns the promises that were broken, and a tally."""
    chance = random.Random(seed)
    with Postgres() as postgres:
        url = postgres.create_database()
        with Fleet(folder, url, STILLTRUE_LEASE_SECONDS=str(lease_seconds)) as fleet:
            for _ in range(3):
                fleet.add_worker()
            projects = [fleet.register(make_remote(folder / f"remote-{n}", n)) for n in range(4)]
            requests = [_some_request(chance, projects) for _ in range(max(4, jobs // 20))]
            undisturbed = [fleet.download(fleet.finish(job)) for job in [fleet.submit(*each) for each in requests]]
            schedule = [name for _ in range(rounds) for name in chance.sample(KINDS_OF_FAULT, len(KINDS_OF_FAULT))]
            faults = Faults(fleet, postgres, lease_seconds, random.Random(seed))
            chosen = [chance.randrange(len(requests)) for _ in range(jobs)]
            accepted, cancelled = _stream(fleet, [requests[each] for each in chosen], faults, schedule, chance)
            broken = []
            for job_id, choice in zip(accepted, chosen, strict=True):
                job = fleet.finish(job_id)
                if (job["state"] == "cancelled") != (job_id in cancelled):
                    broken.append(f"{job_id} is {job['state']}, against the answer to its cancel")
                elif job_id not in cancelled and ("result" not in job or fleet.download(job) != undisturbed[choice]):
                    broken.append(f"{job_id} differs from an undisturbed run: {job}")
            broken += [f"a worker exited: {w.log.read_text()}" for w in fleet.workers if w.process.poll() is not None]
        with psycopg.connect(url) as connection:
            broken += _broken_in_store(connection, jobs + len(requests))
            retried = connection.execute("SELECT count(*) FROM tasks WHERE attempt > 1").fetchone()[0]
    return broken, {"jobs": jobs, "cancelled": len(cancelled), "tasks retried": retried, **Counter(schedule)}


def _some_request(chance, projects):
    kind = chance.choice(["check", "check", "symbols"])
    notes = ["CLAUDE.md"] if kind == "check" else []
    return [{"projectId": each, "notes": notes} for each in chance.sample(projects, chance.randint(1, 3))], kind


def _stream(fleet, requests, faults, schedule, chance):
    strikes = {(n + 1) * len(requests) // (len(schedule) + 1): name for n, name in enumerate(schedule)}
    accepted, cancelled = [], set()
    with ThreadPoolExecutor(1) as striker:
        fault = striker.submit(lambda: None)
        for number, request in enumerate(requests):
            if number in strikes:
                fault.result()
            accepted.append(fleet.submit(*request))
            if number in strikes:
                fault = striker.submit(getattr(faults, strikes[number]))
            if chance.random() < CANCELLED_SHARE and fleet.cancel(victim := chance.choice(accepted[-BACKLOG:])):
                cancelled.add(victim)
            if number >= BACKLOG and fault.done():
                fleet.finish(accepted[number - BACKLOG])
        fault.result()
    return accepted, cancelled


def _broken_in_store(connection, expected_jobs):
    rows = connection.execute("""
        SELECT id, state, sequence,
               (SELECT count(*) FROM artifacts WHERE job_id = jobs.id),
               (SELECT array_agg(sequence ORDER BY sequence) FROM events WHERE job_id = jobs.id),
               (SELECT array_agg(body->>'state' ORDER BY sequence) FROM events WHERE job_id = jobs.id)
        FROM jobs""").fetchall()
    if len(rows) != expected_jobs:
        yield f"{len(rows)} jobs are stored for {expected_jobs} requests"
    for job_id, state, last, artifacts, sequences, states in rows:
        if artifacts != (state in ("succeeded", "partial")):
            yield f"{job_id} is {state} with {artifacts} artifacts"
        if sequences != list(range(1, last + 1)):
            yield f"{job_id} has a gap in its events: {sequences}"
        if [each for each in states if each in FINISHED_STATES] != [state] or states[-1] != state:
            yield f"{job_id} does not end once, and last: {states}"
