"""Replaces a job's body with a call to rcf, and leaves its decorators in place."""

from __future__ import annotations

import builtins
import functools
import inspect
import random
import re
import signal
import sys
import threading
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from types import FrameType, FunctionType
from typing import Any

from rcf_link import Order, around, ask, describe, is_app_file, next_reply, settings, tell

FAILURE = "rcf made this attempt fail"
A_YEAR = 365 * 24 * 3600
IDENTIFIER = re.compile(r"(^|_)(id|pk|uuid)s?$|Ids?$")


@dataclass
class Body:
    """A function whose code was replaced. `real` is a copy with the original code."""

    real: FunctionType
    wrappers: list[object]


@dataclass
class Delivery:
    """One delivery of a job to this process. A decorator that retries makes several attempts in one."""

    run: str
    worker_pid: int
    body: Body | None
    error_class: type[BaseException] = ConnectionError
    # It stands for an except clause of the body.
    on_throw: Callable[[BaseException], None] | None = None
    is_real: bool = False
    failed: bool = False
    retried: bool = False
    denials: int = 0
    slept: float = 0
    error: str = ""
    # What the body raised last, and what came out of the decorators around it.
    raised: BaseException | None = None
    escaped: BaseException | None = None
    # These are called when the delivery is over.
    afterwards: list[Callable[[], object]] = field(default_factory=list)

    @property
    def is_failing(self) -> bool:
        return self.failed or (self.is_real and (self.denials > 0 or sys.exc_info()[0] is not None))

    def report_retry(self, delay_seconds: float) -> bool:
        """Returns whether rcf wants the retry to happen."""
        self.retried = True
        if not self.error and (error := sys.exc_info()[1]):
            self.error = describe(error)
        reply = tell("retry", run=self.run, delayMs=delay_seconds * 1000, denials=self.denials, error=self.error)
        return reply["do"] != "drop"

    def report_end(self, outcome: str, **fields: object) -> None:
        # A decorator may look for details, such as a response, that rcf's error lacks.
        is_upset = self.denials or isinstance(self.escaped, (AttributeError, TypeError, LookupError))
        if is_upset and not self.is_real and self.raised and self.escaped not in (None, self.raised):
            outcome = "disturbed"  # in production the body's own error would have come out
        tell("ended", run=self.run, outcome=outcome, denials=self.denials, **{"error": self.error, **fields})


_deliveries: dict[int, Delivery] = {}
_bodies: list[Body] = []
_by_function: dict[FunctionType, Body] = {}


@contextmanager
def delivering(delivery: Delivery) -> Iterator[Delivery]:
    thread = threading.get_ident()
    _deliveries[thread] = delivery
    try:
        yield delivery
    finally:
        del _deliveries[thread]
        for work in delivery.afterwards:
            work()


def current(body: Body | None = None) -> Delivery | None:
    """Finds this thread's delivery, or the one of `body`, which a decorator may call from another thread."""
    own = _deliveries.get(threading.get_ident())
    return own or next((other for other in list(_deliveries.values()) if body and other.body is body), None)


def count_denial() -> None:
    for delivery in [own] if (own := current()) else list(_deliveries.values()):
        delivery.denials += 1


def inner_function(outer: Any) -> Any:
    """Returns what a decorator wraps, or None."""
    if inspect.ismethod(outer):
        return outer.__func__
    if isinstance(outer, functools.partial):
        return outer.func
    if hasattr(outer, "__wrapped__"):
        return outer.__wrapped__
    if not isinstance(outer, FunctionType):
        # A decorator that is a class keeps the function as an attribute.
        held = [value for value in getattr(outer, "__dict__", {}).values() if isinstance(value, FunctionType)]
        return held[0] if len(held) == 1 else inspect.getattr_static(outer, "__call__", None)
    # A decorator without functools.wraps passes *args on to the one function in its closure.
    held = [value for value in closure_of(outer).values() if isinstance(value, FunctionType) and value is not outer]
    passes_on = outer.__code__.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS)
    return held[0] if passes_on and len(held) == 1 and is_app_file(held[0].__code__.co_filename) else None


