"""Sends structlog's events, and those of uvicorn and every library, to stdout as JSON."""

import logging
import os
import sys

import structlog
from structlog.typing import EventDict, Processor, WrappedLogger


def add_identity(_logger: WrappedLogger, _method: str, event: EventDict) -> EventDict:
    event.update(service="orders", version="1.0.0", env=os.environ.get("APP_ENV", "development"))
    return event


def configure() -> None:
    shared: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.stdlib.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.format_exc_info,
        add_identity,
    ]
    structlog.configure(
        processors=[*shared, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
    )
    handler = logging.StreamHandler(sys.stdout)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(processor=structlog.processors.JSONRenderer(), foreign_pre_chain=shared)
    )
    logging.basicConfig(handlers=[handler], level=logging.INFO)
    logging.captureWarnings(True)

    server = logging.getLogger("uvicorn")
    server.handlers.clear()
    server.propagate = True
    # uvicorn's access log has each request's query, which can hold a token.
    logging.getLogger("uvicorn.access").disabled = True
