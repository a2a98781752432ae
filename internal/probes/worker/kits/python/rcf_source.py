"""Reads a job's source for what replacing its body hides. Finding nothing here proves nothing."""

from __future__ import annotations

import ast
import builtins
import copy
import functools
import inspect
import linecache
import logging
import os
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from types import FunctionType, ModuleType
from typing import Union

from rcf_body import IDENTIFIER, Body, closure_of, inner_function
from rcf_link import is_app_file, settings

Definition = Union[ast.FunctionDef, ast.AsyncFunctionDef]
LEVELS = {"debug": 10, "info": 20, "warning": 30, "warn": 30, "error": 40, "exception": 40, "critical": 50}
RETRY = re.compile(r"(?i)retry|retrying|backoff|Reject$")
TIMER = re.compile(r"(?i)^(alarm|setitimer|wait_for|fail_after|move_on_after|Timer)$|time_?(out|limit)(_at)?$|deadline")
MUTATORS = {"update", "setdefault", "pop"}
PRINTS_ITS_ARGUMENT = {"str", "repr", "format", "dumps", "pformat", "join", "dict", "list", "vars", "b64encode"}


@functools.cache
def definitions_in(path: str) -> dict[tuple[str, int], Definition]:
    try:
        tree = ast.parse("".join(linecache.getlines(path)))
    except (SyntaxError, ValueError):
        return {}
    nodes = [node for node in ast.walk(tree) if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef))]
    return {(node.name, min(part.lineno for part in [node, *node.decorator_list])): node for node in nodes}


def last_name(node: ast.AST) -> str:
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


@dataclass
class Source:
    function: FunctionType
    tree: Definition
    owner: object

    @staticmethod
    def of(function: object, owner: object = None) -> Source | None:
        function = getattr(function, "__func__", function)
        if not isinstance(function, FunctionType):
            return None
        code = function.__code__
        tree = definitions_in(code.co_filename).get((code.co_name, code.co_firstlineno))
        return Source(function, tree, owner) if tree else None

    def without_decorators(self) -> Source:
        tree = copy.copy(self.tree)
        tree.decorator_list = []
        return Source(self.function, tree, self.owner)

    def nodes(self) -> Iterator[ast.AST]:
        return (node for statement in self.tree.body for node in ast.walk(statement))

    def calls(self) -> Iterator[ast.Call]:
        return (node for node in self.nodes() if isinstance(node, ast.Call))

    def place(self, node: ast.stmt | ast.expr | ast.ExceptHandler) -> str:
        return f"{os.path.relpath(self.function.__code__.co_filename, settings['root'])}:{node.lineno}"

    def resolve(self, node: ast.AST) -> object:
        """Finds what a dotted name refers to, without running any of the app's code."""
        if isinstance(node, ast.Attribute):
            holder = self.resolve(node.value)
            return None if holder is None else inspect.getattr_static(holder, node.attr, None)
        if not isinstance(node, ast.Name):
            return None
        scopes = [{"self": self.owner}, closure_of(self.function), self.function.__globals__, vars(builtins)]
        return next((scope[node.id] for scope in scopes if node.id in scope), None)


def with_helpers(functions: Iterable[object], owner: object) -> list[Source]:
    """Returns the functions' source, and that of the app's own functions that they call."""
    found = [source for function in functions if (source := Source.of(function, owner))]
    seen = {source.function for source in found}
    # An app may be installed as a package. A wrapper has the module of the function that it wraps.
    packages = {package_of(source.function) for source in found}
    for source in found:
        for call in source.calls():
            callee = source.resolve(call.func)
            while isinstance(callee, FunctionType) and callee not in seen and len(found) < 200:
                seen.add(callee)
                # A library's decorator on a helper may be what retries it.
                is_relevant = is_app_file(innermost_file(callee)) or package_of(callee) in packages
                if is_relevant and (helper := Source.of(callee, owner)):
                    found.append(helper)
                callee = inner_function(callee)
    return found


def package_of(function: FunctionType) -> str:
    return str(function.__module__).partition(".")[0]


def innermost_file(function: FunctionType) -> str:
    return str(getattr(getattr(inspect.unwrap(function), "__code__", None), "co_filename", "<"))


