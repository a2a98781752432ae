"""The kit for RQ 2: it replaces the body of each job that runs, and reports what happens to it."""

from __future__ import annotations

import inspect
import os
import threading
import time
from collections.abc import Callable
from types import ModuleType
from typing import Any

import rcf_body
import rcf_rq_list
from rcf_body import A_YEAR
from rcf_link import Order, Schedule, around, describe, note, refuse, serve, settings, tell, when_imported

# The kit must load before RQ does, so it cannot import RQ's types.
Worker = Any
RQJob = Any

OPTIONS = ("timeout", "retry", "failure_ttl", "on_failure", "on_success", "meta", "description")

# These are in the environment, since SpawnWorker's work horse is a new interpreter.
WORKER_PID, SCHEDULED_QUEUES = "RCF_RQ_WORKER", "RCF_RQ_SCHEDULED"


def new_delivery(job: RQJob) -> rcf_body.Delivery:
    return rcf_body.Delivery(job.id, int(os.environ.get(WORKER_PID, 0)), None)


@when_imported("rq.version")
def check_version(module: ModuleType) -> None:
    if not module.VERSION.startswith("2."):
        refuse(f"the kit supports RQ 2, and this is {module.VERSION}")


@when_imported("rq.decorators")
def watch_decorator(module: ModuleType) -> None:
    @around(module.job, "__call__")
    def _(decorate: Callable[..., object], decorator: Any, function: Callable[..., object]) -> object:
        options = {name: getattr(decorator, name) for name in OPTIONS}
        options["queue"] = getattr(decorator.queue, "name", decorator.queue)
        options["timeout"] = options["timeout"] or getattr(decorator.queue, "_default_timeout", None)
        rcf_rq_list.decorated[rcf_rq_list.name_of(function)] = rcf_rq_list.Target(function, options)
        return decorate(decorator, function)


@when_imported("rq.queue")
def watch_producer(module: ModuleType) -> None:
    @around(module.Queue, "create_job")
    def _(create: Callable[..., RQJob], queue: Any, *args: object, **kwargs: object) -> RQJob:
        job = create(queue, *args, **kwargs)
        if settings["producer"]:
            retry = job.retries_left and {"max": job.retries_left, "interval": job.retry_intervals or 0}
            options = {"queue": queue.name, "timeout": job.timeout, "failure_ttl": job.failure_ttl, "retry": retry}
            note("job", name=job.func_name, options=options)
        return job


@when_imported("rq.job")
def watch_jobs(module: ModuleType) -> None:
    @around(module.Job, "_execute")
    def _(execute: Callable[..., object], job: RQJob) -> object:
        delivery = rcf_body.current()
        body = rcf_body.replace(job.func)
        if delivery is None or body is None:
            return None
        delivery.body = body
        return execute(job)

    @around(module.Job, "get_retry_interval")
    def _(interval_of: Callable[..., float], job: RQJob) -> float:
        seconds = interval_of(job)
        delivery = rcf_body.current() or new_delivery(job)
        if seconds and job.origin not in os.environ.get(SCHEDULED_QUEUES, "").splitlines():
            delivery.retried = True
            advice = "run the worker with --with-scheduler: without it, a retry with an interval waits without end"
            delivery.report_end("stranded", advice=advice)
            return seconds
        return 0 if delivery.report_retry(seconds) else A_YEAR


