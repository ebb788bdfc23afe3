"""A system folder's files, and which folder is meant when none is named."""

import hashlib
import json
import logging
import os
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from hybrid.ballots import Example
from hybrid.config import Config
from hybrid.ensemble.bands import Bands
from hybrid.ensemble.cascade import Cascade
from hybrid.ensemble.panels import Ensemble
from hybrid.errors import InputError
from hybrid.formats.yaml_file import validated
from hybrid.labelled import Conventions
from hybrid.taxonomy import Taxonomy
from hybrid_data import STARTER

log = logging.getLogger(__name__)

FORMAT = 1
MANIFEST, POOL, RULES, VOTERS, MODELS = "system.json", "pool.json", "rules.yaml", "voters", "models"


class Manifest(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    format: int = FORMAT
    config: Config
    conventions: Conventions
    taxonomies: dict[str, Taxonomy]
    domain_terms: dict[str, tuple[str, ...]] = {}
    ensemble: Ensemble = Ensemble()
    cascade: Cascade | None = None
    bands: Bands = Bands()
    trained_on: str = ""
    held_out: str = ""  # a digest of those rows
    research_only: bool = False
    scores: dict[str, dict[str, float]] = {}  # on held-out rows, by corpus and then by voter

    def write(self, folder: Path) -> None:
        (folder / MANIFEST).write_text(self.model_dump_json(indent=1), encoding="utf-8")


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.is_file():
        raise InputError(f"this is not a system: it has no {MANIFEST}. `hybrid finetune` writes one.", folder)
    try:
        content = json.loads(path.read_bytes())
        newer = content["format"] > FORMAT
    except (ValueError, KeyError, TypeError):
        raise InputError("this file is damaged. Restore it, or train again.", path) from None
    if newer:
        raise InputError(
            f"this system has format {content['format']}, and we read up to {FORMAT}. Upgrade hybrid.", path
        )
    return validated(content, Manifest, path)


def write_pool(folder: Path, pool: list[Example]) -> None:
    (folder / POOL).write_text(json.dumps([asdict(example) for example in pool]), encoding="utf-8")


def read_pool(folder: Path) -> list[Example]:
    try:
        return TypeAdapter(list[Example]).validate_python(json.loads((folder / POOL).read_bytes()))
    except (OSError, ValueError, ValidationError):
        raise InputError(
            "this file is missing or damaged. Restore it, or train again.", folder / POOL
        ) from None


def checksums(paths: Iterable[Path]) -> list[str]:
    sums = []
    for path in filter(Path.is_file, paths):
        with path.open("rb") as file:
            sums.append(hashlib.file_digest(file, "sha256").hexdigest())
    return sums


def model_folder_name(model: str) -> str:
    return Path(model).name if Path(model).is_absolute() else model.replace("/", "--")


def local_model(model: str, system: Path | None = None) -> str | None:
    """A base model in a bundle's own `models` folder, or in HYBRID_MODELS, is used before the hub's."""
    roots = system and system / MODELS, os.environ.get("HYBRID_MODELS")
    folders = (Path(root, model_folder_name(model)) for root in roots if root)
    return next((str(folder.resolve()) for folder in folders if folder.is_dir()), None)


def with_local_models(config: Config, system: Path | None = None) -> Config:
    if config.llm and not config.llm.served_as:  # a server knows the model by its name, not by our folder
        config = config.model_copy(
            update={"llm": config.llm.model_copy(update={"served_as": config.llm.model})}
        )
    return config.with_models(lambda model, revision: (local_model(model, system) or model, revision))


def system_folder(name: str | Path) -> Path:
    return STARTER if name == "starter" else Path(name).expanduser()


def find_system(name: str | Path | None = None) -> Path:
    """The named system; else HYBRID_SYSTEM; else the only one under systems/; else the starter."""
    why = ""
    if not name and (name := os.environ.get("HYBRID_SYSTEM")):
        why = ", from HYBRID_SYSTEM"
    if not name:
        found = sorted(path.parent for path in Path("systems").glob(f"[!.]*/{MANIFEST}"))
        if len(found) > 1:
            raise InputError(
                f"There are several systems: {', '.join(map(str, found))}. Choose one with --system."
            )
        name = found[0] if found else "starter"
    if name == "starter":
        log.info("Using the starter system%s. It was trained on research-only data.", why)
    else:
        log.info("Using the system in %s%s.", name, why)
    return system_folder(name)
