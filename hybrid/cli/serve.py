"""`hybrid serve`"""

import os
from typing import Annotated

import typer

import hybrid
from hybrid.api.limits import LEAST_REQUEST, Limits
from hybrid.cli.options import LlmBudgetOption, SystemOption, TaxonomyOption, VllmUrlOption
from hybrid.errors import InputError


def serve(
    system: SystemOption = None,
    host: Annotated[str, typer.Option(help="Any address but loopback needs HYBRID_API_KEY.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    taxonomy: TaxonomyOption = None,
    llm_budget: LlmBudgetOption = None,
    vllm_url: VllmUrlOption = None,
    tensor_parallel: Annotated[int | None, typer.Option(min=1, help="GPUs for each copy of the LLM.")] = None,
    data_parallel: Annotated[int | None, typer.Option(min=1, help="Copies of the LLM.")] = None,
    gpu_memory: Annotated[
        float | None, typer.Option(help="The LLM's share of each GPU. The rest is left for the reader.")
    ] = None,
    queue: Annotated[
        int,
        typer.Option(
            min=2 * LEAST_REQUEST, help="Characters that may wait. One request may hold half of them."
        ),
    ] = Limits.queue,
    batch: Annotated[int, typer.Option(min=1, help="Characters that are read together.")] = Limits.batch,
    drain: Annotated[
        float, typer.Option(min=0, max=86400, help="Seconds that open requests get after SIGTERM.")
    ] = Limits.drain_seconds,
) -> None:
    """Answer POST /v1/predict, with a page to try it on at /. vLLM is started if the system needs it."""
    from hybrid.api import server
    from hybrid.api.service import Service

    given = {
        "url": vllm_url,
        "tensor_parallel": tensor_parallel,
        "data_parallel": data_parallel,
        "gpu_memory": gpu_memory,
    }
    engine = {name: value for name, value in given.items() if value is not None}
    key = os.environ.get("HYBRID_API_KEY", "").strip()
    with server.listen(host, port, key) as listener:
        loaded = hybrid.load(system, taxonomy=taxonomy, engine=engine, llm_budget=llm_budget, long_lived=True)
        if engine and not loaded.llm:
            raise InputError(
                "This system has no language model. "
                "Leave out --vllm-url, --tensor-parallel, --data-parallel and --gpu-memory."
            )
        server.serve(Service(loaded, Limits(queue, batch, drain)), listener, key)
