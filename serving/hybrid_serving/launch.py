"""A vLLM server of our own: started on loopback, watched, and started again when it dies or hangs."""

import json
import logging
import secrets
import socket
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from hybrid_serving import vllm_options
from hybrid_serving.engine import CLOSED, Completion, EngineError, Request, ScoringEngine, failed
from hybrid_serving.process import GuardedProcess
from hybrid_serving.settings import EngineSettings
from hybrid_serving.vllm_server import VllmServer

log = logging.getLogger(__name__)

HOST = "127.0.0.1"
VLLM = (sys.executable, "-P", "-m", "hybrid_serving.vllm_main")
POLL_SECONDS = 1.0
MISSED_POLLS = 3
LONGEST_PAUSE = 60.0


def serve_arguments(settings: EngineSettings, adapters: Mapping[str, Path]) -> list[str]:
    options = vllm_options.engine_arguments(settings, adapters) | {
        "served_model_name": settings.served_as or settings.model,
        "host": HOST,
        "data_parallel_size": settings.data_parallel,
        "enable_prompt_tokens_details": True,
        "enable_log_requests": False,
        "disable_uvicorn_access_log": True,
    }
    arguments = ["serve", str(options.pop("model"))]
    for name, value in options.items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            arguments.append(f"--{flag}" if value else f"--no-{flag}")
        else:
            arguments += [f"--{flag}", value if isinstance(value, str) else json.dumps(value)]
    if adapters:
        # The NAME=FOLDER form cannot hold a comma.
        modules = [json.dumps({"name": name, "path": str(folder)}) for name, folder in adapters.items()]
        arguments += ["--lora-modules", *modules]
    return arguments


class LaunchedVllm:
    """`check` is run on every start, and the server is used only once it has passed."""

    def __init__(
        self, settings: EngineSettings, adapters: Mapping[str, Path], check: Callable[[ScoringEngine], None]
    ) -> None:
        self._settings, self._adapters, self._check = settings, adapters, check
        self._arguments = serve_arguments(settings, adapters)
        self._closed = threading.Event()
        self._server: VllmServer | None = None
        process, server = self._start()
        self.context = server.context
        self._watcher = threading.Thread(target=self._supervise, args=(process, server), daemon=True)
        self._watcher.start()

    def generate(self, requests: Sequence[Request]) -> list[Completion]:
        server = self._server
        completions = server.generate(requests) if server else [failed(CLOSED)] * len(requests)
        down = failed(CLOSED if self._closed.is_set() else "vLLM is restarting")
        return [down if completion.error == CLOSED else completion for completion in completions]

    def healthy(self) -> bool:
        server = self._server
        return server is not None and server.healthy()

    def close(self) -> None:
        self._closed.set()
        if server := self._server:
            server.close()
        self._watcher.join()

    def _start(self) -> tuple[GuardedProcess, VllmServer]:
        with socket.create_server((HOST, 0)) as unused:
            port = unused.getsockname()[1]
        # The key keeps the machine's other users from generating with it.
        key = secrets.token_urlsafe()
        environment = vllm_options.ENVIRONMENT | {"HF_HUB_OFFLINE": "1", "VLLM_API_KEY": key}
        with ExitStack() as on_failure:
            process = GuardedProcess([*VLLM, *self._arguments, "--port", str(port)], environment)
            on_failure.callback(process.stop)
            self._await_port(process, port)
            settings = self._settings.model_copy(update={"url": f"http://{HOST}:{port}"})
            server = VllmServer(settings, self._adapters, key)
            on_failure.callback(server.close)
            self._check(server)
            on_failure.pop_all()
        self._server = server
        return process, server

    def _await_port(self, process: GuardedProcess, port: int) -> None:
        """vLLM listens only once its model is loaded."""
        deadline = time.monotonic() + self._settings.start_timeout
        while process.running() and time.monotonic() < deadline and not self._closed.wait(POLL_SECONDS / 4):
            with socket.socket() as probe:
                if probe.connect_ex((HOST, port)) == 0:
                    return
        advice = "It needs a longer start_timeout." if process.running() else vllm_options.START_ADVICE
        process.stop()
        raise EngineError(f"vLLM did not start. {advice} Its log ends:\n{process.last_lines()}")

    def _supervise(self, process: GuardedProcess, server: VllmServer) -> None:
        pause = POLL_SECONDS
        while True:
            started = time.monotonic()
            self._watch(process, server)
            self._server = None
            server.close()
            process.stop()
            if self._closed.is_set():
                return
            log.warning("vLLM died or hung, and will be restarted. Its log ends:\n%s", process.last_lines())
            if time.monotonic() - started > LONGEST_PAUSE:
                pause = POLL_SECONDS
            while not self._server:
                if self._closed.wait(pause):
                    return
                pause = min(2 * pause, LONGEST_PAUSE)
                try:
                    process, server = self._start()
                except (EngineError, OSError) as error:
                    log.warning("%s", error)

    def _watch(self, process: GuardedProcess, server: VllmServer) -> None:
        missed = 0
        while missed < MISSED_POLLS and not self._closed.wait(POLL_SECONDS) and process.running():
            missed = 0 if server.healthy() else missed + 1
