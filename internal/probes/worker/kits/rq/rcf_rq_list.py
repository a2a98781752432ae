"""Finds an RQ app's jobs. RQ has no list of them, and its worker imports a job only when one arrives."""

from __future__ import annotations

import importlib
import inspect
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import rcf_body
import rcf_rq_calls
import rcf_source
from rcf_link import Job, describe, settings
from rcf_rq_calls import Call

NOT_A_FUNCTION = "it enqueues a method, or a function that is chosen at run time; name such functions in worker.jobs"
HIDDEN_OPTIONS = "its options are set where it is enqueued, and the source does not show one set of constants"


@dataclass
class Target:
    """A job. `options` are arguments of Queue.enqueue_call, and `queue`."""

    function: Callable[..., object]
    options: dict[str, Any] = field(default_factory=dict)
    hidden: str = ""


# The functions that have the decorator @job, by name.
decorated: dict[str, Target] = {}


def name_of(function: Callable[..., object]) -> str:
    return f"{function.__module__}.{function.__qualname__}"


def unnamed_job(value: object) -> None:
    """Stands for the jobs of a queue when none of them can be found."""


def load(name: str) -> Callable[..., object] | None:
    """Imports a job as the worker would. It returns None for anything but a plain function."""
    module, _, attribute = name.rpartition(".")
    try:
        function = getattr(importlib.import_module(module), attribute)
    except ModuleNotFoundError as error:
        if not f"{module}.".startswith(f"{error.name}."):
            raise
        if error.name == module and hasattr(sys.modules.get(module.rpartition(".")[0]), module.rpartition(".")[2]):
            return None  # it is a method
        folder, _, rest = name.partition(".")
        if "." in rest and os.path.isdir(folder) and folder == error.name:
            return load(rest)  # the worker's --path may name a folder such as src
        raise
    return function if inspect.isfunction(function) else None


def find(queues: list[str]) -> tuple[dict[str, Target], list[Job]]:
    """Returns the jobs that can be run, and the descriptions of those that cannot."""
    calls = rcf_rq_calls.in_project()
    functions, others = {}, []
    for name in sorted({*(call.function for call in calls), *settings["jobs"]}):
        places = [call for call in calls if call.function == name]
        try:
            if "." in name and (function := load(name)):
                functions[name] = function
            else:
                others += [Job(name=call.place, hidden={"all": NOT_A_FUNCTION}) for call in places if call.queue]
        except Exception as error:
            others += [describe_broken(name, error, places, queues)] if places else []
    targets = dict(decorated)
    for function in dict.fromkeys(functions.values()):
        name = name_of(function)
        places = [call for call in calls if functions.get(call.function) is function and not call.is_decorator]
        if places or name not in targets and name in settings["jobs"]:
            targets[name] = as_enqueued(function, places)
    for name, target in targets.items():
        if declared := settings["jobs"].get(name, {}).get("options"):
            target.options, target.hidden = {**target.options, **declared}, ""
    if not targets:
        targets = {f"queue {queue}": Target(unnamed_job, {"queue": queue}, HIDDEN_OPTIONS) for queue in queues}
    return targets, others


def describe_broken(name: str, error: Exception, places: list[Call], queues: list[str]) -> Job:
    why = f"the worker cannot import it: {describe(error)}"
    job = Job(name=name, hidden={"all": why})
    named = {call.queue for call in places if call.queue}
    if named and named.isdisjoint(queues):
        job["untaken"] = why
    # Some other library's enqueue() names no queue of RQ's.
    elif (named or any(call.is_decorator for call in places)) and "rcf denied" not in why:
        job["fault"] = why
    return job


def as_enqueued(function: Callable[..., object], places: list[Call]) -> Target:
    """A job is judged by the options that all its places share, or else by a place that gives it no retries."""
    own = decorated.get(name_of(function))
    ways = [*(call.options for call in places), *([own.options] if own else [])]
    for options in ways:
        if options and (not options.get("retry") or all(other == options for other in ways)):
            return Target(function, options)
    queue = next((call.queue for call in places if call.queue), "")
    return Target(function, own.options if own else {"queue": queue} if queue else {}, HIDDEN_OPTIONS)


def queue_of(target: Target, queues: list[str]) -> str:
    is_only_worker = len(settings["commands"]) == 1
    return str(target.options.get("queue", queues[0] if is_only_worker and "default" not in queues else "default"))


def describe_target(name: str, target: Target, queues: list[str]) -> Job:
    body = rcf_body.replace(target.function)
    assert body
    inputs = list(inspect.signature(target.function).parameters)
    reading = rcf_source.read(body, inputs)
    retry = target.options.get("retry")
    retries = retry["max"] if isinstance(retry, dict) else getattr(retry, "max", 0)
    job = Job(
        name=name,
        takesInput=bool(inputs),
        logsInput=reading.logs_input,
        hidden=reading.hidden,
        maxAttempts=retries + 1,
        group=repr([retries > 0, target.hidden, [getattr(wrapper, "__code__", None) for wrapper in body.wrappers]]),
    )
    if target.hidden:
        job["hidden"].update(options=target.hidden, limitOptions=target.hidden, crashOptions=target.hidden)
    if (queue := queue_of(target, queues)) not in queues:
        job["untaken"] = f"it goes to the queue {queue}, which no worker command takes"
    return job
