"""Which presets and which system can run here, and whether their models are on disk."""

from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

from huggingface_hub import constants

from hybrid.config import load_config, presets
from hybrid.deploy.finding import Finding
from hybrid.errors import InputError
from hybrid.manifest import find_system, local_model
from hybrid.system import System
from hybrid.training.choice import misfit
from hybrid_serving.engine import EngineError
from hybrid_serving.models import locate
from hybrid_serving.select import vllm_installed


def on_disk(model: str, revision: str | None, system: Path | None = None) -> Path:
    with patch("huggingface_hub.constants.HF_HUB_OFFLINE", True):
        return locate(local_model(model, system) or model, revision)


def preset_findings(gpu_gb: float) -> Iterator[Finding]:
    configs = [load_config(name) for name in presets()]
    for config in configs:
        why = misfit(config, gpu_gb)
        yield Finding("Presets", "note" if why else "ok", why or f"{config.name} fits.")
    for model, revision in dict.fromkeys(model for config in configs for model in config.models()):
        try:
            yield Finding("Models", "ok", f"{model} is in {on_disk(model, revision)}.")
        except EngineError:
            yield Finding("Models", "note", f"{model} is not on disk. It is downloaded when first needed.")


def system_findings(name: str | None, gpu_gb: float) -> Iterator[Finding]:
    try:
        system = System(find_system(name))
    except InputError as error:
        yield Finding("System", "problem", str(error))
        return
    config, languages = system.manifest.config, ", ".join(system.router.languages)
    yield Finding("System", "ok", f"{system.folder} reads {languages}. Its config is {config.name}.")
    if misfit(config, gpu_gb):
        needs = f"a GPU with {config.gpu_gb:.0f} GiB{'' if vllm_installed() else ', and the `vllm` extra'}"
        remedy = "Serve it on such a machine, or with --vllm-url or --tensor-parallel."
        yield Finding("System", "note", f"It is made for {needs}. {remedy}")
    for model, revision in config.models():
        try:
            yield Finding("System", "ok", f"Its base model is in {on_disk(model, revision, system.folder)}.")
        except EngineError as error:
            if Path(model).is_absolute() or local_model(model, system.folder) or constants.HF_HUB_OFFLINE:
                yield Finding("System", "problem", f"{error} `hybrid bundle` packs a system with its models.")
            else:
                remedy = (
                    "It is downloaded when first needed; for a machine with no network, use `hybrid bundle`."
                )
                yield Finding("System", "note", f"Its base model {model} is not on disk. {remedy}")
