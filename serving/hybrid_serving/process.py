"""A child process that cannot outlive us."""

import os
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress

from hybrid_serving import guard


class GuardedProcess:
    def __init__(self, command: Sequence[str], environment: Mapping[str, str]) -> None:
        self._guard = subprocess.Popen(
            # Without -I this package's folder comes first on the path, and its `select` hides Python's.
            [sys.executable, "-I", guard.__file__, str(os.getpid()), *command],
            env={**os.environ, **environment},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        )
        self._log: deque[str] = deque(maxlen=500)
        self._reader = threading.Thread(target=self._read, name="vllm-log", daemon=True)
        self._reader.start()

    def running(self) -> bool:
        return self._guard.poll() is None

    def stop(self) -> None:
        self._guard.terminate()
        with suppress(subprocess.TimeoutExpired):
            self._guard.wait(guard.GRACE_SECONDS + 1)
        # The guard may itself have been killed or stopped.
        with suppress(ProcessLookupError):
            os.killpg(self._guard.pid, signal.SIGKILL)
        self._guard.wait()
        self._reader.join(timeout=1)

    def last_lines(self) -> str:
        """The end of the log, after the exceptions before it: a worker's error scrolls far out of sight."""
        lines = list(self._log)
        causes = [line for line in lines[:-15] if "Error: " in line]
        return "".join(causes[-5:] + lines[-15:])

    def _read(self) -> None:
        assert self._guard.stdout
        with self._guard.stdout as output:
            for line in output:
                self._log.append(line)