def closure_of(function: FunctionType) -> dict[str, object]:
    values = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):
        with suppress(ValueError):  # the variable is not set yet
            values[name] = cell.cell_contents
    return values


def replace(job: object) -> Body | None:
    """Replaces the innermost function of a job. It returns None if that is not written in Python."""
    layers = [job]
    while len(layers) < 50 and (inner := inner_function(layers[-1])) is not None:
        layers.append(inner)
    function = layers.pop()
    if not isinstance(function, FunctionType):
        return None
    if function not in _by_function:
        code = function.__code__
        real = FunctionType(code, function.__globals__, function.__name__, function.__defaults__, function.__closure__)
        real.__kwdefaults__, real.__annotations__ = function.__kwdefaults__, function.__annotations__
        function.__dict__["__signature__"] = inspect.signature(function)
        _by_function[function] = Body(real, layers)
        _bodies.append(_by_function[function])
        function.__code__ = stand_in_for(real, len(_bodies) - 1).__code__.replace(co_name=code.co_name)
    return _by_function[function]


def stand_in_for(real: FunctionType, index: int) -> FunctionType:
    # New code must have as many free variables as the function has cells.
    cells = "".join(f"cell{n}, " for n in range(len(real.__code__.co_freevars)))
    is_async = inspect.iscoroutinefunction(real)
    call = f"await __rcf_async_attempt__({index}" if is_async else f"__rcf_attempt__({index}"
    source = f"""
def outer({cells}):
    {"async " if is_async else ""}def body(*args, **kwargs):
        ({cells})
        return {call}, args, kwargs)
    return body
"""
    scope: dict[str, Callable[..., FunctionType]] = {}
    exec(compile(source, "<rcf>", "exec"), scope)
    return scope["outer"](*real.__code__.co_freevars)


@contextmanager
def attempting(body: Body) -> Iterator[bool]:
    """Does what rcf says, and yields whether the real body is to run."""
    delivery = current(body)
    if delivery is None or delivery.body is not body:
        # A hook or another job called this one as a plain function.
        yield delivery is not None and delivery.is_real
        return
    if delivery.failed:
        delivery.report_retry(delivery.slept)
        delivery.retried, delivery.failed, delivery.slept = False, False, 0
    action = ask_what_to_do(delivery)
    delivery.is_real = action == "real"
    try:
        if action == "throw":
            raise make_error(delivery.error_class)
        yield delivery.is_real
    except BaseException as error:
        delivery.failed, delivery.raised, delivery.error = True, error, describe(error)
        if action == "throw" and delivery.on_throw:
            delivery.on_throw(error)
        raise


def ask_what_to_do(delivery: Delivery) -> str:
    alarm = signal.getitimer(signal.ITIMER_REAL)[0]
    if alarm > A_YEAR:
        alarm = 0  # signal.alarm(-1) means none
    with ask("attempt", run=delivery.run, worker=delivery.worker_pid, limitMs=round(alarm) * 1000 or None) as replies:
        action = next_reply(replies)["do"]
        if action not in ("hang", "hold"):
            return action
        if alarm:
            signal.setitimer(signal.ITIMER_REAL, 0.01 if action == "hang" else 0)
        return next_reply(replies)["do"]


def attempt(index: int, args: tuple[object, ...], kwargs: dict[str, object]) -> object:
    with attempting(_bodies[index]) as is_real:
        return _bodies[index].real(*args, **kwargs) if is_real else None


async def async_attempt(index: int, args: tuple[object, ...], kwargs: dict[str, object]) -> object:
    with attempting(_bodies[index]) as is_real:
        real: Callable[..., Awaitable[object]] = _bodies[index].real
        return await real(*args, **kwargs) if is_real else None


