"""Drawing on finished systems in a new one, without letting its held-out rows leak in."""

from collections.abc import Sequence
from pathlib import Path

from hybrid.config import Config
from hybrid.errors import InputError
from hybrid.manifest import VOTERS, Manifest, read_manifest
from hybrid.training.material import OFFICIAL
from hybrid.voters.recipe import Recipe


def unspoilt(folder: Path, new: Manifest) -> Manifest:
    """The manifest of a system that cannot have learnt the new one's held-out rows."""
    old = read_manifest(folder)
    official = all(manifest.trained_on.startswith(OFFICIAL) for manifest in (old, new))
    if not (official or old.held_out == new.held_out):
        raise InputError(
            "this system held out other rows, so it may know the ones that the ensemble is fitted on. "
            "Train both on the official corpora, or with the same --dev file.",
            folder,
        )
    if old.conventions.task != new.conventions.task:
        raise InputError(
            f"this system learnt task {old.conventions.task}, and these labels are for {new.conventions.task}.",
            folder,
        )
    return old


def _build(recipe: Recipe, config: Config) -> object:
    return recipe.model_dump(exclude={"name"}), config.llm_of(recipe)


def reusable(folders: Sequence[Path], new: Manifest) -> dict[str, tuple[Path, Manifest]]:
    """For each voter that one of these systems has under the same settings: its folder, and that system."""
    found: dict[str, tuple[Path, Manifest]] = {}
    for folder in folders:
        old, before = unspoilt(folder, new), len(found)
        for theirs in old.config.voters:
            alike = (r.name for r in new.config.voters if _build(r, new.config) == _build(theirs, old.config))
            name = next((name for name in alike if name not in found), None)
            if name and (trained := folder / VOTERS / theirs.name).is_dir():
                found[name] = trained, old
        if len(found) == before:
            raise InputError(
                "no trained voter of this system has the settings of one that the config still needs. "
                "Its own are in its system.json.",
                folder,
            )
    return found
