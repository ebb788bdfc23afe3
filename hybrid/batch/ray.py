"""The chunks of a run, read by copies of the system in Ray Data workers.

Only the driver touches the input, the journal and the output, so the nodes need no shared disk.
"""

import logging
import os
import pickle
import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from typing import Any
from unittest import mock

import pyarrow as pa

from hybrid.batch.chunks import Chunk, Outcome, predict_chunk
from hybrid.errors import InputError
from hybrid.records import Task
from hybrid.system import System

log = logging.getLogger(__name__)

Batch = dict[str, Any]


class _Worker:
    def __init__(self, load: Callable[[], System], fingerprint: str, task: Task) -> None:
        self._load, self._fingerprint, self._task = load, fingerprint, task
        self._system: System | None = None

    def __call__(self, batch: Batch) -> Batch:
        if self._system is None:
            self._system = self._load()
        if self._system.fingerprint != self._fingerprint:
            raise InputError("a worker has another system here. Copy it to every node.", self._system.folder)
        chunk = pickle.loads(batch["chunk"][0].as_py())
        return {"outcome": [pickle.dumps(predict_chunk(self._system, chunk, self._task, None))]}


def _fetch(batch: Batch, path: Path) -> Batch:
    with path.open("rb") as file:
        file.seek(batch["start"][0].as_py())
        return {"chunk": [file.read(batch["size"][0].as_py())]}


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    own = address == "local"
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    if own:
        # Despite its name, on any system: the node listens on loopback, and seeks no outside address.
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    import ray.data

    # Ray's API server asks the cloud-metadata addresses which cloud this is, even with the dashboard and
    # usage statistics off, and no setting stops it. Ray Data needs no API server, so none is started.
    with mock.patch("ray._private.node.Node.start_api_server") if own else nullcontext():
        try:
            ray.init(address, include_dashboard=False, log_to_driver=False, logging_level=logging.ERROR)
        except Exception as error:  # which is what Ray raises when a node is slow to start
            if own:
                raise OSError(f"Ray did not start: {error}") from None
            raise InputError(
                f"Cannot reach Ray at {address}: {error} Start it, or give --ray local."
            ) from None
    try:
        with redirect_stdout(sys.stderr):  # where Ray tells of a worker's death
            yield ray
    finally:
        ray.shutdown()


@dataclass(frozen=True)
class Cluster:
    """`load` makes the system in a worker. `workers` and `gpus`, which is for each, are fitted where None."""

    address: str
    load: Callable[[], System]
    fingerprint: str
    task: Task
    workers: int | None = None
    gpus: float | None = None

    def __post_init__(self) -> None:
        if find_spec("ray") is None:
            raise InputError("--ray needs Ray, which is an extra: install this package with [ray].")
        if self.address.startswith("ray://"):
            raise InputError("Ray Data takes no ray:// address. Run on one of the nodes, with --ray auto.")

    def __call__(self, chunks: Iterable[Chunk], folder: Path) -> Generator[Outcome, None, None]:
        # Staged on disk, so that Ray can fetch any chunk, at any time, while memory stays flat.
        staged, offsets = folder / "chunks.pickle", [0]
        try:
            with staged.open("wb") as file:
                for chunk in chunks:
                    pickle.dump(chunk, file)
                    offsets.append(file.tell())
            if len(offsets) > 1:
                with _connected(self.address) as ray:
                    yield from self._outcomes(ray, staged, offsets)
        finally:
            staged.unlink(missing_ok=True)

    def pool(self, resources: dict[str, float], chunks: int) -> tuple[int, float, float]:
        """Workers, and the CPUs and GPUs of each."""
        gpus = min(1, resources.get("GPU", 0)) if self.gpus is None else self.gpus
        fitting = int(resources.get("GPU", 0) / gpus if gpus else resources.get("CPU", 0))
        if not (workers := min(self.workers or fitting, chunks)):
            raise InputError("No worker fits this cluster as it is. If it grows on demand, give --workers.")
        if self.address == "local" and workers > fitting:
            raise InputError(f"Only {fitting} workers fit this machine. Lower --workers or --worker-gpus.")
        return workers, min(1, resources.get("CPU", 0) / workers) if self.address == "local" else 1, gpus

    def _outcomes(self, ray: Any, staged: Path, offsets: list[int]) -> Iterator[Outcome]:
        places = [pa.table({"start": [start], "size": [end - start]}) for start, end in pairwise(offsets)]
        workers, cpus, gpus = self.pool(ray.cluster_resources(), len(places))
        log.info("Ray workers: %d, with %g GPUs each.", workers, gpus)
        ray.data.DataContext.get_current().enable_progress_bars = False
        logging.getLogger("ray.data").setLevel(logging.CRITICAL)
        here = {"ray.io/node-id": ray.get_runtime_context().get_node_id()}
        singly = {"batch_size": 1, "batch_format": "pyarrow"}
        outcomes = (
            ray.data.from_blocks(places)
            .map_batches(_fetch, fn_args=(staged,), num_cpus=0, label_selector=here, **singly)
            .map_batches(  # Ray restarts a worker that dies, and gives it its chunks again
                _Worker,
                fn_constructor_args=(self.load, self.fingerprint, self.task),
                compute=ray.data.ActorPoolStrategy(size=workers),
                num_cpus=cpus,
                num_gpus=gpus,
                **singly,
            )
        )
        try:
            for batch in outcomes.iter_batches(prefetch_batches=0, **singly):
                yield pickle.loads(batch["outcome"][0].as_py())
        except ray.exceptions.RayError as error:
            cause = str(getattr(error, "cause", error)).strip().splitlines()[-1]
            raise OSError(f"A Ray worker failed: {cause} The same command resumes.") from None
