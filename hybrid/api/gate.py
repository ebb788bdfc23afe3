"""What a request to /v1 passes before its body is parsed: the key and the size. It is counted here too."""

import secrets
import time

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hybrid.api.limits import MAX_BODY_BYTES
from hybrid.api.metrics import Metrics


class Gate:
    def __init__(self, app: ASGIApp, key: str | None, metrics: Metrics) -> None:
        self._app, self._key, self._metrics = app, key, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not scope["path"].startswith("/v1/"):
            await self._app(scope, receive, send)
            return
        arrived, received = time.perf_counter(), 0

        async def limited() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MAX_BODY_BYTES:
                raise HTTPException(413, f"body: it is over {MAX_BODY_BYTES:,} bytes. Send fewer texts.")
            return message

        async def counted(message: Message) -> None:
            if message["type"] == "http.response.start" and scope["method"] == "POST":
                self._metrics.requests.labels(message["status"]).inc()
                if message["status"] == 200:
                    self._metrics.seconds.observe(time.perf_counter() - arrived)
            await send(message)

        await (self._app if self._admits(scope) else _no_key())(scope, limited, counted)

    def _admits(self, scope: Scope) -> bool:
        if not self._key:
            return True
        scheme, _, token = Headers(scope=scope).get("authorization", "").partition(" ")
        return scheme.lower() == "bearer" and secrets.compare_digest(
            token.strip().encode("latin-1"), self._key.encode()
        )


def _no_key() -> JSONResponse:
    detail = "This server needs its API key, in the header `Authorization: Bearer KEY`."
    return JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})
