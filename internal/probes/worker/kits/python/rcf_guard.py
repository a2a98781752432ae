"""Keeps the app inside the test: Redis is the scratch broker, other connections are denied, and logs go to rcf."""

from __future__ import annotations

import errno
import importlib.machinery
import ipaddress
import os
import re
import shutil
import socket
import sys
from collections.abc import Callable, Mapping, MutableMapping, Sequence
from types import ModuleType
from typing import Any

import rcf_body
from rcf_link import SETTINGS_PATH, around, is_app_file, note, refuse, settings, when_imported

# These connect from C, where the audit hook sees nothing.
UNGUARDED = ("pycurl", "grpc", "confluent_kafka", "pylibmc", "uvloop", "zmq", "pyodbc", "cx_Oracle", "glide")
DROPPING_FLAG = re.compile(r"-[bBdiOPqsuvx]*[IES]")


def install() -> None:
    sys.addaudithook(audit)
    when_imported("redis.connection")(redirect_redis)
    when_imported("redis.asyncio.connection")(redirect_async_redis)
    when_imported("logging")(redirect_log_files)
    when_imported("psycopg2")(guard_psycopg2)
    when_imported("psycopg")(guard_psycopg)
    when_imported("MySQLdb.connections")(guard_mysqlclient)
    if not settings["isolated"]:
        when_imported(*UNGUARDED)(refuse_unguarded)

    @around(os, "execve")
    def _(execve: Callable[..., None], path: str, argv: Sequence[str], env: Mapping[str, str]) -> None:
        execve(path, argv, put_kit_back(dict(env)))

    @around(importlib.machinery.SourceFileLoader, "set_data")
    def _(write: Callable[..., None], loader: object, path: str, *args: object, **kwargs: object) -> None:
        if not is_app_file(path):
            write(loader, path, *args, **kwargs)


def deny(address: str) -> None:
    note("denied", text=address)
    rcf_body.count_denial()
    raise ConnectionRefusedError(errno.ECONNREFUSED, f"rcf denied a connection to {address}")


def is_local(host: str) -> bool:
    return host in ("", "localhost", "::1", "::", "0.0.0.0", socket.gethostname()) or host.startswith("127.")


def check_address(host: str, port: object) -> None:
    address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    if address not in settings["allow"] and not (settings["isolated"] and port in own_ports and is_local(host)):
        deny(address)


def check_path(path: str) -> None:
    ours = (os.path.dirname(settings["socket"]) + os.sep, settings["temp"] + os.sep)
    if not path.startswith(ours) and path not in settings["allow"]:
        deny(path)


def check_lookup(host: object, port: object = None) -> None:
    name = os.fsdecode(host) if isinstance(host, (str, bytes)) else ""
    if is_local(name) or any(allowed.startswith(name + ":") for allowed in settings["allow"]):
        return
    try:
        ipaddress.ip_address(name)
    except ValueError:
        deny(f"{name}:{port}" if port else name)


own_ports: set[object] = set()


def audit(event: str, args: tuple[Any, ...]) -> None:
    if event in ("socket.connect", "socket.sendto", "socket.sendmsg"):
        if isinstance(args[1], tuple):
            check_address(str(args[1][0]), args[1][1])
        elif args[1] is not None:
            check_path(os.fsdecode(args[1]))
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        check_lookup(*args[:2])
    elif event == "socket.bind" and isinstance(args[1], tuple):
        own_ports.add(args[1][1])
    elif event == "subprocess.Popen":
        check_child(args[0], args[1], args[3])
    elif event in ("os.exec", "os.posix_spawn"):
        check_child(*args)
    elif event == "os.system":
        check_child("/bin/sh", [], None)


def put_kit_back(env: MutableMapping[str, str]) -> MutableMapping[str, str]:
    theirs = [
        folder for folder in env.get("PYTHONPATH", "").split(os.pathsep) if folder not in ("", settings["inject"])
    ]
    env["PYTHONPATH"] = os.pathsep.join([settings["inject"], *theirs])
    env["RCF_KIT"] = SETTINGS_PATH
    return env


