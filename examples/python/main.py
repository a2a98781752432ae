"""The application: it welcomes one user, and refreshes a cache every minute until Ctrl-C."""

import json
import threading
import time

from jobqueue import Job, JobQueue


def send_welcome_email(job_id, user):
    print(f"welcome, {user['name']}", flush=True)


def refresh_cache(job_id, _):
    print("the cache is fresh", flush=True)


JOBS = [
    Job("send-welcome-email", send_welcome_email),
    Job("refresh-cache", refresh_cache, max_attempts=5, backoff="constant", timeout_ms=10_000, cron="* * * * *"),
]

if __name__ == "__main__":
    queue = JobQueue("jobs.db", JOBS, log=lambda record: print(json.dumps(record), flush=True))
    queue.enqueue("send-welcome-email", {"name": "Ada"})
    threading.Thread(target=queue.work, daemon=True).start()
    try:
        while True:
            queue.tick()
            time.sleep(1)
    except KeyboardInterrupt:
        pass
