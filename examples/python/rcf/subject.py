"""Lets rcf's probes drive this project's jobs: JSON-RPC 2.0, one message a line, on stdin and stdout."""

import itertools
import json
import os
import sys
import threading
import time
import traceback
from concurrent.futures import Future
from datetime import datetime

# Only messages may reach stdout, so whatever the application prints goes to stderr.
wire, sys.stdout = sys.stdout, sys.stderr
sys.path.insert(0, os.getcwd())

# ADAPT: import your own job code here, call it in the methods of Subject, and set its name and
# features in initialize.
from jobqueue import Job, JobQueue

writing, ids, answers = threading.Lock(), itertools.count(1), {}


def send(**message):
    with writing:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=wire, flush=True)


def ask(method, **params):
    request_id = next(ids)
    answer = answers[request_id] = Future()
    send(id=request_id, method=method, params=params)
    return answer.result()


def probe_job(spec):
    """A job whose handler asks rcf what to do."""

    def handler(job_id, job_input):
        told = ask("handle", jobId=job_id, jobName=spec["name"], input=job_input)
        if told["outcome"] == "throw":
            raise RuntimeError(told["message"])

    retry = spec["retryPolicy"]
    return Job(spec["name"], handler, retry["maxAttempts"], retry["backoff"], retry["baseDelayMs"],
               spec["timeoutMs"], spec.get("cron"))


def parse_time(text):
    return datetime.fromisoformat(text.replace("Z", "+00:00"))


class Subject:
    """A method for each request, under the protocol's name for it."""

    def initialize(self, params):
        self.database = os.path.join(params["scratchDir"], "jobs.db")
        return {"protocol": 1, "name": "jobqueue.py on SQLite", "features": ["runLog", "clock", "definitionChecks"]}

    def start(self, params):
        self.now = parse_time(params["now"])
        self.queue = JobQueue(self.database, [probe_job(spec) for spec in params["jobs"]],
                              log=lambda record: send(method="event", params=record), clock=lambda: self.now)
        threading.Thread(target=self.queue.work, daemon=True).start()

    def enqueue(self, params):
        return {"jobId": self.queue.enqueue(params["jobName"], params["input"])}

    def setClock(self, params):
        self.now = parse_time(params["now"])
        self.queue.tick()

    def settle(self, params):
        while self.queue.unfinished():
            time.sleep(0.01)

    def deadLetters(self, params):
        return [{"jobId": job_id, "jobName": name, "input": job_input}
                for job_id, name, job_input in self.queue.dead_letters()]


def answer(subject, request):
    method = getattr(subject, request["method"], None)
    if method is None:
        return send(id=request["id"], error={"code": -32601, "message": "no such method"})
    try:
        send(id=request["id"], result=method(request["params"]))
    except Exception as error:
        traceback.print_exc()
        send(id=request["id"], error={"code": -32000, "message": repr(error)})


if __name__ == "__main__":
    subject = Subject()
    for line in sys.stdin.buffer:
        message = json.loads(line)
        if "method" not in message:
            answers.pop(message["id"]).set_result(message.get("result"))
        elif "id" in message:
            # A thread for each request: settle waits for handlers, which wait for this loop.
            threading.Thread(target=answer, args=(subject, message), daemon=True).start()
    os._exit(0)  # without waiting for handlers; rcf deletes scratchDir
