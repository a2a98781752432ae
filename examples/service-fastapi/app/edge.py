"""What every request goes through: its id, the limit on its body, error responses and its log line."""

import re
import uuid
from collections.abc import Awaitable, Callable, Mapping
from http import HTTPStatus

import structlog
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

MAX_BODY_BYTES = 65536

log = structlog.stdlib.get_logger()


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    body = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status, "detail": detail}
    return JSONResponse(body, status, headers, media_type="application/problem+json")


def install(app: FastAPI) -> None:
    @app.exception_handler(HTTPException)
    async def refused(_request: Request, error: HTTPException) -> Response:
        return problem(error.status_code, error.detail, error.headers)

    @app.exception_handler(RequestValidationError)
    async def invalid(_request: Request, error: RequestValidationError) -> Response:
        return problem(422, "; ".join(fault["msg"] for fault in error.errors()))

    @app.middleware("http")
    async def handle(request: Request, call_next: Callable[[Request], Awaitable[Response]]) -> Response:
        given = request.headers.get("x-request-id", "")
        request_id = given if re.fullmatch(r"[\w-]{1,64}", given) else str(uuid.uuid4())
        with structlog.contextvars.bound_contextvars(request_id=request_id):
            if "transfer-encoding" in request.headers:
                response = problem(411, "send a Content-Length")
            elif int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
                response = problem(413, f"a body may have {MAX_BODY_BYTES} bytes")
            else:
                # A handler for Exception would run outside this middleware, and its response would have no id.
                try:
                    response = await call_next(request)
                except Exception:
                    log.exception("request failed")
                    response = problem(500, "an unexpected error occurred")
            response.headers["X-Request-Id"] = request_id
            log.info("request", method=request.method, path=request.url.path, status=response.status_code)
        return response
