"""Keeps the `self.retry(...)` of a body that is replaced, where the source leaves no doubt about when it runs."""

from __future__ import annotations

import ast
from dataclasses import dataclass
from types import CodeType

import rcf_body
import rcf_source
from rcf_source import Source

ARITHMETIC = (min, max, int, float, round, pow, len)
ARITHMETIC_MODULES = ("math", "celery.utils.time")
JUMPS = (ast.Return, ast.Raise, ast.Break, ast.Continue)


@dataclass
class RetryClause:
    """The except clause that retries, cut down to that call and to the assignments that it needs."""

    error_class: type[BaseException]
    error_name: str
    sets_max_retries: bool
    code: CodeType
    source: Source

    def run(self, error: BaseException) -> None:
        function = self.source.function
        names = {**function.__globals__, **rcf_body.closure_of(function)}
        exec(self.code, {**names, "self": self.source.owner, self.error_name: error})


def find(body: rcf_body.Body, task: object) -> RetryClause | None:
    source = Source.of(body.real, task)
    if not source or [argument.arg for argument in source.tree.args.args[:1]] != ["self"]:
        return None
    retries = set(rcf_source.retries_in(rcf_source.inside(source)))
    block = last_work(source.tree.body)
    if not retries or not isinstance(block, ast.Try) or has(block.finalbody, JUMPS):
        return None
    passed: list[type[BaseException]] = []
    for handler in block.handlers:
        classes = rcf_source.caught_by(source, handler)
        if classes and retries <= set(ast.walk(handler)):
            kind = ConnectionError if issubclass(ConnectionError, tuple(classes)) else classes[0]
            return None if issubclass(kind, tuple(passed)) else cut_down(source, handler, kind)
        passed += classes or [BaseException]
    return None


def last_work(statements: list[ast.stmt]) -> ast.stmt | None:
    last = next(filter(rcf_source.does_work, reversed(statements)), None)
    return last_work(last.body) if isinstance(last, ast.With) else last


def has(statements: list[ast.stmt], kinds: tuple[type[ast.AST], ...]) -> bool:
    return any(isinstance(node, kinds) for statement in statements for node in ast.walk(statement))


def cut_down(source: Source, handler: ast.ExceptHandler, kind: type[BaseException]) -> RetryClause | None:
    *before, last = handler.body
    call = last.exc if isinstance(last, ast.Raise) else getattr(last, "value", None)
    if not isinstance(call, ast.Call) or ast.unparse(call.func) != "self.retry" or call.args:
        return None
    options = {word.arg: word.value for word in call.keywords}
    if has(before, JUMPS) or any(rcf_source.calls_any(statement, "retry") for statement in before):
        return None
    if set(options) - {"exc", "countdown", "max_retries"}:
        return None
    if "exc" in options and ast.unparse(options.pop("exc")) != handler.name:
        return None
    kept, values = [last], list(options.values())
    for statement in reversed(before):
        if stored_in(statement) & local_names(source, values):
            if not isinstance(statement, ast.Assign):
                return None
            kept.insert(0, statement)
            values.append(statement.value)
    if local_names(source, values) - {"self", *(name for statement in kept for name in stored_in(statement))}:
        return None
    calls = [node for value in values for node in ast.walk(value) if isinstance(node, ast.Call)]
    if not all(is_arithmetic(source.resolve(each.func)) for each in calls):
        return None
    code = compile(ast.Module(kept, []), "<rcf>", "exec")
    return RetryClause(kind, handler.name or "", "max_retries" in options, code, source)


def stored_in(statement: ast.stmt) -> set[str]:
    return {node.id for node in ast.walk(statement) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}


def local_names(source: Source, values: list[ast.expr]) -> set[str]:
    code = source.function.__code__
    used = {node.id for value in values for node in ast.walk(value) if isinstance(node, ast.Name)}
    return used & {*code.co_varnames, *code.co_cellvars}


def is_arithmetic(function: object) -> bool:
    """Only these may be called, since the user has not agreed to run any code of the body."""
    is_random = isinstance(function, rcf_body.Switched)
    return is_random or function in ARITHMETIC or getattr(function, "__module__", "") in ARITHMETIC_MODULES
