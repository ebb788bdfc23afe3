"""`hybrid finetune`: train each voter, fit the ensemble and the rules, and write a system's folder."""

import logging
import shutil
from collections.abc import Mapping, Sequence
from contextlib import closing, nullcontext
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from hybrid.config import Config
from hybrid.ensemble.rules import RuleFile
from hybrid.errors import InputError
from hybrid.formats.yaml_file import write_yaml
from hybrid.labelled import Conventions, Split, digest
from hybrid.llm.model import LanguageModel
from hybrid.llm.prompts import Prompter
from hybrid.manifest import (
    MANIFEST,
    RULES,
    VOTERS,
    Manifest,
    checksums,
    local_model,
    with_local_models,
    write_pool,
)
from hybrid.store import BallotStore
from hybrid.system import System
from hybrid.text.domain import telling_terms
from hybrid.training.card import card
from hybrid.training.fitting import fit_ensemble, fit_rules, held_out_cases, held_out_scores
from hybrid.training.material import Material
from hybrid.training.reuse import reusable, unspoilt
from hybrid.training.teaching import Teaching, taught
from hybrid.voters.reader import ReaderRecipe
from hybrid.voters.recipe import Shared
from hybrid_finetune import hardware
from hybrid_serving.models import locate

log = logging.getLogger(__name__)


def check_destination(out: Path, *, overwrite: bool) -> None:
    if (out / MANIFEST).is_file():
        if not overwrite:
            raise InputError(
                "a finished system is already there. Add --overwrite, or choose another --out.", out
            )
    elif out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(
            "this exists and is not a system, so it will not be replaced. Choose another --out.", out
        )


def _pinned(model: str, revision: str | None) -> tuple[str, str | None]:
    """A folder by its full path; a hub model by the very commit that is trained on."""
    if Path(model).expanduser().is_dir():
        return str(Path(model).expanduser().resolve()), None
    return model, revision if local_model(model) else locate(model, revision).name


def _trainable(config: Config, split: Split) -> Config:
    """Without the voters whose languages have no label."""
    langs, voters = {example.sentence.lang for example in split.lessons() if example.opinions}, []
    for recipe in config.voters:
        if recipe.own_languages and langs.isdisjoint(recipe.own_languages):
            log.warning("%s is left out: no label is in %s.", recipe.name, " or ".join(recipe.own_languages))
        else:
            voters.append(recipe)
    return config.model_copy(update={"voters": tuple(voters)})


def _drawing_on(manifest: Manifest, other: Manifest, what: str) -> Manifest:
    return manifest.model_copy(
        update={
            "trained_on": f"{manifest.trained_on}; {what}",
            "research_only": manifest.research_only or other.research_only,
        }
    )


def _train_voters(
    manifest: Manifest, material: Material, reused: Mapping[str, Path], work: Path, draft: Path
) -> str:
    """Returns a digest of all that the voters' ballots depend on."""
    config, conventions, split = with_local_models(manifest.config), manifest.conventions, material.split
    pool, prompter = conventions.conforming(split.train + split.dev), None
    if config.llm:
        prompter = Prompter(
            LanguageModel(config.llm, retries=config.retries), pool, material.taxonomies, conventions
        )
    shared, data = (
        Shared(material.taxonomies, conventions, prompter),
        digest(split.train, split.dev, material.taxonomies, [(e.id, e.sentence) for e in split.taught]),
    )
    for recipe in config.voters:
        if recipe.name in reused:
            log.info("Reusing %s.", reused[recipe.name])
            if hardware.is_first_process():
                shutil.copytree(reused[recipe.name], draft / VOTERS / recipe.name)
            continue
        base = config.llm_of(recipe)
        recipe.train(
            split, shared, work / f"{recipe.name}-{digest(recipe, base, data)}", draft / VOTERS / recipe.name
        )
        hardware.release()
    if config.llm and hardware.is_first_process():
        write_pool(draft, pool)
    return digest(
        config.voters,
        config.llm,
        data,
        checksums(path for folder in reused.values() for path in sorted(folder.rglob("*"))),
    )


