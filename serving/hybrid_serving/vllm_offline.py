"""vLLM inside this process, for batch jobs."""

import gc
import os
import threading
from collections.abc import Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from hybrid_serving import vllm_options
from hybrid_serving.engine import CLOSED, Completion, EngineError, Request, failed
from hybrid_serving.screening import screened
from hybrid_serving.settings import EngineSettings


class VllmOffline:
    def __init__(self, settings: EngineSettings, adapters: Mapping[str, Path]) -> None:
        arguments = vllm_options.engine_arguments(settings, adapters)
        # vLLM reads these as it is imported. Kept in this process, its engine cannot outlive us.
        os.environ.update(vllm_options.ENVIRONMENT, VLLM_ENABLE_V1_MULTIPROCESSING="0")
        os.environ.setdefault("VLLM_LOGGING_LEVEL", "WARNING")
        os.environ.setdefault("VLLM_LOGGING_STREAM", "ext://sys.stderr")
        import_module("hybrid_serving.vllm_main")
        from vllm import LLM
        from vllm.lora.request import LoRARequest

        self.context: int = arguments["max_model_len"]
        self._adapters = {
            name: LoRARequest(name, number, str(folder))
            for number, (name, folder) in enumerate(adapters.items(), start=1)
        }
        self._lock = threading.Lock()
        self._fault: str | None = None
        try:
            self._llm: Any = LLM(**arguments)
            for adapter in self._adapters.values():
                self._llm.llm_engine.add_lora(adapter)
        except Exception as error:
            raise EngineError(f"vLLM did not start: {error}\n{vllm_options.START_ADVICE}") from error

    def generate(self, requests: Sequence[Request]) -> list[Completion]:
        return screened(requests, self.context, self._adapters, self._run)

    def log_probs(self, tokens: tuple[int, ...], adapter: str | None) -> list[float]:
        with self._lock:
            self._enqueue(Request(tokens, max_tokens=1, adapter=adapter), prompt_logprobs=0)
            [output] = self._llm.wait_for_completion(use_tqdm=False)
        return [
            scores[token].logprob
            for token, scores in zip(tokens, output.prompt_logprobs, strict=True)
            if scores
        ]

    def healthy(self) -> bool:
        return self._fault is None

    def close(self) -> None:
        with self._lock:
            self._fault = CLOSED
            if self._llm is not None:
                self._llm.llm_engine.engine_core.shutdown()
                self._llm = None
                gc.collect()  # the weights are held in reference cycles

    def _run(self, requests: list[Request]) -> list[Completion]:
        with self._lock:
            if self._fault:
                return [failed(self._fault)] * len(requests)
            # Stays set if the batch is interrupted, when vLLM's queue holds requests that nobody awaits.
            self._fault = "an earlier batch was interrupted"
            refusals = [self._submit(request) for request in requests]
            try:
                outputs = iter(self._llm.wait_for_completion(use_tqdm=False))
            except Exception as error:
                self._fault = f"vLLM has failed: {error}"
                return [failed(self._fault)] * len(requests)
            self._fault = None
            return [refusal or _completion(next(outputs)) for refusal in refusals]

    def _submit(self, request: Request) -> Completion | None:
        """Queues requests one by one, since vLLM drops a whole list if it refuses one of them."""
        from vllm.exceptions import VLLMValidationError

        try:
            self._enqueue(request)
        except (VLLMValidationError, ValueError) as error:
            return failed(f"vLLM refused the request: {error}")
        return None

    def _enqueue(self, request: Request, **extra: int) -> None:
        from vllm.sampling_params import SamplingParams, StructuredOutputsParams

        options = vllm_options.sampling(request)
        if request.schema:
            options["structured_outputs"] = StructuredOutputsParams(**options["structured_outputs"])
        self._llm.enqueue(
            {"prompt_token_ids": list(request.prompt)},
            SamplingParams(**options, **extra),
            lora_request=self._adapters[request.adapter] if request.adapter else None,
            use_tqdm=False,
        )


def _completion(output: Any) -> Completion:
    [reply] = output.outputs
    prompt, generated = len(output.prompt_token_ids), len(reply.token_ids)
    return vllm_options.completion(
        reply.text, reply.finish_reason, prompt, output.num_cached_tokens, generated
    )
