"""The kit's settings, its messages to rcf, and its hooks on imports. docs/kits.md describes the messages."""

from __future__ import annotations

import functools
import json
import os
import socket
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, NoReturn, TypedDict
from weakref import WeakSet


class JobSettings(TypedDict, total=False):
    sample: object
    options: dict[str, Any]


class Settings(TypedDict):
    kit: str
    root: str
    socket: str
    broker: str
    notes: str
    logs: str
    temp: str
    inject: str
    hostZone: str
    loadOnly: bool
    producer: bool
    isolated: bool
    allow: list[str]
    commands: list[str]
    jobs: dict[str, JobSettings]
    recover: list[str]
    slots: int


class Order(TypedDict):
    do: str
    run: str
    job: str
    secret: str
    number: int
    useSample: bool
    hold: bool


class Job(TypedDict, total=False):
    name: str
    untaken: str
    fault: str
    placeholder: bool
    group: str
    takesInput: bool
    maxAttempts: int
    endless: bool
    timeLimitMs: float | None
    redeliveryMs: float | None
    heldWhileRunning: bool
    heldWhileDelayed: bool
    firstDelayMs: float
    logsInput: str
    hidden: dict[str, str]
    advice: dict[str, str]


class Schedule(TypedDict, total=False):
    name: str
    job: str
    queue: str
    zone: str
    anyZone: bool
    ifUnlisted: str
    fault: str
    hidden: str
    placeholder: bool


SETTINGS_PATH = os.environ["RCF_KIT"]
with open(SETTINGS_PATH, encoding="utf-8") as settings_file:
    settings: Settings = json.load(settings_file)


def note(kind: str, **fields: object) -> None:
    """Records a fact in a file, which works even if the process is about to die."""
    with open(settings["notes"], "ab", buffering=0) as notes:
        notes.write(json.dumps({"kind": kind, **fields}, default=str).encode() + b"\n")


def refuse(why: str) -> NoReturn:
    note("refused", text=why)
    os._exit(70)


_links: WeakSet[socket.socket] = WeakSet()


def close_inherited_links() -> None:
    """rcf learns that a process has died when its connections close, so a child must not keep them open."""
    for link in list(_links):
        if link.fileno() >= 0:
            os.close(link.detach())


os.register_at_fork(after_in_child=close_inherited_links)


@contextmanager
def ask(kind: str, **fields: object) -> Iterator[Iterator[Order]]:
    """Sends a message and yields the replies. A connection for each message needs no lock and survives a fork."""
    with socket.socket(socket.AF_UNIX) as link:
        _links.add(link)
        link.settimeout(None)
        link.connect(settings["socket"])
        link.sendall(json.dumps({"kind": kind, "pid": os.getpid(), **fields}, default=str).encode() + b"\n")
        with link.makefile("rb") as lines:
            yield (json.loads(line) for line in lines)


def tell(kind: str, **fields: object) -> Order:
    with ask(kind, **fields) as replies:
        return next_reply(replies)


def next_reply(replies: Iterator[Order]) -> Order:
    return next(replies, None) or os._exit(70)  # rcf is gone


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"[:300]


def serve(handlers: dict[str, Callable[[Order], None]], **inventory: object) -> None:
    """Says that the worker is ready, then carries out rcf's orders in a thread."""

    def obey() -> None:
        with ask("ready", **inventory) as orders:
            for order in orders:
                try:
                    if order["do"] == "mark":
                        os.write(2, f"\n{order['secret']}\n".encode())
                    elif order["do"] in handlers:
                        handlers[order["do"]](order)
                except Exception as error:
                    tell("ended", run=order["run"], outcome="unsent", error=describe(error))

    threading.Thread(target=obey, name="rcf", daemon=True).start()


def around(owner: object, name: str) -> Callable[[Callable[..., Any]], None]:
    """Replaces a function or method with the decorated one, which gets the original as its first argument."""

    def replace(replacement: Callable[..., Any]) -> None:
        original = getattr(owner, name)

        @functools.wraps(original)
        def wrapper(*args: object, **kwargs: object) -> object:
            return replacement(original, *args, **kwargs)

        setattr(owner, name, wrapper)

    return replace


Hook = Callable[[ModuleType], None]
_hooks: dict[str, Hook] = {}


def when_imported(*names: str) -> Callable[[Hook], Hook]:
    """Calls the decorated function as soon as a module has loaded. If it fails, the process ends."""

    def register(hook: Hook) -> Hook:
        for name in names:
            _hooks[name] = hook
            if name in sys.modules:
                _run_hook(sys.modules[name])
        return hook

    return register


def _run_hook(module: ModuleType) -> None:
    try:
        _hooks[module.__name__](module)
    except Exception as error:
        refuse(f"the kit does not support this version of {module.__name__} ({describe(error)})")


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in _hooks:
            return None
        others = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (finder.find_spec(name, path, target) for finder in others if hasattr(finder, "find_spec"))
        spec = next((spec for spec in specs if spec), None)
        if spec and spec.loader:

            @around(spec.loader, "exec_module")
            def _(execute: Hook, module: ModuleType) -> None:
                execute(module)
                if module.__name__ == name:
                    _run_hook(module)

        return spec


sys.meta_path.insert(0, _Finder())


def is_app_file(path: str) -> bool:
    """Tells the app's own source from the standard library, installed packages and the kit."""
    outside = (os.path.dirname(os.__file__), os.path.dirname(settings["kit"]), "<")
    return not path.startswith(outside) and "site-packages" not in path and "dist-packages" not in path
