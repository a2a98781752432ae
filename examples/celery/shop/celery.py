"""The Celery app. `celery -A shop worker` finds it here."""

import os

from celery import Celery
from celery.schedules import crontab

REDIS_URL = os.environ.get("REDIS_URL", "redis://localhost:6379/0")

app = Celery("shop", broker=REDIS_URL, backend=REDIS_URL, include=["shop.tasks"])
app.conf.update(
    task_acks_late=True,
    task_reject_on_worker_lost=True,
    task_soft_time_limit=60,
    task_time_limit=90,
    timezone="Europe/Berlin",
    beat_schedule={"nightly-report": {"task": "shop.tasks.build_report", "schedule": crontab(hour=2, minute=30)}},
)
