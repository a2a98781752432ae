"""Finds where the project's source enqueues a job, and the options there if they are constants."""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import rcf_project
from rcf_source import last_name

# The position of the function among each method's arguments.
ENQUEUE_METHODS = {"enqueue": 0, "enqueue_call": 0, "enqueue_in": 1, "enqueue_at": 1}
RELEVANT = rb"(?i)job|queue|cron|retr[yi]|timeout|ttl"
# scheduled_job is APScheduler's, and importing its module may start a clock that never returns.
JOB_DECORATOR = re.compile(r"(\b|(?<!scheduled)_)job$")
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
MAX_STEPS = 10

# The values that a function or a module gives each name. None stands for one that the source does not show.
Scope = dict[str, list["Expression | None"]]


class Unknown(Exception):
    """The source does not show a value."""


@dataclass
class Expression:
    node: ast.expr
    # The innermost comes first, and the last is the whole project's.
    scopes: list[Scope]

    def part(self, node: ast.expr) -> Expression:
        return Expression(node, self.scopes)

    def origin(self) -> Expression:
        """Follows a name that has only one value."""
        here = self
        for _ in range(MAX_STEPS):
            name = last_name(here.node)
            if not name:
                return here
            scopes = here.scopes if isinstance(here.node, ast.Name) else here.scopes[-1:]
            values = next((scope[name] for scope in scopes if name in scope), [])
            if len(values) != 1 or values[0] is None:
                break
            here = values[0]
        raise Unknown

    def constant(self) -> Any:
        here = self.origin()
        if isinstance(here.node, (ast.List, ast.Tuple)):
            return [here.part(item).constant() for item in here.node.elts]
        if isinstance(here.node, ast.BinOp) and isinstance(here.node.op, ast.Mult):
            return here.part(here.node.left).constant() * here.part(here.node.right).constant()
        try:
            return ast.literal_eval(here.node)
        except ValueError:
            raise Unknown from None

    def arguments(self, callee: str, *positions: str) -> dict[str, Expression]:
        """Names the arguments of a call to `callee`."""
        here = self.origin()
        call = here.node
        if not isinstance(call, ast.Call) or last_name(call.func) != callee:
            raise Unknown
        # The project may have a class of its own by that name.
        if isinstance(call.func, ast.Name) and callee in here.scopes[-1]:
            raise Unknown
        if not all(word.arg for word in call.keywords):
            raise Unknown
        named = [*zip(positions, call.args), *((str(word.arg), word.value) for word in call.keywords)]
        return {name: here.part(node) for name, node in named}


@dataclass
class Call:
    """A place that enqueues a job, or a decorator that may make one. What the source does not show is empty."""

    place: str
    function: str
    is_decorator: bool = False
    queue: str = ""
    options: dict[str, Any] | None = None


def in_project() -> list[Call]:
    project: Scope = {}
    found = []
    calls: list[Call | None] = []
    for path, text in rcf_project.files_with(RELEVANT):
        try:
            tree = ast.parse(text)
        except (SyntaxError, ValueError):
            for name in re.findall(rb"(?ms)^@(?:\w+\.)?job\b.*?^(?:async )?def (\w+)", text):
                calls.append(Call(path, f"{module_of(path)}.{name.decode()}", is_decorator=True))
            continue
        module: Scope = {}
        names = imported_names(path, tree)
        found += [(path, names, *each) for each in walk(tree, [module, project])]
        for name, values in module.items():
            project.setdefault(name, []).extend(values)
    for path, names, node, scopes in found:
        place = f"{path}:{node.lineno}"
        if isinstance(node, ast.Call):
            calls.append(read_call(node, scopes, names, place))
        elif len(scopes) == 2:
            calls.append(read_decorator(node, scopes, names, place))
    return [call for call in calls if call]


