"""Runs a command, and ends all that it started once it or our parent is gone.

Usage: guard.py PARENT_PID COMMAND..., as the leader of a new process group. A parent that is killed
cannot clean up, and the kernel's parent-death signal would reach only the child, not its workers.
"""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

GRACE_SECONDS = 5


def main(parent: int, command: list[str]) -> None:
    asked_to_stop: list[int] = []
    signal.signal(signal.SIGTERM, lambda number, _: asked_to_stop.append(number))
    try:
        child = subprocess.Popen(command)
        while child.poll() is None and os.getppid() == parent and not asked_to_stop:
            time.sleep(0.1)
        child.terminate()
        with suppress(subprocess.TimeoutExpired):
            print(f"exit status {child.wait(GRACE_SECONDS)}", flush=True)
    finally:
        os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
