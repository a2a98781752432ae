"""Lists a Celery app's tasks and schedules, with the settings that matter to them."""

from __future__ import annotations

import inspect
import logging
import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import rcf_body
import rcf_celery_retry
import rcf_project
import rcf_source
from rcf_link import Job, Schedule, is_app_file, refuse, settings

# Celery has no type annotations.
App = Any
Task = Any

FORGETFUL_BACKENDS = ("rpc", "cache+memory")
DEFAULT_VISIBILITY_SECONDS = {"redis": 3600, "rediss": 3600, "sentinel": 3600, "sqs": 1800}
RABBITMQ_CONSUMER_TIMEOUT_SECONDS = 1800
POOLS = ("prefork", "solo", "thread", "gevent", "eventlet")
RETURNS_AT_ONCE = inspect.CO_COROUTINE | inspect.CO_GENERATOR | inspect.CO_ASYNC_GENERATOR


@dataclass
class Prepared:
    body: rcf_body.Body | None
    signature_from: Callable[..., object]
    error_class: type[BaseException]
    clause: rcf_celery_retry.RetryClause | None


_prepared: dict[int, Prepared] = {}


def is_built_in(task: Task) -> bool:
    return bool(task.name.startswith("celery.") and type(task).__module__.startswith("celery."))


def prepare(task: Task) -> Prepared:
    """Replaces a task's body, once."""
    if id(task) not in _prepared:
        attribute = "_orig_run" if hasattr(task, "_orig_run") else "run"
        run = getattr(task, attribute)
        body = rcf_body.replace(run)
        if body is None:
            setattr(task, attribute, lambda *args, **kwargs: run(*args, **kwargs))
            body = rcf_body.replace(getattr(task, attribute))
        clause = rcf_celery_retry.find(body, task) if body and attribute == "run" else None
        _prepared[id(task)] = Prepared(body, run, clause.error_class if clause else error_to_throw(task, body), clause)
    return _prepared[id(task)]


def own_methods(task: Task, *names: str) -> list[object]:
    """Returns the methods that the task's classes override."""
    classes = [kind for kind in type(task).__mro__ if not kind.__module__.startswith(("celery.", "builtins"))]
    return [vars(kind)[name] for kind in classes for name in names if name in vars(kind)]


def hooks_of(task: Task) -> list[object]:
    return own_methods(task, "__call__", "on_failure", "after_return")


def error_to_throw(task: Task, body: rcf_body.Body | None) -> type[BaseException]:
    """Picks an error that the task means to retry."""
    around_body = rcf_source.with_helpers([*(body.wrappers if body else []), *hooks_of(task)], task)
    retried = (*getattr(task, "autoretry_for", ()), *rcf_source.retried_classes(around_body))
    excluded = tuple(getattr(task, "dont_autoretry_for", ()))
    candidates: list[type[BaseException]] = [ConnectionError, *retried]
    fitting = (kind for kind in candidates if issubclass(kind, retried) and not issubclass(kind, excluded))
    return next(fitting, ConnectionError)


def options_of(task: Task) -> dict[str, Any]:
    return settings["jobs"].get(task.name, {}).get("options", {})


def forgets_results(app: App) -> bool:
    return str(app.backend_cls or app.conf.result_backend).startswith(FORGETFUL_BACKENDS)


def queue_of(app: App, name: str, options: Mapping[str, object]) -> str:
    task = app.tasks.get(name)
    given = {**(task._get_exec_options() if task else {}), **options}
    return str(app.amqp.router.route(given, name, (), {}, task)["queue"].name)


def jobs(worker: Any, pool_name: str, queues: set[str]) -> list[Job]:
    if worker.app.conf.task_always_eager:
        refuse("task_always_eager is on, so tasks run in their caller; turn it off, or set worker.env as in production")
    tasks = [task for _, task in sorted(worker.app.tasks.items()) if not is_built_in(task)]
    return [*(describe_task(task, worker, pool_name, queues) for task in tasks), *files_not_imported(tasks)]


