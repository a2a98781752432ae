"""Background jobs on an SQLite file: a queue, a cron scheduler, retries and a run log."""

import json
import sqlite3
import threading
import time
import uuid
from concurrent.futures import Future, wait
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from functools import lru_cache
from typing import Any, Callable, Optional

MINUTE = timedelta(minutes=1)
LONGEST_BACKOFF_MS = 600_000
POLL_SECONDS = 0.02
SHORTEST_TIMEOUT_MS = 1000
CRON_RANGES = ((0, 59), (0, 23), (1, 31), (1, 12), (0, 7))


@dataclass
class Job:
    name: str
    handler: Callable[[str, Any], None]  # called with the job's id and its input
    max_attempts: int = 3
    backoff: str = "exponential"
    base_delay_ms: int = 1000
    timeout_ms: int = 60_000
    cron: Optional[str] = None

    def delay_ms(self, attempt):
        factor = {"constant": 1, "linear": attempt, "exponential": 2 ** (attempt - 1)}
        return min(self.base_delay_ms * factor[self.backoff], LONGEST_BACKOFF_MS)


@lru_cache(maxsize=None)
def cron_values(field, low, high):
    """Expands one cron field of numbers, ranges, lists and steps."""
    values = set()
    for part in field.split(","):
        span, _, step = part.partition("/")
        first, _, last = (f"{low}-{high}" if span == "*" else span).partition("-")
        values.update(range(int(first), int(last or (high if step else first)) + 1, int(step or 1)))
    if not values or min(values) < low or max(values) > high:
        raise ValueError(f"{field} is not within {low}-{high}")
    return values


def cron_matches(cron, at):
    minute, hour, day, month, weekday = cron.split()
    on_day = at.day in cron_values(day, 1, 31)
    on_weekday = at.isoweekday() % 7 in {n % 7 for n in cron_values(weekday, 0, 7)}
    # When both day fields are restricted, cron fires on either.
    on_date = on_day and on_weekday if "*" in (day[0], weekday[0]) else on_day or on_weekday
    return (on_date and at.month in cron_values(month, 1, 12)
            and at.hour in cron_values(hour, 0, 23) and at.minute in cron_values(minute, 0, 59))


def check_jobs(jobs: list[Job]) -> None:
    """Raises for a bad definition, so that it stops start-up."""
    names = [job.name for job in jobs]
    for job in jobs:
        try:
            if names.count(job.name) > 1:
                raise ValueError("another job has this name")
            if job.timeout_ms < SHORTEST_TIMEOUT_MS:
                raise ValueError(f"the timeout is under {SHORTEST_TIMEOUT_MS} ms")
            fields = job.cron.split() if job.cron else ["*"] * 5
            if len(fields) != 5:
                raise ValueError("a cron expression has five fields")
            for field, (low, high) in zip(fields, CRON_RANGES):
                cron_values(field, low, high)
        except ValueError as error:
            raise ValueError(f"job {job.name}: {error}") from None


def utc_now():
    return datetime.now(timezone.utc)


class JobQueue:
    """One worker's queue. A row is deleted only on success, so a crash repeats its attempt."""

    def __init__(self, path, jobs, log, clock=utc_now):
        check_jobs(jobs)
        self.jobs = {job.name: job for job in jobs}
        self.log, self.clock = log, clock
        self.looked_at = clock()
        self.lock = threading.RLock()
        self.db = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        self.sql("CREATE TABLE IF NOT EXISTS jobs (id PRIMARY KEY, name, input, due, attempts DEFAULT 0, dead DEFAULT 0)")

    def sql(self, statement, *values):
        with self.lock:
            return self.db.execute(statement, values).fetchall()

    def record(self, event, job_id, name, attempts=0, duration=0, **more):
        timestamp = self.clock().isoformat(timespec="milliseconds").replace("+00:00", "Z")
        self.log({"event": event, "jobId": job_id, "jobName": name, "attempts": attempts,
                  "duration": duration, "timestamp": timestamp, **more})

    def enqueue(self, name, job_input=None):
        job_id = str(uuid.uuid4())
        with self.lock:  # so that jobStarted cannot be logged first
            self.sql("INSERT INTO jobs (id, name, input, due) VALUES (?, ?, ?, ?)",
                     job_id, self.jobs[name].name, json.dumps(job_input), time.time())
            self.record("jobScheduled", job_id, name)
        return job_id

    def tick(self):
        """Enqueues each cron job that had a slot since the last tick, once even if it had several."""
        since, now = self.looked_at, self.clock()
        self.looked_at = max(since, now)
        for job in self.jobs.values():
            slot = now.replace(second=0, microsecond=0)
            while job.cron and slot > since:
                if cron_matches(job.cron, slot):
                    self.enqueue(job.name)
                    break
                slot -= MINUTE

    def unfinished(self):
        return self.sql("SELECT count(*) FROM jobs WHERE NOT dead")[0][0]

    def dead_letters(self):
        return [(job_id, name, json.loads(text))
                for job_id, name, text in self.sql("SELECT id, name, input FROM jobs WHERE dead")]

    def work(self):
        """Runs due jobs, one at a time, forever. Jobs with an unknown name stay in the queue."""
        known = ", ".join("?" * len(self.jobs))
        while True:
            due = self.sql(f"SELECT id, name, input, attempts FROM jobs WHERE NOT dead AND due <= ? "
                           f"AND name IN ({known}) ORDER BY due LIMIT 1", time.time(), *self.jobs)
            for job_id, name, text, attempts in due:
                self.attempt(self.jobs[name], job_id, json.loads(text), attempts + 1)
            if not due:
                time.sleep(POLL_SECONDS)

    def attempt(self, job, job_id, job_input, attempt):
        self.record("jobStarted", job_id, job.name, attempt)
        began = time.monotonic()
        code = call_handler(job, job_id, job_input)
        ended = (job_id, job.name, attempt, round((time.monotonic() - began) * 1000))
        if code is None:
            self.record("jobCompleted", *ended)
            self.sql("DELETE FROM jobs WHERE id = ?", job_id)
        elif attempt < job.max_attempts:
            self.record("jobFailed", *ended)
            due = time.time() + job.delay_ms(attempt) / 1000
            self.sql("UPDATE jobs SET attempts = ?, due = ? WHERE id = ?", attempt, due, job_id)
        else:
            self.record("jobFailed", *ended, terminalErrorCode=code)
            self.sql("UPDATE jobs SET attempts = ?, dead = 1 WHERE id = ?", attempt, job_id)


def call_handler(job, job_id, job_input):
    """Returns None, or a fixed code: an error's text may quote the input."""
    code = Future()

    def run():
        try:
            job.handler(job_id, job_input)
            code.set_result(None)
        except Exception:
            code.set_result("handler_error")

    # Python cannot stop a thread, so a handler that times out keeps running.
    threading.Thread(target=run, daemon=True).start()
    return code.result() if wait([code], job.timeout_ms / 1000).done else "timeout"
