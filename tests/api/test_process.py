"""The command as a process: signals, restarts and children."""

import sys
from pathlib import Path

import httpx
import psutil
import pytest

from tests.api.scripted_extractor import TEXT
from tests.api.support import command
from tests.serving.support import NEEDS_VLLM, alive, eventually


def launching(*vllm):
    return (
        "from hybrid_serving import launch, select\n"
        f"launch.VLLM, launch.POLL_SECONDS, select.vllm_installed = {vllm!r}, 0.2, lambda: True"
    )


SCRIPT = sys.executable, "-m", "tests.api.scripted_extractor"


@pytest.fixture(autouse=True)
def _tests_are_importable(monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2])


def family(process):
    """The guard, vLLM, and its workers."""
    return psutil.Process(process.pid).children(recursive=True)


def gone(processes):
    return eventually(lambda: not any(map(alive, processes)))


def keep_asking(client):
    statuses = []
    try:
        while True:
            statuses.append(client.post([TEXT]).status_code)
    except httpx.TransportError:
        return statuses


@pytest.mark.parametrize(
    "before", [launching(*SCRIPT), pytest.param("", marks=NEEDS_VLLM)], ids=["scripted", "real"]
)
def test_a_killed_vllm_comes_back_and_sigterm_drains(led_by_llm, tmp_path, background, before):
    log, folder = tmp_path / "log", led_by_llm("reader", eager=True, concurrency=4)
    with command(log, "--system", folder, "--gpu-memory", 0.2, before=before) as (process, client):
        assert eventually(lambda: client.ready() or process.poll() is not None, 900)
        first = family(process)
        first[1].kill()
        assert gone(first[1:2])
        [record] = client.records([TEXT])
        assert (record["Status"], "vLLM" in record["Error"]) == ("partial", True)
        assert gone(first)
        assert eventually(client.ready, 900)
        assert "vLLM" not in client.records([TEXT])[0].get("Error", "")

        second, clients = family(process), [background(keep_asking, client) for _ in range(4)]
        assert client.holds(4)
        process.terminate()
        assert process.wait(120) == 0
        assert [set(asked.result()) for asked in clients] == [{200}] * 4
        assert gone(second)
    assert "Stopped." in log.read_text()
    assert "soup" not in log.read_text()


def test_a_drain_ends_at_its_deadline(led_by_llm, tmp_path, background):
    arguments = "--system", led_by_llm(), "--drain", 0.5
    hanging = launching(*SCRIPT, "--hang-if", str(tmp_path / "hang"))
    with command(tmp_path / "log", *arguments, before=hanging) as (process, client):
        assert eventually(client.ready)
        children = family(process)
        (tmp_path / "hang").touch()
        stuck = background(client.post, [TEXT])
        assert client.holds(1)
        process.terminate()
        assert stuck.result().json() == {"detail": "The server is stopping."}
        assert process.wait(60) == 1
        assert gone(children)


def test_sigterm_while_vllm_loads_leaves_nothing(led_by_llm, tmp_path):
    with command(tmp_path / "log", "--system", led_by_llm(), before=launching("sh", "-c", "sleep 600")) as (
        process,
        client,
    ):
        assert eventually(lambda: len(family(process)) >= 2)
        children = family(process)
        assert not client.ready()
        process.terminate()
        assert process.wait(60) == 0
        assert gone(children)


def test_engine_options_need_a_language_model(hybrid_command, reader_system):
    done = hybrid_command("serve", "--port", 0, "--system", reader_system, "--tensor-parallel", 2)
    assert done.returncode == 2
    assert "has no language model" in done.stderr
