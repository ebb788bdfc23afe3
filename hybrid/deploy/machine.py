"""What this machine has: packages, memory, disk and GPUs."""

import platform
import shutil
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

import psutil
from huggingface_hub import constants
from packaging.requirements import Requirement

from hybrid.deploy.finding import Finding
from hybrid.errors import InputError
from hybrid.text.tokens import tokenise

GIB = 2**30
_SHOWN = ("torch", "transformers", "peft", "bitsandbytes", "outlines-core", "vllm", "ray")
_LITTLE_MEMORY, _LITTLE_DISK = 4 * GIB, 5 * GIB


def _installed(name: str) -> str | None:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return None


def versions() -> Iterator[Finding]:
    shown = [f"{name} {found}" for name in ("hybrid-absa", *_SHOWN) if (found := _installed(name))]
    yield Finding("Versions", "ok", ", ".join([f"Python {platform.python_version()}", *shown]))
    for wanted in map(Requirement, metadata.requires("hybrid-absa") or ()):
        found, optional = _installed(wanted.name), wanted.marker is not None
        if optional and not (found and wanted.name in _SHOWN):
            continue
        if not found or not wanted.specifier.contains(found, prereleases=True):
            state = f"{found} is not a supported version" if found else "is missing"
            remedy = f'Run: pip install "{wanted.name}{wanted.specifier}"'
            yield Finding("Versions", "problem", f"{wanted.name} {state}. {remedy}")


def room() -> Iterator[Finding]:
    memory = psutil.virtual_memory()
    text = f"{psutil.cpu_count()} CPUs; {memory.available / GIB:.1f} of {memory.total / GIB:.1f} GiB is free."
    if memory.available < _LITTLE_MEMORY:
        yield Finding("Memory", "note", f"{text} That is little for loading a model: close other programs.")
    else:
        yield Finding("Memory", "ok", text)
    cache = Path(constants.HF_HUB_CACHE).absolute()
    free = shutil.disk_usage(next(path for path in (cache, *cache.parents) if path.exists())).free
    text = f"{free / GIB:.1f} GiB is free for models, in {cache}."
    if free < _LITTLE_DISK:
        yield Finding("Disk", "note", f"{text} Free some, or point HF_HOME at a larger disk.")
    else:
        yield Finding("Disk", "ok", text)


def dictionary() -> Finding:
    try:
        tokenise("寿司", "jpn", "word")
    except InputError as error:
        return Finding("Japanese", "problem", str(error))
    return Finding("Japanese", "ok", "The dictionary loads.")


def graphics() -> tuple[Finding, float]:
    """The finding, and the GPU's memory in GiB."""
    import torch

    from hybrid_finetune import hardware

    if gpu_gb := hardware.gpu_gigabytes():
        free = torch.cuda.mem_get_info()[0] / GIB
        cards = f"{torch.cuda.device_count()} x {torch.cuda.get_device_name()}, CUDA {torch.version.cuda}"
        text = f"{cards}; {free:.0f} of {gpu_gb:.0f} GiB is free on the first."
        if free < 0.9 * gpu_gb:
            remedy = (
                "A preset needs the whole card: see nvidia-smi, or choose another with CUDA_VISIBLE_DEVICES."
            )
            return Finding("GPU", "note", f"{text} {remedy}"), gpu_gb
        return Finding("GPU", "ok", text), gpu_gb
    if shutil.which("nvidia-smi"):
        remedy = (
            f"Check CUDA_VISIBLE_DEVICES, and that the driver supports CUDA {torch.version.cuda}."
            if torch.version.cuda
            else "This PyTorch is a CPU build: install a CUDA one."
        )
        return Finding("GPU", "note", f"NVIDIA's tools are here, but PyTorch sees no GPU. {remedy}"), 0
    precision = str(hardware.dtype()).removeprefix("torch.")
    return Finding("GPU", "note", f"None. Models run on the CPU, in {precision}."), 0
