"""The kit for Celery 5: it points Celery at the scratch broker, and reports what happens to each task."""

from __future__ import annotations

import os
import threading
import time
from collections import deque
from collections.abc import Callable
from datetime import datetime, timezone
from types import ModuleType
from typing import Any

import rcf_body
import rcf_celery_list
from rcf_celery_list import App, Task
from rcf_link import Order, around, describe, note, refuse, serve, settings, tell, when_imported

SCRATCH_URL = "redis://scratch"
REDIS_OPTIONS = ("priority_steps", "sep", "queue_order_strategy", "global_keyprefix")
TICK_SECONDS = 0.02

worker_pid = 0
held_runs: set[str] = set()
# The worker's event loop calls each of these at every tick, until it returns True.
chores: deque[Callable[[], bool]] = deque()


@when_imported("celery")
def check_version(celery: ModuleType) -> None:
    if celery.VERSION.major != 5:
        refuse(f"the kit supports Celery 5, and this is {celery.__version__}")


@when_imported("kombu.connection")
def redirect_broker(module: ModuleType) -> None:
    @around(module.Connection, "__init__")
    def _(init: Callable[..., None], connection: object, *_args: object, **kwargs: Any) -> None:
        options = {
            name: value for name, value in (kwargs.get("transport_options") or {}).items() if name in REDIS_OPTIONS
        }
        init(connection, SCRATCH_URL, transport_options=options)


@when_imported("celery.app.backends")
def redirect_results(module: ModuleType) -> None:
    @around(module, "by_url")
    def _(by_url: Callable[..., object], backend: object = None, loader: object = None) -> object:
        is_local = not backend or str(backend).startswith(("disabled", *rcf_celery_list.FORGETFUL_BACKENDS))
        return by_url(backend if is_local else SCRATCH_URL, loader)


@when_imported("celery.backends.redis")
def drop_result_tls(module: ModuleType) -> None:
    @around(module.RedisBackend, "__init__")
    def _(init: Callable[..., None], backend: object, *args: object, **kwargs: Any) -> None:
        if "app" in kwargs:
            kwargs["app"].conf.redis_backend_use_ssl = None
        init(backend, *args, **kwargs)


@when_imported("celery.app.base")
def watch_sending(module: ModuleType) -> None:
    @around(module.Celery, "send_task")
    def _(send: Callable[..., object], app: App, name: str, *args: object, **options: Any) -> object:
        delivery = rcf_body.current()
        if settings["producer"]:
            given = {key: options.get(key) for key in ("queue", "countdown", "time_limit", "soft_time_limit")}
            note("job", name=name, options={key: value for key, value in given.items() if value is not None})
        elif delivery and is_retry(delivery, app, name, options):
            if expires_before_retry(app.current_task, delay_of(options)):
                delivery.retried = True
                delivery.report_end("stranded", advice="raise expires: a retry keeps it, and is dropped once it passes")
            elif delivery.report_retry(delay_of(options)):
                # With no delay, the retry would overtake this attempt's hooks and its write to the result backend.
                options.update(task_id=delivery.run, countdown=None, eta=None)
                delivery.afterwards.append(lambda: send(app, name, *args, **options))
            return app.AsyncResult(delivery.run)
        return send(app, name, *args, **options)


def is_retry(delivery: rcf_body.Delivery, app: App, name: str, options: dict[str, Any]) -> bool:
    """A task also retries by sending itself again, under a new id, when it fails."""
    is_same_task = app.current_task and name == app.current_task.name
    return options.get("task_id") == delivery.run or bool(is_same_task and delivery.is_failing)


def expires_before_retry(task: Task, delay: float) -> bool:
    """rcf enqueues a task without its `expires`, which would go by rcf's clock."""
    expires = task and rcf_celery_list.options_of(task).get("expires", task.expires)
    return isinstance(expires, (int, float)) and not task.request.retries and 0 < expires <= delay


def delay_of(options: dict[str, Any]) -> float:
    eta = options.get("eta")
    if options.get("countdown") is None and isinstance(eta, datetime):
        return max(0, round((eta if eta.tzinfo else eta.replace(tzinfo=timezone.utc)).timestamp() - time.time()))
    return float(options.get("countdown") or 0)


