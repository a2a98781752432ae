"""The shop's background jobs."""

import json
import logging
from urllib.request import urlopen

from shop.celery import app

log = logging.getLogger(__name__)


@app.task(autoretry_for=(OSError,), max_retries=5, retry_backoff=10)
def send_invoice(order_id: int, email: str) -> None:
    request = json.dumps({"order": order_id, "to": email}).encode()
    with urlopen("https://mail.shop.example/invoices", request, timeout=30):
        log.info("sent the invoice for order %s", order_id)


@app.task(autoretry_for=(Exception,), max_retries=3, retry_backoff=60)
def build_report() -> None:
    with urlopen("https://reports.shop.example/nightly", b"", timeout=30):
        log.info("built the nightly report")
