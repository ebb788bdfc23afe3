"""POST /v1/predict: from a checked query to its records, or to the status that says why there are none."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse

from hybrid.api.backlog import Answer, Full, Unavailable
from hybrid.api.limits import MAX_TEXTS, request_size
from hybrid.api.schemas import Query
from hybrid.api.service import Service
from hybrid.errors import InputError
from hybrid.formats.json_files import json_line
from hybrid.records import Record

CLIENT_GONE = 499  # as nginx has it; only the metrics ever see it


class Json(JSONResponse):
    def render(self, content: Any) -> bytes:
        return json_line(content)  # unlike Starlette's, it can send back half a surrogate pair


def unavailable(reason: str) -> HTTPException:
    return HTTPException(503, reason, {"Retry-After": "10"})


async def answer(service: Service, query: Query, request: Request) -> Json:
    try:
        records = await _unless_gone(_submit(service, query), request)
    except Full:
        raise HTTPException(429, "The queue is full. Try again shortly.", {"Retry-After": "1"}) from None
    except Unavailable as reason:
        raise unavailable(str(reason)) from None
    for record in records:
        service.metrics.rows.labels(record.status).inc()
    unread = {record.status for record in records} == {"failed"}
    if unread and (fault := await run_in_threadpool(service.why_not_ready)):
        raise unavailable(fault)
    return Json({"results": [record.to_json() for record in records]})


@contextmanager
def _field(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise HTTPException(422, f"{name}: {error}") from None


def _submit(service: Service, query: Query) -> Answer:
    if len(query.texts) > MAX_TEXTS:
        raise HTTPException(413, f"texts: there are {len(query.texts):,}; the limit is {MAX_TEXTS:,}.")
    rows, limit = query.rows(), service.limits.request
    if (characters := request_size(rows)) > limit:
        raise HTTPException(413, f"texts: they count as {characters:,} characters; the limit is {limit:,}.")
    with _field("lang"):
        service.system.router.check(query.lang, None)
    with _field("domain"):
        service.system.router.check(None, query.domain)
    with _field("task"):
        task = service.system.checked_task(query.task)
    return service.backlog.submit(rows, task)


async def _unless_gone(promised: Answer, request: Request) -> list[Record]:
    records = asyncio.wrap_future(promised)
    gone = asyncio.ensure_future(request.receive())  # after the body, the only message is a disconnection
    try:
        await asyncio.wait((records, gone), return_when=asyncio.FIRST_COMPLETED)
        if not records.done():
            raise HTTPException(CLIENT_GONE, "The client has gone.")
        return records.result()
    finally:
        gone.cancel()
        records.cancel()
