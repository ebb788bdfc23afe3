"""What the serving tests share."""

import json
import subprocess
import sys
import time

import psutil
import pytest

from hybrid_serving.select import vllm_installed

SPAN = {"type": "string", "minLength": 1, "maxLength": 12}
OPINION = {
    "type": "array",
    "prefixItems": [SPAN, {"enum": ["food#quality", "service#general"]}, {"enum": [1.0, 5.5, 9.0]}],
    "minItems": 3,
    "maxItems": 3,
}
SCHEMA = json.dumps({"type": "array", "items": OPINION, "minItems": 1, "maxItems": 2})

QUESTION = [("user", "Аш тәмле, 汤很好")]
# What each adapter is trained to reply. The second needs tokens that hold part of a character.
LESSONS = {"plain": '[["soup","food#quality",9.0]]', "scripts": '[["ә щи 鍋","food#quality",5.5]]'}

NEEDS_VLLM = [pytest.mark.vllm, pytest.mark.skipif(not vllm_installed(), reason="vLLM is not installed")]


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True


def alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def descendants_of_a_killed_owner(code):
    """Runs `code` in a new Python and kills it. Gives the processes that it had started."""
    script = f"{code}\nprint('ready', flush=True)\ninput()"
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as owner:
        try:
            assert b"ready\n" in owner.stdout
            return psutil.Process(owner.pid).children(recursive=True)
        finally:
            owner.kill()