def make_error(kind: type[BaseException]) -> BaseException:
    try:
        error = kind(FAILURE)
        str(error)
        return error
    except Exception:
        # Its constructor wants other arguments.
        plain = {name: getattr(Exception, name) for name in ("__init__", "__str__", "__repr__", "__reduce__")}
        plain["__getattr__"] = Exception.__getattribute__
        subclass: type[BaseException] = type(kind.__name__, (kind,), {**plain, "__module__": kind.__module__})
        return subclass(FAILURE)


def arguments_for(function: Callable[..., object], order: Order) -> tuple[list[object], dict[str, object]]:
    """Returns the user's sample, or the order's secret for each parameter."""
    if order["useSample"]:
        sample = settings["jobs"][order["job"]]["sample"]
        return ([], sample) if isinstance(sample, dict) else (sample if isinstance(sample, list) else [sample], {})
    args: list[object] = []
    kwargs: dict[str, object] = {}
    parameters = inspect.signature(function).parameters
    # A hook may log an id. It is traced only where nothing else would show that the whole input is printed.
    has_more = not all(map(IDENTIFIER.search, parameters))
    untraced: Order = {**order, "secret": order["secret"][::-1], "number": order["number"] % 1_000_000}
    for name, parameter in parameters.items():
        kind = parameter.annotation if parameter.annotation is not parameter.empty else type(parameter.default)
        value = secret_for(kind, untraced if has_more and IDENTIFIER.search(name) else order)
        if parameter.kind in (parameter.KEYWORD_ONLY, parameter.VAR_KEYWORD):
            kwargs[name] = value
        else:
            args.append(value)
    return args, kwargs


def secret_for(kind: object, order: Order) -> object:
    if isinstance(kind, type) and hasattr(kind, "model_fields"):  # a pydantic model
        required = {name: each for name, each in kind.model_fields.items() if each.is_required()}
        if required:
            return {each.alias or name: secret_for(each.annotation, order) for name, each in required.items()}
    name = (kind.__name__ if type(kind) is type else str(kind)).lower().replace("typing.", "")
    if name.startswith(("int", "float")):
        return order["number"]
    if name.startswith(("dict", "mapping")):
        return {"value": order["secret"]}
    return [order["secret"]] if name.startswith(("list", "sequence")) else order["secret"]


def is_failing() -> bool:
    delivery = current()
    return delivery is not None and delivery.is_failing


def install() -> None:
    vars(builtins).update(__rcf_attempt__=attempt, __rcf_async_attempt__=async_attempt)

    # Jitter is fixed at its largest value while a retry is planned, or a growing series of delays may not grow.
    largest: dict[str, Callable[..., float]] = {
        "random": lambda: 0.999999,
        "uniform": lambda a, b: b,
        "randint": lambda a, b: b,
        "randrange": lambda *bounds: range(*bounds)[-1],
    }
    for name, pinned in largest.items():
        setattr(random, name, Switched(getattr(random, name), pinned))
    vars(time)["sleep"] = Switched(time.sleep, skip_sleep)

    @around(signal, "signal")
    def _(set_handler: Callable[..., object], number: int, handler: object) -> object:
        if number != signal.SIGTERM or not callable(handler):
            return set_handler(number, handler)

        def announce(number: int, frame: FrameType | None) -> None:
            with suppress(OSError):
                tell("signalled")
            handler(number, frame)

        return set_handler(number, announce)


class Switched:
    """Calls one function while a job is failing, and another otherwise. Like a built-in, it never binds as a method."""

    def __init__(self, usual: Callable[..., object], failing: Callable[..., object]) -> None:
        self.usual, self.failing, self.__name__ = usual, failing, usual.__name__

    def __call__(self, *args: object, **kwargs: object) -> object:
        return self.failing(*args) if is_failing() and not kwargs else self.usual(*args, **kwargs)


def skip_sleep(seconds: float) -> None:
    if delivery := current():
        delivery.slept += seconds
