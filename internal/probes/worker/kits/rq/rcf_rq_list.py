"""Finds an RQ app's jobs. RQ has no list of them, and its worker imports a job only when one arrives."""

from __future__ import annotations

import ast
import importlib
import inspect
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import rcf_body
import rcf_source
from rcf_link import Job, describe, settings

SKIPPED = re.compile(r"\..*|venv|env|node_modules|site-packages|rcf|tests?|test_.*|migrations|__pycache__")
ENQUEUE_METHODS = {"enqueue": 0, "enqueue_call": 0, "enqueue_in": 1, "enqueue_at": 1}
HIDDEN_OPTIONS = "its options are set where it is enqueued, which is outside the worker"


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


def project_modules() -> Iterator[tuple[str, ast.Module]]:
    for folder, folders, files in os.walk("."):
        folders[:] = sorted(name for name in folders if not SKIPPED.fullmatch(name))
        for name in sorted(files):
            if name.endswith(".py") and not SKIPPED.fullmatch(name):
                path = os.path.relpath(os.path.join(folder, name))
                with open(path, "rb") as file:
                    text = file.read()
                try:
                    if re.search(rb"job|enqueue|cron", text):
                        yield path[:-3].replace(os.sep, "."), ast.parse(text)
                except (SyntaxError, ValueError):
                    continue


def imported_names(module: str, tree: ast.Module) -> dict[str, str]:
    names = {node.name: f"{module}.{node.name}" for node in tree.body if isinstance(node, ast.FunctionDef)}
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            package = module.split(".")[: -node.level] if node.level else []
            origin = ".".join(filter(None, [*package, node.module]))
            names.update({alias.asname or alias.name: f"{origin}.{alias.name}" for alias in node.names})
        elif isinstance(node, ast.Import):
            names.update({alias.asname: alias.name for alias in node.names if alias.asname})
    return names


def names_in_project() -> tuple[set[str], set[str]]:
    """Returns the functions that look decorated as jobs, and those that some code enqueues."""
    with_decorator, enqueued = set(), set()
    for module, tree in project_modules():
        module = module.removesuffix(".__init__")
        names = imported_names(module, tree)
        for node in tree.body:
            decorators = getattr(node, "decorator_list", [])
            if any(re.search(r"(\b|_)job$", ast.unparse(each).split("(")[0]) for each in decorators):
                with_decorator.add(f"{module}.{getattr(node, 'name', '')}")
        for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
            if rcf_source.last_name(call.func) == "register" and "cron" in ast.unparse(call.func) and call.args:
                call = ast.Call(ast.Name("enqueue"), call.args, [])
            at = ENQUEUE_METHODS.get(rcf_source.last_name(call.func), len(call.args))
            given = [*call.args[at : at + 1], *(word.value for word in call.keywords if word.arg == "func")]
            if given and rcf_source.last_name(call.func) in ENQUEUE_METHODS:
                first, dot, rest = ast.unparse(given[0]).strip("'").partition(".")
                enqueued.add(names.get(first, first) + dot + rest)
    return with_decorator, enqueued


def load(name: str) -> Callable[..., object] | None:
    module, _, attribute = name.rpartition(".")
    try:
        function = getattr(importlib.import_module(module), attribute, None)
    except ModuleNotFoundError as error:
        if not f"{module}.".startswith(f"{error.name}."):
            raise
        # The worker's --path may name a folder such as src.
        return load(name.partition(".")[2]) if "." in module else None
    return function if inspect.isfunction(function) else None


def find(queues: list[str]) -> tuple[dict[str, Target], list[Job]]:
    """Returns the jobs that can be run, and the descriptions of those that cannot."""
    with_decorator, enqueued = names_in_project()
    functions, broken = {}, []
    for name in sorted(
        name for name in {*with_decorator, *enqueued, *settings["jobs"]} if re.fullmatch(r"\w+(\.\w+)+", name)
    ):
        try:
            if function := load(name):
                functions[name] = function
        except Exception as error:
            broken.append(Job(name=name, hidden={"all": f"the worker cannot import it: {describe(error)}"}))
    targets = dict(decorated)
    for name, function in functions.items():
        if name in enqueued or name_of(function) not in targets and name in settings["jobs"]:
            target = targets.setdefault(name_of(function), Target(function))
            target.hidden = HIDDEN_OPTIONS
    for name, target in targets.items():
        if declared := settings["jobs"].get(name, {}).get("options"):
            target.options, target.hidden = {**target.options, **declared}, ""
    if not targets:
        targets = {f"queue {queue}": Target(unnamed_job, {"queue": queue}, HIDDEN_OPTIONS) for queue in queues}
    return targets, broken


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
