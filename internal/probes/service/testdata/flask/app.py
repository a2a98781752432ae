"""Flask as its own guide starts it."""

import time

from flask import Flask, request

app = Flask(__name__)


@app.get("/v1/ping")
def ping():
    return "<p>Hello, World!</p>"


@app.get("/v1/report")
def report():
    time.sleep(1)
    return {"total": 42}


@app.get("/v1/boom")
def boom():
    raise RuntimeError("broken")


@app.get("/v1/orders")
def list_orders():
    return []


@app.post("/v1/orders")
def create_order():
    return request.get_json()
