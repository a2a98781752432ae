import asyncio
import os
import secrets
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated

import structlog
from fastapi import APIRouter, Depends, FastAPI, HTTPException, Response
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from redis.asyncio import Redis, RedisError

from app import edge, logs, orders

logs.configure()
log = structlog.stdlib.get_logger()

API_TOKEN = os.environ.get("API_TOKEN", "")
if not API_TOKEN:
    log.critical("API_TOKEN is not set")
    sys.exit(1)

cache = Redis.from_url(os.environ["REDIS_URL"]) if "REDIS_URL" in os.environ else None


@asynccontextmanager
async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
    yield
    if cache:
        await cache.aclose()


async def authenticate(given: Annotated[HTTPAuthorizationCredentials, Depends(HTTPBearer())]) -> None:
    if not secrets.compare_digest(given.credentials.encode(), API_TOKEN.encode()):
        raise HTTPException(401, "the token is wrong", {"WWW-Authenticate": "Bearer"})


app = FastAPI(title="Orders", version="1.0.0", lifespan=lifespan)
v1 = APIRouter(prefix="/v1", dependencies=[Depends(authenticate)])


@app.get("/live")
async def live() -> dict[str, str]:
    return {"status": "ok"}


@app.get("/ready")
async def ready(response: Response) -> dict[str, str]:
    try:
        if cache:
            await asyncio.wait_for(cache.info("server"), timeout=0.8)
    except (RedisError, TimeoutError) as error:
        log.warning("Redis does not answer", cause=repr(error))
        response.status_code = 503
        return {"status": "unavailable"}
    return {"status": "ok"}


@v1.get("/ping")
async def ping() -> dict[str, bool]:
    return {"pong": True}


@v1.get("/report")
async def report() -> dict[str, int]:
    await asyncio.sleep(1)
    return {"total": 42}


@v1.get("/boom")
async def boom() -> None:
    raise RuntimeError("SELECT total FROM reports failed")


v1.include_router(orders.router)
app.include_router(v1)
edge.install(app)
