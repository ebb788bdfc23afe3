"""Concurrent HTTP requests to one server, which all fail together once it is dead or hung."""

import asyncio
import threading
import time
from collections.abc import Coroutine, Sequence
from concurrent.futures import CancelledError
from typing import Any, TypeVar

import httpx

from hybrid_serving.engine import CLOSED

T = TypeVar("T")
COMPLETIONS = "/v1/completions"
PROBE_SECONDS = 10


class Connection:
    """Safe to call from any thread. It runs its own event loop, where a request can be cancelled."""

    def __init__(self, url: str, key: str | None, concurrency: int, timeout: float, model: str) -> None:
        self._client = httpx.AsyncClient(
            base_url=url,
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=httpx.Timeout(timeout, connect=min(timeout, PROBE_SECONDS)),
            # A connection that is kept can be closed by the server just as it is used again.
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=0),
            trust_env=False,  # text must not go to a proxy named in the environment
        )
        self._probe = {"model": model, "prompt": [0], "max_tokens": 1}
        self._probe_seconds = min(timeout, PROBE_SECONDS)
        self._slots = asyncio.Semaphore(concurrency)
        self._tasks: set[asyncio.Task[httpx.Response | str]] = set()
        self._last_reply = 0.0
        self._fault: str | None = None
        self._closed = False
        self._closing = threading.Lock()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="vllm-client", daemon=True)
        self._thread.start()

    def get(self, path: str) -> httpx.Response | str:
        """The response, or why there is none."""
        return self._call(self._send("GET", path, timeout=self._probe_seconds), CLOSED)

    def complete(self, bodies: Sequence[dict[str, Any]]) -> list[httpx.Response | str]:
        closed: list[httpx.Response | str] = [CLOSED] * len(bodies)
        return self._call(self._complete_all(bodies), closed)

    def healthy(self) -> bool:
        if self._fault:
            return self._call(self._recovered(), False)
        return _succeeded(self.get("/health"))

    def close(self) -> None:
        with self._closing:
            if self._closed:
                return
            self._closed = True
        asyncio.run_coroutine_threadsafe(self._shut_down(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _call(self, work: Coroutine[Any, Any, T], if_closed: T) -> T:
        with self._closing:
            if self._closed:
                work.close()
                return if_closed
            future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return future.result()
        except CancelledError:
            return if_closed
        finally:
            future.cancel()  # on Ctrl-C, so that the server drops the work

    async def _complete_all(self, bodies: Sequence[dict[str, Any]]) -> list[httpx.Response | str]:
        if not await self._recovered():
            return [str(self._fault)] * len(bodies)
        tasks = [asyncio.create_task(self._complete(body)) for body in bodies]
        self._tasks.update(tasks)
        try:
            await asyncio.gather(*tasks, return_exceptions=True)
        finally:
            self._tasks.difference_update(tasks)
        return [self._fault or "the server failed" if task.cancelled() else task.result() for task in tasks]

    async def _complete(self, body: dict[str, Any]) -> httpx.Response | str:
        async with self._slots:
            sent = time.monotonic()
            response = await self._send("POST", COMPLETIONS, json=body)
            if _succeeded(response):
                self._last_reply = time.monotonic()
            # While others are being answered, the failure is this request's alone.
            elif isinstance(response, str) and self._last_reply < sent and not await self._generates():
                self._fault = response
                for task in self._tasks - {asyncio.current_task()}:
                    task.cancel()
            return response

    async def _recovered(self) -> bool:
        if self._fault and await self._generates():
            self._fault = None
        return self._fault is None

    async def _generates(self) -> bool:
        """Asks for one token, since /health stays green while vLLM's engine hangs."""
        return _succeeded(
            await self._send("POST", COMPLETIONS, json=self._probe, timeout=self._probe_seconds)
        )

    async def _send(self, method: str, path: str, **options: Any) -> httpx.Response | str:
        try:
            return await self._client.request(method, path, **options)
        except httpx.TimeoutException:
            return "the vLLM server did not answer in time"
        except httpx.RequestError as error:
            return f"the vLLM server cannot be reached ({str(error) or type(error).__name__})"

    async def _shut_down(self) -> None:
        everything = asyncio.all_tasks() - {asyncio.current_task()}
        for task in everything:
            task.cancel()
        await asyncio.gather(*everything, return_exceptions=True)
        await self._client.aclose()


def _succeeded(response: httpx.Response | str) -> bool:
    return not isinstance(response, str) and response.is_success