@when_imported("celery.app.trace")
def watch_deliveries(module: ModuleType) -> None:
    @around(module.TraceInfo, "__init__")
    def _(init: Callable[..., None], info: object, state: str, error: BaseException | None = None) -> None:
        init(info, state, error)
        if (delivery := rcf_body.current()) and not delivery.escaped:
            delivery.escaped = error

    @around(module, "build_tracer")
    def _(build: Callable[..., Callable[..., Any]], name: str, task: Task, *args: object, **kwargs: object) -> object:
        if rcf_celery_list.is_built_in(task):
            return build(name, task, *args, **kwargs)
        prepared = rcf_celery_list.prepare(task)
        trace = build(name, task, *args, **kwargs)
        if kwargs.get("eager"):
            return trace

        def traced(run: str, *args: object, **kwargs: object) -> object:
            on_throw = prepared.clause.run if prepared.clause else None
            delivery = rcf_body.Delivery(run, worker_pid, prepared.body, prepared.error_class, on_throw)
            with rcf_body.delivering(delivery):
                problem = None
                try:
                    result = trace(run, *args, **kwargs)
                    problem = result.info and result.info.retval
                    return result
                except Exception as error:  # a hook failed
                    problem = error
                    raise
                finally:
                    report(delivery, task, problem)

        return traced


def report(delivery: rcf_body.Delivery, task: Task, problem: BaseException | None) -> None:
    if delivery.retried:
        return
    if problem is None:
        delivery.report_end("completed")
    elif task.acks_late and getattr(problem, "requeue", False):
        delivery.report_retry(0)
    else:
        backend = task.backend
        stores = hasattr(backend, "client") and not rcf_celery_list.forgets_results(task.app)
        is_kept = stores and backend.get_task_meta(delivery.run, cache=False)["status"] == "FAILURE"
        kept_ms = backend.expires * 1000 if is_kept and backend.expires else None
        delivery.report_end("failed", error=describe(problem), kept=is_kept, keptMs=kept_ms)


@when_imported("celery.worker.request")
def watch_lost_children(module: ModuleType) -> None:
    @around(module.Request, "on_failure")
    def _(on_failure: Callable[..., None], request: Any, info: Any, *args: object, **kwargs: object) -> None:
        if request.id not in held_runs or info.type.__name__ != "WorkerLostError":
            return on_failure(request, info, *args, **kwargs)
        requeued = []
        reject = request.on_reject

        def watch(logger: object, errors: object, requeue: bool) -> None:
            requeued.append(requeue)
            reject(logger, errors, requeue)

        request._on_reject = watch
        try:
            on_failure(request, info, *args, **kwargs)
        finally:
            if not any(requeued):
                tell("ended", run=request.id, outcome="lost")


@when_imported("billiard.pool")
def lift_limits_of_held_runs(module: ModuleType) -> None:
    @around(module.Pool, "apply_async")
    def _(apply: Callable[..., object], pool: object, *args: object, **kwargs: object) -> object:
        if kwargs.get("correlation_id") in held_runs:
            kwargs.update(soft_timeout=3600, timeout=3600)
        return apply(pool, *args, **kwargs)


@when_imported("celery.worker.worker")
def watch_worker(module: ModuleType) -> None:
    from celery import signals

    @around(module.WorkController, "__init__")
    def _(init: Callable[..., None], worker: Any, *args: object, **kwargs: object) -> None:
        global worker_pid
        worker_pid = os.getpid()
        # These change how fast the worker goes and which files it writes, and nothing that is judged.
        kwargs.update(concurrency=settings["slots"], autoscale=None, disable_rate_limits=True, worker_lost_wait=0.01)
        kwargs.update(without_mingle=True, without_gossip=True, beat=False, pidfile=None, purge=False)
        kwargs.update(statedb=os.path.join(settings["temp"], f"state-{worker_pid}") if kwargs.get("statedb") else None)
        init(worker, *args, **kwargs)
        worker.app.conf.worker_proc_alive_timeout = 60
        for task in list(worker.app.tasks.values()):
            if not rcf_celery_list.is_built_in(task):
                rcf_celery_list.prepare(task)
        recover(worker.app)
        signals.worker_ready.connect(lambda sender, **_: start_serving(worker, sender), weak=False)
        signals.worker_shutting_down.connect(lambda **_: tell("draining"), weak=False)