def _finish(manifest: Manifest, material: Material, draft: Path, store: BallotStore) -> Manifest:
    """Every score comes from the folder on disk, loaded as `predict` will load it."""
    manifest.write(draft)
    with System(draft) as system:
        for recipe in manifest.config.voters:
            recipe.study(system.election.shared, store, draft / VOTERS / recipe.name)
        cases = held_out_cases(system, material.split, store)
        manifest = fit_ensemble(system, cases)
        election = replace(system.election, ensemble=manifest.ensemble, cascade=manifest.cascade)
        rules = RuleFile(rules=tuple(fit_rules(election, manifest.config, cases, store)))
    write_yaml(draft / RULES, rules)
    manifest.write(draft)
    del system, election
    hardware.release()
    with System(draft) as system:
        manifest = manifest.model_copy(update={"scores": held_out_scores(system, cases, store)})
    manifest.write(draft)
    (draft / "README.md").write_text(card(manifest), encoding="utf-8")
    for weights in draft.rglob("*.safetensors"):  # they are written for their owner alone, whatever the umask
        shutil.copymode(draft / MANIFEST, weights)
    return manifest


def finetune(
    config: Config,
    material: Material,
    out: Path,
    *,
    overwrite: bool = False,
    reuse: Sequence[Path] = (),
    teaching: Teaching | None = None,
) -> Manifest | None:
    """Checkpoints lie beside `out` until it is finished. Of several processes, the first returns the manifest."""
    check_destination(out, overwrite=overwrite)
    out, split, first = out.resolve(), material.split, hardware.is_first_process()
    config = _trainable(config, split)
    manifest = Manifest(
        config=config.with_models(_pinned),
        conventions=Conventions.of(split),
        taxonomies=material.taxonomies,
        domain_terms={
            domain: terms
            for domain, terms in telling_terms(split.train + split.dev).items()
            if not material.taxonomies[domain].keywords
        },
        trained_on=material.description,
        held_out=digest(sorted(example.sentence.text for example in split.held_out)),
        research_only=material.research_only,
    )
    reused = {}
    for name, (folder, other) in reusable(reuse, manifest).items():
        reused[name] = folder
        if other.trained_on != material.description:
            manifest = _drawing_on(manifest, other, f"{name} alone on ({other.trained_on})")
    if teaching:
        if not any(isinstance(r, ReaderRecipe) and r.name not in reused for r in config.voters):
            raise InputError("Only a one-pass reader learns from --teacher, and there is none to train.")
        teacher = unspoilt(teaching.teacher, manifest)
        manifest = _drawing_on(manifest, teacher, f"text labelled by a {teacher.config.name} system")
    work = out.with_name(f".{out.name}.work")
    draft = work / "system"
    work.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(work / "lock").acquire(timeout=0) if first else nullcontext()
    except Timeout:
        raise InputError("another `hybrid finetune` is writing this system.", out) from None
    with lock:
        if first:
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
        log.info("Learning from %d rows; %d are held out.", len(split.train + split.dev), len(split.held_out))
        if teaching:
            split = replace(split, taught=taught(teaching, split, work / "teacher.sqlite"))
            hardware.release()
        settings = _train_voters(manifest, replace(material, split=split), reused, work, draft)
        hardware.leave_group()
        if not first:
            return None
        with closing(BallotStore(work / "ballots.sqlite", settings, retry=False)) as store:
            manifest = _finish(manifest, material, draft, store)
        check_destination(out, overwrite=overwrite)
        if out.exists():
            shutil.rmtree(work / "replaced", ignore_errors=True)
            out.rename(work / "replaced")
        draft.rename(out)
    shutil.rmtree(work)
    return manifest
