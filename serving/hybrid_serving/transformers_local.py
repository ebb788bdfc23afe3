"""Generation with transformers and outlines, for machines without vLLM."""

import threading
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import lru_cache
from pathlib import Path

import torch
from outlines_core import Index, Vocabulary
from transformers import AutoTokenizer

from hybrid_serving.decoding import decode
from hybrid_serving.engine import CLOSED, Completion, EngineError, Request, failed
from hybrid_serving.models import locate, usable_context
from hybrid_serving.sampling import Reply
from hybrid_serving.schemas import pattern
from hybrid_serving.screening import screened
from hybrid_serving.settings import EngineSettings
from hybrid_serving.vocabulary import token_bytes
from hybrid_serving.weights import load_model

CPU_CACHE_BYTES = 2**30


class TransformersEngine:
    def __init__(self, settings: EngineSettings, adapters: Mapping[str, Path]) -> None:
        if settings.quantization or settings.tensor_parallel > 1 or settings.data_parallel > 1:
            raise EngineError(
                "quantization, tensor_parallel and data_parallel need vLLM. "
                "Install the `vllm` extra, or remove them from the settings."
            )
        folder = locate(settings.model, settings.revision)
        self.context = usable_context(folder, settings.context)
        self._settings = settings
        self._adapters = set(adapters)
        self._tokenizer = AutoTokenizer.from_pretrained(folder)
        self._end: int = self._tokenizer.eos_token_id
        vocabulary = Vocabulary(self._end, token_bytes(self._tokenizer))
        self._index = lru_cache(maxsize=8)(lambda schema: Index(pattern(schema), vocabulary))
        self._model = load_model(folder, adapters)
        self._lock = threading.Lock()

    def generate(self, requests: Sequence[Request]) -> list[Completion]:
        return screened(requests, self.context, self._adapters, self._run)

    def log_probs(self, tokens: tuple[int, ...], adapter: str | None) -> list[float]:
        with self._lock, self._using(adapter), torch.inference_mode():
            ids = torch.tensor([tokens], device=self._model.device)
            scores = self._model(input_ids=ids, use_cache=False).logits[0, :-1].float().log_softmax(-1)
            chosen: list[float] = scores.gather(1, ids[0, 1:, None]).flatten().tolist()
            return chosen

    def healthy(self) -> bool:
        return self._model is not None

    def close(self) -> None:
        with self._lock:
            self._model = None
            self._index.cache_clear()
            torch.cuda.empty_cache()

    def _run(self, requests: list[Request]) -> list[Completion]:
        with self._lock:
            if not self.healthy():
                return [failed(CLOSED)] * len(requests)
            begun = [self._begin(request) for request in requests]
            replies = [reply for reply in begun if isinstance(reply, Reply)]
            for adapter in dict.fromkeys(reply.request.adapter for reply in replies):
                group = [reply for reply in replies if reply.request.adapter == adapter]
                with self._using(adapter), torch.inference_mode(), suppress(torch.OutOfMemoryError):
                    decode(self._model, group, self._settings.concurrency, self._cache_bytes())
            return [self._completion(reply) if isinstance(reply, Reply) else reply for reply in begun]

    def _begin(self, request: Request) -> Reply | Completion:
        if min(request.prompt) < 0 or max(request.prompt) >= self._model.config.vocab_size:
            return failed("the prompt holds a token that is not in the model's vocabulary")
        try:
            return Reply(request, self._index(request.schema) if request.schema else None, self._end)
        except ValueError as error:
            return failed(f"the schema cannot be enforced: {error}")

    def _completion(self, reply: Reply) -> Completion:
        if not reply.finish:
            return failed("the GPU ran out of memory; lower concurrency or context")
        return Completion(
            self._tokenizer.backend_tokenizer.decode(reply.tokens, skip_special_tokens=True),
            reply.finish,
            prompt_tokens=len(reply.request.prompt),
            cached_tokens=reply.cached_tokens,
            generated_tokens=len(reply.tokens),
        )

    def _using(self, adapter: str | None) -> AbstractContextManager[None]:
        if adapter is not None:
            self._model.set_adapter(adapter, inference_mode=True)
        return self._model.disable_adapter() if self._adapters and adapter is None else nullcontext()

    def _cache_bytes(self) -> int:
        if not torch.cuda.is_available():
            return CPU_CACHE_BYTES
        _, total = torch.cuda.mem_get_info()
        # The other half is for activations.
        return int(total * self._settings.gpu_memory - torch.cuda.memory_allocated()) // 2