def files_not_imported(tasks: list[Task]) -> list[Job]:
    files = [getattr(sys.modules.get(type(task).__module__), "__file__", None) for task in tasks]
    imported = [file for file in files if file]
    why = "it defines tasks that the worker has not loaded and would reject; if they are in use, add it to include"
    return [
        Job(name=path, hidden={"all": why}, placeholder=True)
        for path, _ in rcf_project.files_with(rb"(?m)^@(shared_task|\w*(app|celery)\.task)\b")
        if not any(file.endswith(os.sep + path.removeprefix("src" + os.sep)) for file in imported)
    ]


def describe_task(task: Task, worker: Any, pool_name: str, queues: set[str]) -> Job:
    app, prepared, options = worker.app, prepare(task), options_of(task)
    assert prepared.body
    inputs = list(inspect.signature(prepared.signature_from).parameters)
    is_bare = all(map(inspect.ismethod, prepared.body.wrappers))
    log = logging.getLogger("celery.app.trace")
    logs_result = is_bare and log.isEnabledFor(logging.INFO) and not rcf_source.may_redact(log)
    reading = rcf_source.read(prepared.body, inputs, task, hooks_of(task), logs_result)
    wrappers = [getattr(wrapper, "__code__", None) for wrapper in prepared.body.wrappers]
    job = Job(
        name=task.name,
        takesInput=bool(inputs),
        logsInput=reading.logs_input,
        hidden=reading.hidden,
        advice={},
        firstDelayMs=float(options.get("countdown") or 0) * 1000,
        group=repr([task.acks_late, task.reject_on_worker_lost, task.Request, type(task).__bases__, wrappers]),
    )
    is_called_plainly = is_bare and not own_methods(task, "__call__") and pool_name in POOLS
    if is_called_plainly and prepared.body.real.__code__.co_flags & RETURNS_AT_ONCE:
        job["fault"] = job["hidden"]["all"] = "it is a coroutine or a generator, so Celery never runs its body"
    add_retries(job, task)
    add_time_limit(job, task, worker, pool_name)
    add_redelivery(job, task)
    if why := other_keeper(task):
        job["hidden"]["kept"] = why
    if (queue := queue_of(app, task.name, options)) not in queues:
        job["untaken"] = f"it is routed to the queue {queue}, which no worker command takes"
    return job


def add_retries(job: Job, task: Task) -> None:
    clause = prepare(task).clause
    if clause:
        job["hidden"].pop("ownRetry", None)
    if clause or getattr(task, "autoretry_for", None):
        job["hidden"].pop("mayRetry", None)  # rcf throws an error that the task says it retries
    if clause and clause.sets_max_retries:
        return
    retries = getattr(task, "retry_kwargs", {}).get("max_retries")
    retries = task.max_retries if retries is None else retries
    if retries is None or retries == float("inf"):
        job["endless"] = True
    else:
        job["maxAttempts"] = int(retries) + 1


def add_time_limit(job: Job, task: Task, worker: Any, pool_name: str) -> None:
    def limit(name: str) -> float | None:
        return options_of(task).get(name) or getattr(task, name) or getattr(worker, name) or None

    seconds = limit("time_limit") or limit("soft_time_limit")
    if pool_name in ("gevent", "eventlet"):
        seconds = limit("time_limit")
        job["advice"]["limit"] = (
            f"set time_limit on the task, or task_time_limit for all; {pool_name} has no soft limit"
        )
    elif pool_name != "prefork":
        seconds = None
        job["advice"]["limit"] = f"the {pool_name} pool ignores time limits; use --pool prefork, and set time_limit"
    job["timeLimitMs"] = seconds and seconds * 1000