def inside(source: Source) -> list[Source]:
    """Returns a body with its helpers. Its own decorators stay in place, so what they do is observed."""
    return [source.without_decorators(), *with_helpers([source.function], source.owner)[1:]]


def retries_in(sources: list[Source]) -> Iterator[ast.AST]:
    """Yields each thing that looks like a retry."""
    for source in sources:
        yield from (each for each in source.tree.decorator_list if RETRY.search(ast.unparse(each).split("(")[0]))
        yield from (node for node in source.nodes() if is_retry(source, node))


def is_retry(source: Source, node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        return bool(RETRY.search(last_name(node.func)) or source.owner and hands_on_self(source, node))
    if isinstance(node, ast.ExceptHandler):
        return calls_any(node, "apply_async", "delay", "enqueue_in", "enqueue")
    return isinstance(node, (ast.For, ast.While)) and repeats_until_success(node)


def hands_on_self(source: Source, call: ast.Call) -> bool:
    """Code that gets the task and cannot be found, such as a function imported in the body, may retry it."""
    is_unknown = isinstance(call.func, ast.Name) and source.resolve(call.func) is None
    return is_unknown and any(last_name(arg) == "self" for arg in call.args)


def calls_any(tree: ast.AST, *names: str) -> bool:
    return any(isinstance(node, ast.Call) and last_name(node.func) in names for node in ast.walk(tree))


def repeats_until_success(loop: ast.For | ast.While) -> bool:
    tries = [node for node in ast.walk(loop) if isinstance(node, ast.Try) and node.handlers]
    return bool(tries) and any(isinstance(node, (ast.Return, ast.Break)) for node in ast.walk(loop))


def retried_classes(sources: list[Source]) -> list[type[BaseException]]:
    """Returns the classes of the except clauses that retry."""
    classes = []
    for source in sources:
        for node in source.nodes():
            if isinstance(node, ast.ExceptHandler) and calls_any(node, "retry", "sleep"):
                classes += caught_by(source, node)
    return classes


def caught_by(source: Source, handler: ast.ExceptHandler) -> list[type[BaseException]]:
    if handler.type is None:
        return [BaseException]
    classes: list[object] = []
    for name in handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]:
        value = source.resolve(name)
        classes += value if isinstance(value, tuple) else [value]
    return [kind for kind in classes if isinstance(kind, type) and issubclass(kind, BaseException)]


def passes_arguments_on(wrappers: Iterable[object]) -> bool:
    """Tells whether each wrapper calls the next with the arguments that it got, and no others."""
    for wrapper in wrappers:
        if inspect.ismethod(wrapper):
            continue  # its function is the next layer
        source = Source.of(wrapper)
        if source is None:
            return False
        names = {part.arg for part in (source.tree.args.vararg, source.tree.args.kwarg) if part}
        for node in source.nodes():
            if isinstance(node, ast.Call) and any(isinstance(arg, ast.Starred) for arg in node.args):
                added = [arg for arg in node.args if not isinstance(arg, ast.Starred) and last_name(arg) != "self"]
                if added or any(word.arg for word in node.keywords):
                    return False
            changed = node.value if isinstance(node, (ast.Subscript, ast.Attribute)) else node
            is_written = isinstance(getattr(node, "ctx", None), ast.Store) or last_name(node) in MUTATORS
            if is_written and last_name(changed) in names:
                return False
        if not names:
            return False
    return True


def find_timer(sources: list[Source]) -> str:
    for source in sources:
        for call in source.calls():
            name = last_name(call.func)
            waits = name in ("result", "join", "wait") and any(word.arg == "timeout" for word in call.keywords)
            if waits or (TIMER.search(name) and not name.endswith(("settimeout", "setdefaulttimeout"))):
                return source.place(call)
    return ""


def swallows_errors(source: Source, depth: int = 0) -> bool:
    """Tells whether an except clause hides every error of a function's main work."""
    work = [node for node in source.tree.body if isinstance(node, (ast.Expr, ast.Return)) and does_work(node)]
    if work:
        call = work[0].value
        helper = Source.of(source.resolve(call.func), source.owner) if isinstance(call, ast.Call) else None
        is_apps = helper is not None and is_app_file(helper.function.__code__.co_filename)
        return helper is not None and is_apps and len(work) == 1 and depth < 3 and swallows_errors(helper, depth + 1)
    blocks = [source.tree.body, *(node.body for node in source.tree.body if isinstance(node, (ast.With, ast.If)))]
    handlers = [handler for block in blocks for node in block if isinstance(node, ast.Try) for handler in node.handlers]
    return any(hides_every_error(handler) for handler in handlers)