def check_child(program: str, argv: Sequence[str], env: MutableMapping[str, str] | None) -> None:
    """Without a network namespace, only a child that loads the kit may start."""
    put_kit_back(os.environ if env is None else env)
    path = shutil.which(os.fsdecode(program))
    if path and not settings["isolated"] and not loads_kit(path, [os.fsdecode(word) for word in argv[1:]]):
        note("denied", text=f"the program {path}")
        raise PermissionError(errno.EACCES, f"rcf does not let the worker run {path} without a network namespace")


def loads_kit(path: str, arguments: list[str]) -> bool:
    with open(path, "rb") as program:
        first_line = program.readline(300)
    if first_line.startswith(b"#!"):
        path, *arguments = os.fsdecode(first_line[2:]).replace("/usr/bin/env ", "").split()
    for word in arguments:
        if DROPPING_FLAG.match(word):
            return False
        if word in ("-m", "-c") or word.endswith(".py"):
            break
    return re.fullmatch(r"python[\d.]*", os.path.basename(path)) is not None


def forget_server(connection: Any) -> None:
    connection.username = connection.password = connection.credential_provider = None
    connection.db = 0


def redirect_redis(module: ModuleType) -> None:
    def connect(connection: Any) -> socket.socket:
        forget_server(connection)
        link = socket.socket(socket.AF_UNIX)
        link.connect(settings["broker"])
        link.settimeout(connection.socket_timeout)
        return link

    for kind in (module.Connection, module.SSLConnection, module.UnixDomainSocketConnection):
        kind._connect = connect


def redirect_async_redis(module: ModuleType) -> None:
    async def connect(connection: Any) -> None:
        forget_server(connection)
        connection._reader, connection._writer = await module.asyncio.open_unix_connection(settings["broker"])

    for kind in (module.Connection, module.UnixDomainSocketConnection):
        kind._connect = connect


def redirect_log_files(logging: ModuleType) -> None:
    @around(logging.FileHandler, "__init__")
    def _(init: Callable[..., None], handler: object, filename: str, *args: object, **kwargs: object) -> None:
        path = os.fspath(filename)
        if not path.startswith("/dev/"):
            path = os.path.join(settings["logs"], os.path.basename(path))
        init(handler, path, *args, **kwargs)


def refuse_unguarded(module: ModuleType) -> None:
    refuse(f"the app imports {module.__name__}, whose connections only a network namespace can block")


def check_postgres(parameters: Mapping[str, object]) -> None:
    def value(*names: str) -> str:
        given = [parameters.get(name) for name in names] + [os.environ.get("PG" + name.upper()) for name in names]
        return str(next(filter(None, given), ""))

    if value("service"):
        deny("the PostgreSQL service " + value("service"))
    for host in value("hostaddr", "host").split(","):
        for port in (value("port") or "5432").split(","):
            if host and not host.startswith("/"):
                check_address(host, port)
            elif host or not any(path.endswith(f"/.s.PGSQL.{port}") for path in settings["allow"]):
                # With no host, the folder is the one that libpq was built with.
                check_path(f"{host or '/var/run/postgresql'}/.s.PGSQL.{port}")


def guard_psycopg2(module: ModuleType) -> None:
    @around(module, "_connect")
    def _(connect: Callable[..., object], dsn: str, *args: object, **kwargs: object) -> object:
        check_postgres(module.extensions.parse_dsn(dsn))
        return connect(dsn, *args, **kwargs)


def guard_psycopg(module: ModuleType) -> None:
    connect = module.BaseConnection._connect_gen.__func__

    def checked(kind: type, /, conninfo: str = "", **kwargs: object) -> object:
        check_postgres(module.conninfo.conninfo_to_dict(conninfo))
        return connect(kind, conninfo, **kwargs)

    module.BaseConnection._connect_gen = classmethod(checked)


def guard_mysqlclient(module: ModuleType) -> None:
    @around(module.Connection, "__init__")
    def _(init: Callable[..., None], connection: object, *args: object, **kwargs: object) -> None:
        if kwargs.get("unix_socket"):
            check_path(str(kwargs["unix_socket"]))
        else:
            check_address(str(args[0] if args else kwargs.get("host", "localhost")), kwargs.get("port", 3306))
        init(connection, *args, **kwargs)