def walk(
    parent: ast.AST, scopes: list[Scope]
) -> Iterator[tuple[ast.Call | ast.FunctionDef | ast.AsyncFunctionDef, list[Scope]]]:
    """Yields each call and function, and records each assignment in `scopes`."""
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, (ast.Call, ast.FunctionDef, ast.AsyncFunctionDef)):
            yield node, scopes
        if isinstance(node, (ast.arg, ast.ClassDef)):
            scopes[0].setdefault(node.arg if isinstance(node, ast.arg) else node.name, []).append(None)
        elif isinstance(node, (ast.Name, ast.Attribute)) and isinstance(node.ctx, ast.Store):
            value = parent.value if isinstance(parent, (ast.Assign, ast.AnnAssign)) else None
            scope = scopes[0 if isinstance(node, ast.Name) else -1]
            scope.setdefault(last_name(node), []).append(Expression(value, scopes) if value else None)
        yield from walk(node, [{}, *scopes] if isinstance(node, FUNCTIONS) else scopes)


def module_of(path: str) -> str:
    return path.removesuffix(".py").replace(os.sep, ".").removesuffix(".__init__")


def imported_names(path: str, tree: ast.Module) -> dict[str, str]:
    parts = path.split(os.sep)
    names = {node.name: f"{module_of(path)}.{node.name}" for node in tree.body if isinstance(node, FUNCTIONS)}
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            origin = ".".join(filter(None, [*(parts[: -node.level] if node.level else []), node.module]))
            names.update({alias.asname or alias.name: f"{origin}.{alias.name}" for alias in node.names})
        elif isinstance(node, ast.Import):
            for alias in node.names:
                first = alias.name.partition(".")[0]
                names[alias.asname or first] = alias.name if alias.asname else first
    return names


def full_name(node: ast.expr, names: dict[str, str]) -> str:
    """Returns the dotted name under which a worker would import a function, or ""."""
    first, dot, rest = ast.unparse(node).partition(".")
    name = node.value if isinstance(node, ast.Constant) else names.get(first, "") + dot + rest
    return name if isinstance(name, str) and re.fullmatch(r"\w+(\.\w+)+", name) else ""


def read_decorator(
    node: ast.FunctionDef | ast.AsyncFunctionDef, scopes: list[Scope], names: dict[str, str], place: str
) -> Call | None:
    for decorator in node.decorator_list:
        if node.name in names and JOB_DECORATOR.search(ast.unparse(decorator).split("(")[0]):
            call = Call(place, names[node.name], is_decorator=True)
            with suppress(Unknown, KeyError):
                queue = Expression(decorator, scopes).arguments("job", "queue")["queue"].origin()
                call.queue = queue_settings(queue)["queue"] if isinstance(queue.node, ast.Call) else queue.constant()
            return call
    return None


def read_call(node: ast.Call, scopes: list[Scope], names: dict[str, str], place: str) -> Call | None:
    method = last_name(node.func)
    at = 0 if method == "register" and "cron" in ast.unparse(node.func) else ENQUEUE_METHODS.get(method)
    if at is None:
        return None
    given = [*node.args[at : at + 1], *(word.value for word in node.keywords if word.arg in ("f", "func"))]
    call = Call(place, full_name(given[0], names) if given else "")
    whole = Expression(node, scopes)
    with suppress(Unknown):
        if isinstance(node.func, ast.Attribute):
            options = queue_settings(whole.part(node.func.value))
            call.queue = options["queue"]
            if method != "enqueue_call" or len(node.args) <= 3:  # the fourth is the timeout
                call.options = {**options, **job_settings(whole.arguments(method), method, names)}
    return call


def queue_settings(queue: Expression) -> dict[str, Any]:
    given = queue.arguments("Queue", "name", "connection", "default_timeout")
    return {
        "queue": given["name"].constant() if "name" in given else "default",
        "timeout": given["default_timeout"].constant() if "default_timeout" in given else None,
    }


def job_settings(given: dict[str, Expression], method: str, names: dict[str, str]) -> dict[str, Any]:
    timeout = "timeout" if method == "enqueue_call" else "job_timeout"
    plain = {timeout: "timeout", "failure_ttl": "failure_ttl", "description": "description"}
    options = {option: given[word].constant() for word, option in plain.items() if word in given}
    if "retry" in given:
        retry = given["retry"].arguments("Retry", "max", "interval")
        options["retry"] = {name: value.constant() for name, value in retry.items()}
    for word in {"on_failure", "on_success"} & set(given):
        callback = given[word]
        if isinstance(callback.node, ast.Call):
            callback = callback.arguments("Callback", "func")["func"]
        options[word] = full_name(callback.node, names)
        if not options[word]:
            raise Unknown
    return options
