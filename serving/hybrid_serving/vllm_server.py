"""A vLLM server, over HTTP."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import httpx

from hybrid_serving import vllm_options
from hybrid_serving.connection import Connection
from hybrid_serving.engine import Completion, EngineError, Request, failed
from hybrid_serving.models import MAX_RANK
from hybrid_serving.screening import screened
from hybrid_serving.settings import EngineSettings

# What reading a reply raises when it is not of the shape that vLLM sends.
MALFORMED = (ValueError, LookupError, TypeError, AttributeError)


class VllmServer:
    def __init__(
        self, settings: EngineSettings, adapters: Mapping[str, Path], key: str | None = None
    ) -> None:
        assert settings.url
        self._url = settings.url.removesuffix("/v1")
        self._model = settings.served_as or settings.model
        self._adapters = adapters
        self._connection = Connection(self._url, key, settings.concurrency, settings.timeout, self._model)
        with ExitStack() as on_failure:
            on_failure.callback(self.close)
            self.context = min(settings.context, self._served_context() or settings.context)
            on_failure.pop_all()

    def generate(self, requests: Sequence[Request]) -> list[Completion]:
        return screened(requests, self.context, self._adapters, self._run)

    def log_probs(self, tokens: tuple[int, ...], adapter: str | None) -> list[float]:
        body = self._body(Request(tokens, max_tokens=1, adapter=adapter)) | {"prompt_logprobs": 0}
        [response] = self._connection.complete([body])
        try:
            scores = _content(response)["choices"][0]["prompt_logprobs"]
            return [scores[place][str(tokens[place])]["logprob"] for place in range(1, len(tokens))]
        except (EngineError, *MALFORMED) as error:
            raise EngineError(
                f"{self._url} gave no prompt_logprobs, which are needed to check an adapter: {error}"
            ) from error

    def healthy(self) -> bool:
        return self._connection.healthy()

    def close(self) -> None:
        self._connection.close()

    def _served_context(self) -> int | None:
        try:
            cards = _content(self._connection.get("/v1/models"))["data"]
            served: dict[str, int | None] = {card["id"]: card.get("max_model_len") for card in cards}
        except EngineError as error:
            raise EngineError(f"{self._url}: {error}. {self._how_to_start()}") from error
        except MALFORMED as error:
            raise EngineError(f"{self._url} is not a vLLM server. {self._how_to_start()}") from error
        if missing := [name for name in (self._model, *self._adapters) if name not in served]:
            raise EngineError(
                f"{self._url} serves {', '.join(served)} but not {', '.join(missing)}. {self._how_to_start()}"
            )
        return served[self._model]

    def _how_to_start(self) -> str:
        command = f"""vllm serve {self._model} --structured-outputs-config '{{"backend":"outlines"}}'"""
        if self._adapters:
            modules = " ".join(f"{name}={folder}" for name, folder in self._adapters.items())
            command += f" --enable-lora --max-lora-rank {MAX_RANK} --lora-modules {modules}"
        return f"Check the url, or start the server with: {command}"

    def _run(self, requests: list[Request]) -> list[Completion]:
        return [_completion(response) for response in self._connection.complete([*map(self._body, requests)])]

    def _body(self, request: Request) -> dict[str, Any]:
        return {"model": request.adapter or self._model, "prompt": request.prompt} | vllm_options.sampling(
            request
        )


def _content(response: httpx.Response | str) -> Any:
    if isinstance(response, str):
        raise EngineError(response)
    if response.status_code in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN):
        raise EngineError("the server refused the API key; set VLLM_API_KEY to the one that it expects")
    if not response.is_success:
        raise EngineError(f"the server answered {response.status_code}: {response.text[:300]}")
    return response.json()


def _completion(response: httpx.Response | str) -> Completion:
    try:
        content = _content(response)
        choice, usage = content["choices"][0], content["usage"]
        cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens")
        if not isinstance(choice["text"], str):
            return failed("the server's reply holds no text")
        return vllm_options.completion(
            choice["text"],
            choice["finish_reason"],
            usage["prompt_tokens"],
            cached,
            usage["completion_tokens"],
        )
    except EngineError as error:
        return failed(str(error))
    except MALFORMED:
        return failed("the server's reply is cut or malformed")