def hides_every_error(handler: ast.ExceptHandler) -> bool:
    is_broad = handler.type is None or last_name(handler.type) in ("Exception", "BaseException")
    raised = [ast.unparse(node) for node in ast.walk(handler) if isinstance(node, ast.Raise)]
    return is_broad and all(re.search(r"\bIgnore\b", text) for text in raised) and not calls_any(handler, "retry")


def does_work(tree: ast.AST) -> bool:
    """Tells whether code calls anything but a logger."""
    harmless = {"print", "super", "getLogger", "on_failure", "after_return", "type", *LEVELS, *PRINTS_ITS_ARGUMENT}
    return any(isinstance(node, ast.Call) and last_name(node.func) not in harmless for node in ast.walk(tree))


def find_logged_input(source: Source, inputs: set[str], depth: int = 0, logs_result: bool = False) -> str:
    """Says where a function certainly logs its input, or returns "". Ids do not count."""
    inputs = {name for name in inputs if not IDENTIFIER.search(name)}
    nested = [node for node in source.nodes() if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef))]
    inner = {part for function in nested for part in ast.walk(function)}
    for node in in_order(source.tree.body):
        if isinstance(node, ast.Assign):
            names = {part.id for target in node.targets for part in ast.walk(target) if isinstance(part, ast.Name)}
            inputs = inputs | names if shown_input(node.value, inputs) else inputs - names
        elif isinstance(node, ast.Return) and node.value and logs_result and node not in inner:
            if returned := shown_input(node.value, inputs):
                return f"{source.place(node)} returns {returned}, and the worker logs each result"
        elif isinstance(node, ast.Call):
            shown = [name for value in printed_values(source, node) if (name := shown_input(value, inputs))]
            if shown:
                return f"{source.place(node)} logs {shown[0]}"
            if depth < 3 and (found := logged_by_helper(source, node, inputs, depth)):
                return found
    return ""


def logged_by_helper(source: Source, call: ast.Call, inputs: set[str], depth: int) -> str:
    helper = Source.of(source.resolve(call.func), source.owner)
    if not helper or not is_app_file(helper.function.__code__.co_filename):
        return ""
    names = [argument.arg for argument in helper.tree.args.args if argument.arg not in ("self", "cls")]
    passed = [*zip(names, call.args), *((word.arg, word.value) for word in call.keywords if word.arg)]
    return find_logged_input(helper, {name for name, value in passed if shown_input(value, inputs)}, depth + 1)