def recover(app: App) -> None:
    """Does what the broker would do once a dead worker's visibility timeout has passed."""
    if not settings["recover"]:
        return
    with app.connection_for_write() as connection:
        channel = connection.default_channel
        if not channel.client.set(f"rcf:recovered:{settings['recover'][0]}", 1, nx=True):
            return  # another worker of the same command does it
        unacknowledged = b"".join(channel.client.hvals((channel.global_keyprefix or "") + channel.unacked_key))
        channel.qos.visibility_timeout = 0
        channel.client.delete(channel.unacked_mutex_key)
        channel.qos.restore_visible(num=10_000, interval=1)
    for run in settings["recover"]:
        if run.encode() not in unacknowledged:
            tell("ended", run=run, outcome="lost")


def start_serving(worker: Any, consumer: Any) -> None:
    app = worker.app
    pool_name = type(worker.pool).__module__.rpartition(".")[2]
    queues = {queue.name for queue in consumer.task_consumer.queues}
    try:
        jobs, schedules = rcf_celery_list.jobs(worker, pool_name, queues), rcf_celery_list.schedules(app, queues)
    except Exception as error:  # Celery would log it and go on
        refuse(f"the kit could not list the app's tasks ({describe(error)})")
    pool = worker.pool._pool if pool_name == "prefork" else None
    limits = {job["name"]: job.get("timeLimitMs") for job in jobs}

    def tick() -> None:
        if pool and held_runs:
            pool.maintain_pool()
        for chore in [chores.popleft() for _ in range(len(chores))]:
            if not chore():
                chores.append(chore)

    def expire(order: Order) -> None:
        if pool:
            chores.append(lambda: expire_in_pool(pool, order["run"]))
        else:
            tell("limit", run=order["run"], limitMs=limits[order["job"]], unforced=True)

    def settle(_order: Order) -> None:
        # An early acknowledgement is sent a turn of the loop after the task has started.
        for _ in range(0 if pool_name == "solo" else 3):
            passed = threading.Event()
            chores.append(lambda passed=passed: has_accepted_all(pool, passed))  # type: ignore[misc]
            passed.wait()
        tell("settled")

    consumer.timer.call_repeatedly(TICK_SECONDS, tick)
    handlers = {"enqueue": lambda order: enqueue(app, order), "expire": expire, "settle": settle}
    slots = 1 if pool_name == "solo" else settings["slots"]
    serve(handlers, jobs=jobs, schedules=schedules, queues=sorted(queues), slots=slots)


def has_accepted_all(pool: Any, passed: threading.Event) -> bool:
    if not pool or all(result._accepted or result._worker_lost for result in pool._cache.values()):
        passed.set()
    return passed.is_set()


def expire_in_pool(pool: Any, run: str) -> bool:
    """Brings the time limits that the pool set for a running task forward to now."""
    result = next((each for each in pool._cache.values() if each.correlation_id == run and each._accepted), None)
    if result is None:
        return False
    soft, hard = result._soft_timeout, result._timeout
    tell("limit", run=run, limitMs=(hard or soft or 0) * 1000 or None)
    if soft or hard:
        pool.on_timeout_cancel(result)
        pool.on_timeout_set(result, soft and 0.001, hard and (2 if soft else 0.001))
    return True


def enqueue(app: App, order: Order) -> None:
    task = app.tasks[order["job"]]
    args, kwargs = rcf_body.arguments_for(rcf_celery_list.prepare(task).signature_from, order)
    if order["hold"]:
        held_runs.add(order["run"])
    options = {**rcf_celery_list.options_of(task), "countdown": None, "eta": None, "expires": None}
    task.apply_async(args, kwargs, task_id=order["run"], **options)


@when_imported("celery.beat")
def watch_beat(module: ModuleType) -> None:
    from celery import signals

    @around(module.Service, "start")
    def _(_start: object, service: Any, *_args: object, **_kwargs: object) -> None:
        service.schedule_filename = os.path.join(settings["temp"], f"beat-{os.getpid()}")
        signals.beat_init.send(sender=service)
        entries = {name: vars(entry) for name, entry in service.scheduler.schedule.items()}
        serve({}, jobs=[], schedules=rcf_celery_list.describe_entries(service.app, entries, None), scheduler=True)
        threading.Event().wait()
