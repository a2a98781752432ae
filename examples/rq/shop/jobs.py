"""The shop's background jobs."""

import json
import os
from urllib.request import urlopen

from redis import Redis
from rq import Retry
from rq.decorators import job

redis = Redis.from_url(os.environ.get("REDIS_URL", "redis://localhost:6379/0"))


@job("mail", connection=redis, timeout=60, retry=Retry(max=3, interval=[10, 60, 300]))
def send_invoice(order_id: int, email: str) -> None:
    request = json.dumps({"order": order_id, "to": email}).encode()
    urlopen("https://mail.shop.example/invoices", request, timeout=30).close()


@job("default", connection=redis, timeout=600, retry=Retry(max=2, interval=[600, 3600]))
def build_report(day: str) -> None:
    urlopen("https://reports.shop.example/daily", day.encode(), timeout=30).close()