def in_order(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Walks code as it runs, leaving out what only runs when debugging."""
    for node in nodes:
        if isinstance(node, ast.If) and re.search(r"(?i)debug|verbose|dev|dry", ast.unparse(node.test)):
            continue
        yield from in_order(ast.iter_child_nodes(node))
        yield node


def printed_values(source: Source, call: ast.Call) -> list[ast.expr]:
    name = last_name(call.func)
    if name in ("print", "pprint"):
        files = [last_name(word.value) for word in call.keywords if word.arg == "file"]
        return call.args if set(files) <= {"stdout", "stderr"} else []
    if not isinstance(call.func, ast.Attribute):
        return []
    if name == "write" and last_name(call.func.value) in ("stdout", "stderr"):
        return call.args
    logger = source.resolve(call.func.value)
    if isinstance(call.func.value, ast.Call) and last_name(call.func.value.func) in ("getLogger", "get_task_logger"):
        logger = logging.getLogger(source.function.__module__)
    if isinstance(logger, ModuleType) and logger is logging:
        logger = logging.getLogger()
    if name not in LEVELS:
        return []
    if isinstance(logger, logging.Logger):
        return call.args if logger.isEnabledFor(LEVELS[name]) and not may_redact(logger) else []
    # Any other logger may mask or drop what it is given.
    is_plain = LEVELS[name] >= LEVELS["info"] and is_plain_structlog(logger, LEVELS[name])
    return [*call.args, *(word.value for word in call.keywords)] if is_plain else []


def is_plain_structlog(logger: object, level: int) -> bool:
    if not type(logger).__module__.startswith("structlog"):
        return False
    config = sys.modules["structlog"].get_config()
    is_enabled = getattr(logger, "is_enabled_for", None) or getattr(logger, "isEnabledFor", None)
    is_own = all(getattr(step, "__module__", "").startswith("structlog") for step in config["processors"])
    return is_own and (not is_enabled or is_enabled(level)) and not may_redact(logging.getLogger())


def may_redact(logger: logging.Logger | None) -> bool:
    while logger:
        filters = [*logger.filters, *(each for handler in logger.handlers for each in handler.filters)]
        formatters = [handler.formatter for handler in logger.handlers if handler.formatter]
        modules = [type(each).__module__.split(".")[0] for each in [*filters, *formatters]]
        if set(modules) - {"logging", "celery", "django", "rq", "pythonjsonlogger"}:
            return True
        logger = logger.parent if logger.propagate else None
    return False


def shown_input(node: ast.AST, inputs: set[str]) -> str:
    """Returns the input whose value is part of an expression's text, or ""."""
    parts: list[ast.AST] = []
    if isinstance(node, ast.Name):
        return node.id if node.id in inputs else ""
    if isinstance(node, ast.Attribute) and ast.unparse(node) in ("self.request.args", "self.request.kwargs"):
        return ast.unparse(node)
    if isinstance(node, ast.Subscript):
        parts = [] if is_identifier_key(node.slice) or isinstance(node.slice, ast.Slice) else [node.value]
    elif isinstance(node, ast.Call) and last_name(node.func) == "get" and isinstance(node.func, ast.Attribute):
        parts = [] if not node.args or is_identifier_key(node.args[0]) else [node.func.value]
    elif isinstance(node, ast.Call) and last_name(node.func) in PRINTS_ITS_ARGUMENT:
        parts = [*node.args, *(word.value for word in node.keywords)]
    elif isinstance(node, ast.BinOp):
        parts = [node.left, node.right] if is_text(node) else []  # a sum or a product does not show its terms
    elif isinstance(node, (ast.JoinedStr, ast.FormattedValue, ast.Tuple, ast.List, ast.Dict, ast.Starred)):
        parts = list(ast.iter_child_nodes(node))
    return next((name for part in parts if (name := shown_input(part, inputs))), "")


def is_text(node: ast.AST) -> bool:
    if isinstance(node, ast.BinOp):
        return isinstance(node.op, (ast.Add, ast.Mod)) and (is_text(node.left) or is_text(node.right))
    return isinstance(node, ast.JoinedStr) or isinstance(node, ast.Constant) and isinstance(node.value, str)


def is_identifier_key(key: ast.AST) -> bool:
    return isinstance(key, ast.Constant) and IDENTIFIER.search(str(key.value)) is not None


@dataclass
class Reading:
    """What a job's source shows. `hidden` has the topics of docs/kits.md."""

    hidden: dict[str, str]
    logs_input: str


def read(
    body: Body, inputs: Iterable[str], owner: object = None, hooks: Iterable[object] = (), logs_result: bool = False
) -> Reading:
    """Reads a job. `owner` is its `self`, and `hooks` are functions that run around it."""
    source = Source.of(body.real, owner)
    if source is None:
        return Reading({"ownRetry": "its source cannot be read, so it may retry by itself"}, "")
    within, outside = inside(source), with_helpers([*body.wrappers, *hooks], owner)
    hidden = {}
    if any(retries_in(within)):
        hidden["ownRetry"] = "its body retries by itself"
    elif swallows_errors(source):
        hidden["swallows"] = "its body catches every error, so a failure may never reach the worker"
    if any(retries_in([*outside, source])):
        hidden["mayRetry"] = "a decorator or hook may retry other errors than the one that rcf threw"
    if find_timer(within + outside):
        hidden["limit"] = "its code sets a timer of its own, which may end a hung attempt"
    return Reading(hidden, find_logged_input(source, set(inputs), logs_result=logs_result))
