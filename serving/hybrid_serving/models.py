"""Finds models and adapters on disk. The network is used only for a model that is not there."""

import json
from pathlib import Path

from huggingface_hub import constants, snapshot_download, try_to_load_from_cache
from huggingface_hub.errors import HFValidationError
from huggingface_hub.file_download import repo_folder_name

from hybrid_serving.engine import EngineError

MAX_RANK = 64
TOKENIZER_FILES = ["*.json", "*.jinja", "merges.txt", "tokenizer.model"]


def locate(model: str, revision: str | None = None, *, weights: bool = True) -> Path:
    """The folder of a model, given as a folder or a hub name. `weights=False` needs only its tokenizer."""
    folder = Path(model).expanduser()
    if folder.is_dir():
        if not _complete(folder, weights):
            raise EngineError(
                f"{folder.resolve()} is not a whole model: it needs config.json, its tokenizer "
                "and its .safetensors files."
            )
        return folder
    try:
        config = try_to_load_from_cache(model, "config.json", revision=revision)
        if isinstance(config, str) and _complete(Path(config).parent, weights):
            return Path(config).parent
        files = [*TOKENIZER_FILES, "model*.safetensors"] if weights else TOKENIZER_FILES
        fetched = Path(snapshot_download(model, revision=revision, allow_patterns=files))
    except HFValidationError as error:
        raise EngineError(f"There is no model folder at {folder.resolve()}.") from error
    except OSError as error:
        raise _missing(model, revision) from error
    # Offline, the hub's client hands back whatever part of a model it has.
    if not _complete(fetched, weights):
        raise _missing(model, revision)
    return fetched


def _missing(model: str, revision: str | None) -> EngineError:
    expected = Path(constants.HF_HUB_CACHE, repo_folder_name(repo_id=model, repo_type="model"))
    command = f"hf download {model}" + (f" --revision {revision}" if revision else "")
    return EngineError(
        f"The model {model} is not at {expected} and could not be downloaded. "
        f"Run `{command}` on a connected machine and copy that folder here, or give the model's folder."
    )


def _complete(folder: Path, weights: bool) -> bool:
    needed = {"config.json", "tokenizer_config.json"}
    index = folder / "model.safetensors.index.json"
    if weights and index.exists():
        needed.update(json.loads(index.read_bytes())["weight_map"].values())
    elif weights:
        needed.add("model.safetensors")
    return all((folder / name).exists() for name in needed)


def usable_context(folder: Path, wanted: int) -> int:
    config = json.loads((folder / "config.json").read_bytes())
    return min(wanted, int(config.get("max_position_embeddings", wanted)))


def adapter_rank(folder: Path) -> int:
    """The largest rank in a LoRA folder. Refuses a folder that cannot be served."""
    for name in ("adapter_config.json", "adapter_model.safetensors"):
        if not (folder / name).is_file():
            raise EngineError(f"The adapter file {folder / name} is missing. Restore it, or train again.")
    try:
        config = json.loads((folder / "adapter_config.json").read_bytes())
        rank: int = max([config["r"], *(config.get("rank_pattern") or {}).values()])
    except (ValueError, KeyError) as error:
        raise EngineError(f"{folder / 'adapter_config.json'} does not describe a LoRA adapter.") from error
    if rank > MAX_RANK:
        raise EngineError(f"The adapter at {folder} has rank {rank}. Train it with rank {MAX_RANK} or less.")
    return rank
