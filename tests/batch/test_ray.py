"""Ray is only ever started in a network namespace that has nothing but loopback."""

import os
import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import pytest

from hybrid.batch.ray import Cluster
from hybrid.errors import InputError

ISOLATED = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
COMMAND = "from tests.batch import dying_worker, keyword_system; keyword_system.run_command(dying_worker.DyingSystem)"

pytestmark = pytest.mark.skipif(find_spec("ray") is None, reason="needs Ray")


@pytest.mark.ray
def test_a_killed_worker_loses_nothing_and_no_metadata_service_is_asked(predict, reviews, system, tmp_path):
    if not shutil.which("unshare") or subprocess.run([*ISOLATED, "true"], capture_output=True).returncode:
        pytest.skip("needs a private network namespace")
    path, out, root = reviews(100), tmp_path / "out.jsonl", Path(__file__).parents[2]
    arguments = [
        path,
        "-o",
        out,
        "--system",
        system,
        "--chunk-rows",
        "10",
        "--ray",
        "local",
        "--worker-gpus",
        "0",
    ]
    settings = {
        "GRAVE": str(tmp_path / "grave"),
        "PYTHONPATH": str(root),
        "HOME": str(tmp_path),  # where Ray keeps its token
        "RAY_worker_niceness": "0",  # by default, workers hardly run on a busy machine
    }
    with tempfile.TemporaryDirectory() as short:  # a socket's path may have about 100 characters
        done = subprocess.run(
            [
                *ISOLATED,
                sys.executable,
                "-c",
                COMMAND,
                "predict",
                *arguments,
                "--workers",
                str(min(2, os.cpu_count())),
            ],
            env=os.environ | settings | {"RAY_TMPDIR": short},
            capture_output=True,
            text=True,
            timeout=600,
        )
        logs = {log.name for log in Path(short, "ray/session_latest/logs").iterdir()}
    if "timed out during startup" in done.stderr and os.getloadavg()[0] > 2 * os.cpu_count():
        pytest.skip("this machine is too busy for Ray's fixed time to start")
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "grave").exists() and out.read_text() == predict(path).out
    assert "raylet.out" in logs and "dashboard.log" not in logs  # of the process that would ask


@pytest.mark.parametrize(
    ("resources", "workers", "gpus", "expected"),
    [
        ({"CPU": 16}, None, None, (16, 1, 0)),
        ({"CPU": 400}, None, None, (100, 1, 0)),
        ({"CPU": 16, "GPU": 4}, None, None, (4, 1, 1)),
        ({"CPU": 4, "GPU": 4}, None, 0.5, (8, 0.5, 0.5)),
        ({"CPU": 16, "GPU": 4}, 3, 0, (3, 1, 0)),
    ],
)
def test_workers_are_fitted_to_the_machine(resources, workers, gpus, expected):
    assert Cluster("local", None, "", "3", workers, gpus).pool(resources, 100) == expected


def test_workers_that_could_never_start_are_refused():
    with pytest.raises(InputError, match="Only 2 workers fit"):
        Cluster("local", None, "", "3", workers=3).pool({"CPU": 2}, 100)