@when_imported("rq.worker")
def watch_worker(module: ModuleType) -> None:
    base = getattr(module, "BaseWorker", module.Worker)

    def owner_of(name: str) -> object:
        return next(kind for kind in module.Worker.__mro__ if name in vars(kind))

    @around(base, "work")
    def _(work: Callable[..., bool], worker: Worker, *args: object, **kwargs: object) -> bool:
        kwargs.update(zip(list(inspect.signature(work).parameters)[1:], args))
        schedules_for_all = bool(kwargs.get("with_scheduler"))
        scheduled = [name for name in worker.queue_names() if schedules_for_all or has_other_scheduler(name)]
        os.environ.update({WORKER_PID: str(os.getpid()), SCHEDULED_QUEUES: "\n".join(scheduled)})
        # The kit requeues a retry at once, so the scheduler's process would have nothing to do.
        kwargs.update(burst=False, max_jobs=None, max_idle_time=None, with_scheduler=False)
        return work(worker, **kwargs)

    @around(base, "register_birth")
    def _(register: Callable[..., None], worker: Worker) -> None:
        worker.connection.delete(worker.key)  # a killed worker with a fixed name leaves its key
        register(worker)

    @around(owner_of("_install_signal_handlers"), "_install_signal_handlers")
    def _(install: Callable[..., None], worker: Worker) -> None:
        install(worker)
        recover(worker)
        start_serving(worker)

    @around(owner_of("_shutdown"), "_shutdown")
    def _(shut_down: Callable[..., None], worker: Worker) -> None:
        tell("draining")
        shut_down(worker)

    @around(owner_of("perform_job"), "perform_job")
    def _(perform: Callable[..., bool], worker: Worker, job: RQJob, queue: object) -> bool:
        with rcf_body.delivering(new_delivery(job)) as delivery:
            succeeded = perform(worker, job, queue)
            if succeeded and not delivery.retried:
                delivery.report_end("completed")
            return succeeded

    @around(owner_of("handle_job_failure"), "handle_job_failure")
    def _(handle: Callable[..., None], worker: Worker, job: RQJob, *args: object, **kwargs: object) -> None:
        is_last = not job.should_retry
        handle(worker, job, *args, **kwargs)
        if is_last:
            delivery = rcf_body.current() or new_delivery(job)
            is_kept = job.id in job.failed_job_registry and job.failure_ttl != 0
            error = delivery.error or str(kwargs.get("exc_string", "")).strip().rpartition("\n")[2]
            outcome = "failed" if rcf_body.current() else "lost"  # without a delivery, the work horse has died
            delivery.report_end(outcome, error=error, kept=is_kept, keptMs=max(job.failure_ttl or 0, 0) * 1000)


def has_other_scheduler(queue: str) -> bool:
    """A worker's scheduler serves only the queues that the worker takes, which may be in a settings file."""
    commands = [set(command.split()) for command in settings["commands"]]
    return any(words & {"--with-scheduler", "-s"} and words & {queue, "-c", "--config"} for words in commands)


def recover(worker: Worker) -> None:
    """Does what RQ's maintenance would do once a dead worker's heartbeat has run out."""
    for queue in worker.queues if settings["recover"] else []:
        if not queue.connection.set(f"rcf:recovered:{settings['recover'][0]}:{queue.name}", 1, nx=True):
            continue  # another worker of the same command does it
        queue.started_job_registry.cleanup(time.time() + A_YEAR)
        for run in set(settings["recover"]) & set(queue.failed_job_registry.get_job_ids()):
            tell("ended", run=run, outcome="lost")


def start_serving(worker: Worker) -> None:
    from rq import Callback, Retry

    queues = {queue.name: queue for queue in worker.queues}
    try:
        targets, jobs = rcf_rq_list.find(list(queues))
        jobs += [rcf_rq_list.describe_target(name, target, list(queues)) for name, target in targets.items()]
    except Exception as error:
        refuse(f"the kit could not list the app's jobs ({describe(error)})")

    def enqueue(order: Order) -> None:
        target = targets[order["job"]]
        args, kwargs = rcf_body.arguments_for(target.function, order)
        options = {name: value for name, value in target.options.items() if name != "queue"}
        if isinstance(options.get("retry"), dict):
            options["retry"] = Retry(**options["retry"])
        for name in ("on_failure", "on_success"):
            if isinstance(options.get(name), str):
                options[name] = Callback(options[name])
        queue = queues[rcf_rq_list.queue_of(target, list(queues))]
        queue.enqueue_call(target.function, args=args, kwargs=kwargs, job_id=order["run"], **options)

    def expire(order: Order) -> None:
        # RQ's time limit is an alarm in the work horse, so this order comes only if none is set.
        tell("limit", run=order["run"])

    def settle(_order: Order) -> None:
        tell("settled")

    serve({"enqueue": enqueue, "expire": expire, "settle": settle}, jobs=jobs, slots=1)


@when_imported("rq.cron")
def watch_cron(module: ModuleType) -> None:
    @around(module.CronScheduler, "start")
    def _(_start: object, scheduler: Any) -> None:
        names = [(rcf_rq_list.name_of(entry.func), getattr(entry, "cron", None)) for entry in scheduler.get_jobs()]
        why = "the kit cannot tell which time zone this cron expression uses"
        schedules = [Schedule(name=name, job=name, hidden=why if cron else "") for name, cron in names]
        serve({}, jobs=[], schedules=schedules, scheduler=True)
        threading.Event().wait()