def add_redelivery(job: Job, task: Task) -> None:
    conf = task.app.conf
    url = conf.broker_read_url or "amqp://"
    scheme = str(conf.broker_transport or (url if isinstance(url, str) else url[0])).split(":")[0].split("+")[0]
    job["heldWhileRunning"], job["heldWhileDelayed"] = bool(task.acks_late), True
    if scheme in DEFAULT_VISIBILITY_SECONDS:
        seconds = (conf.broker_transport_options or {}).get("visibility_timeout", DEFAULT_VISIBILITY_SECONDS[scheme])
        job["redeliveryMs"] = float(seconds) * 1000
    elif "amqp" in scheme:
        job["redeliveryMs"] = RABBITMQ_CONSUMER_TIMEOUT_SECONDS * 1000
        job["hidden"]["longerRedelivery"] = "it needs more than RabbitMQ's default consumer_timeout, a server setting"
    else:
        job["hidden"]["redelivery"] = f"the kit does not know when a {scheme} broker redelivers"


def other_keeper(task: Task) -> str:
    """Says what may keep a failure, besides the result backend."""
    from celery import signals

    receivers = [each for each in signals.task_failure._live_receivers(task) if hasattr(each, "__code__")]
    hooks = own_methods(task, "on_failure", "after_return")
    hooks += [receiver for receiver in receivers if is_app_file(receiver.__code__.co_filename)]
    if any(source is None or rcf_source.does_work(source.tree) for source in map(undecorated, hooks)):
        return "no result backend has it, but a failure hook may store it elsewhere"
    if task.acks_late and not task.acks_on_failure_or_timeout and "amqp" in str(task.app.conf.broker_read_url):
        return "it is rejected, and RabbitMQ may have a dead-letter exchange for it"
    return ""


def undecorated(function: object) -> rcf_source.Source | None:
    source = rcf_source.Source.of(function)
    return source and source.without_decorators()


def schedules(app: App, queues: set[str]) -> list[Schedule]:
    from celery import signals

    found = describe_entries(app, app.conf.beat_schedule or {}, queues)
    if signals.beat_init.receivers or not str(app.conf.beat_scheduler).startswith("celery.beat"):
        why = "beat may have more entries than beat_schedule; add the beat command to worker.commands"
        found.append(Schedule(name="beat", hidden=why, placeholder=True))
    return found


def describe_entries(app: App, entries: Mapping[str, Mapping[str, Any]], queues: set[str] | None) -> list[Schedule]:
    found = []
    for name, entry in entries.items():
        task_name = str(entry.get("task"))
        if task_name == "celery.backend_cleanup":
            continue
        schedule = Schedule(name=name, job=task_name)
        queue = queue_of(app, task_name, entry.get("options") or {})
        if task_name in app.tasks:
            task = app.tasks[task_name]
            if why := misfit(task, entry):
                layers = [*(body.wrappers if (body := prepare(task).body) else []), *own_methods(task, "__call__")]
                if rcf_source.passes_arguments_on(layers):
                    schedule["fault"] = why
                else:
                    schedule["hidden"] = "its arguments do not fit the task's body, unless a decorator adds to them"
            if "queue" in (entry.get("options") or {}):
                schedule["queue"] = queue
        # A task on a queue of its own may belong to another app's worker.
        if queue in (queues or {app.conf.task_default_queue}):
            schedule["ifUnlisted"] = f"no task is named {task_name}"
        add_zone(schedule, app, entry.get("schedule"))
        found.append(schedule)
    return found


def misfit(task: Task, entry: Mapping[str, Any]) -> str:
    try:
        inspect.signature(prepare(task).signature_from).bind(*entry.get("args") or (), **entry.get("kwargs") or {})
    except TypeError as error:
        return f"its arguments do not fit the task: {error}"
    return ""


def add_zone(schedule: Schedule, app: App, when: Any) -> None:
    if not hasattr(when, "day_of_week"):
        return  # an interval has no time zone
    fields = (when.hour, when.day_of_week, when.day_of_month, when.month_of_year)
    schedule["anyZone"] = [len(field) for field in fields] == [24, 7, 31, 12]
    zone = when.nowfun().tzinfo if when.nowfun else vars(when).get("tz") or app.timezone
    is_hosts = zone is None or type(zone).__name__ in ("LocalTimezone", "tzlocal")
    name = getattr(zone, "key", None) or getattr(zone, "zone", None) or str(zone)
    schedule["zone"] = os.environ.get("TZ", settings["hostZone"]) if is_hosts else name
