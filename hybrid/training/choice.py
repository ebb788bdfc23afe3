"""Which config to train: by the hardware, and from the starter where that helps."""

import logging
from dataclasses import replace

from hybrid.config import Config, load_config
from hybrid.errors import InputError
from hybrid.manifest import MANIFEST, read_manifest
from hybrid.training.material import Material
from hybrid.voters.reader import ReaderRecipe
from hybrid_data import STARTER
from hybrid_serving.select import vllm_installed

log = logging.getLogger(__name__)

_LARGE_READER_GB = 11


def misfit(config: Config, gpu_gb: float) -> str | None:
    """Why the config cannot run on a GPU of this size (0 for none), with the remedy."""
    if gpu_gb < config.gpu_gb:
        found = f"this one has {gpu_gb:.0f} GiB" if gpu_gb else "there is none here"
        return f"{config.name} needs a GPU with {config.gpu_gb:.0f} GiB, and {found}. Use --config reader, or small."
    if config.llm and config.llm.quantization and not config.llm.url and not vllm_installed():
        return f"{config.name} needs vLLM. Install the `vllm` extra, or use --config reader-large."
    return None


def choose_config(name: str | None, gpu_gb: float) -> Config:
    """The named config if it fits, before anything is downloaded; with no name, the best preset that does."""
    if name:
        config = load_config(name)
        if problem := misfit(config, gpu_gb):
            raise InputError(problem)
        return config
    presets = ["qwen-32b", "qwen-8b", "reader-large" if gpu_gb >= _LARGE_READER_GB else "reader"]
    config = next(config for config in map(load_config, presets) if not misfit(config, gpu_gb))
    found = f"a GPU with {gpu_gb:.0f} GiB{'' if vllm_installed() else ' and no vLLM'}" if gpu_gb else "no GPU"
    log.info("Using the %s preset, since this machine has %s. --config chooses another.", config.name, found)
    return config


def from_starter(config: Config, material: Material) -> tuple[Config, Material]:
    """Let each reader that is built like the starter's go on from its weights."""
    if not (STARTER / MANIFEST).is_file():
        return config, material
    starter = read_manifest(STARTER).config.voters[0]
    assert isinstance(starter, ReaderRecipe)

    def shape(recipe: ReaderRecipe) -> object:
        return recipe.model, recipe.size, recipe.schedule.lora_rank, recipe.schedule.frozen_layers

    voters = tuple(
        r.model_copy(update={"start_from": "starter", "respell": starter.respell})
        if isinstance(r, ReaderRecipe) and not r.start_from and shape(r) == shape(starter)
        else r
        for r in config.voters
    )
    if voters == config.voters:
        return config, material
    log.info("Continuing from the starter, which was trained on research-only data. --from-scratch does not.")
    description = f"{material.description}, continuing from the starter"
    return config.model_copy(update={"voters": voters}), replace(
        material, description=description, research_only=True
    )
