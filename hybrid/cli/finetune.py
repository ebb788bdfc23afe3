"""`hybrid finetune`"""

import logging
from pathlib import Path
from typing import Annotated

import typer

from hybrid.cli import options
from hybrid.errors import InputError


def finetune(
    lang: Annotated[
        str | None, typer.Option(help="eng, jpn, rus, tat, ukr, zho or all; any language with --train.")
    ] = None,
    domain: options.DomainOption = None,
    data: Annotated[
        Path | None, typer.Option(help="The official corpora's folder. By default they are fetched.")
    ] = None,
    train: Annotated[Path | None, typer.Option(help="A file of your own labels.")] = None,
    dev: Annotated[Path | None, typer.Option(help="Labels to hold out. By default, 15% of --train.")] = None,
    config: Annotated[
        str | None, typer.Option(help="A preset or a YAML file. By default, chosen by the hardware.")
    ] = None,
    epochs: Annotated[int | None, typer.Option(min=1, help="For every voter that is trained.")] = None,
    out: Annotated[Path | None, typer.Option(help="The system's folder. By default systems/LANG.")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace a finished system.")] = False,
    from_scratch: Annotated[
        bool, typer.Option("--from-scratch", help="Do not continue from the starter.")
    ] = False,
    extra: Annotated[
        Path | None, typer.Option(help="More labels, by another hand or by a model, to learn from too.")
    ] = None,
    reuse: Annotated[
        list[str] | None, typer.Option(help="A system whose voters need not be trained again; repeat it.")
    ] = None,
    teacher: Annotated[str | None, typer.Option(help="A system to distil into the readers.")] = None,
    unlabelled: Annotated[Path | None, typer.Option(help="Reviews for --teacher to label.")] = None,
    taxonomy: options.TaxonomyOption = None,
    text_column: options.TextColumnOption = None,
    id_column: options.IdColumnOption = None,
    encoding: options.EncodingOption = None,
    sheet: options.SheetOption = None,
) -> None:
    """Train a system on the official corpora or on your own labels. The same command resumes."""
    if not (lang or train):
        raise InputError("Give --lang for the official corpora, or --train FILE for your own labels.")
    if (train and data) or (not train and (dev or taxonomy)):
        raise InputError("--data goes with the official corpora; --dev and --taxonomy go with --train.")
    if bool(teacher) != bool(unlabelled):
        raise InputError("--teacher and --unlabelled go together: the one labels the other.")
    from hybrid import corpora
    from hybrid.formats.reviews import open_reviews
    from hybrid.formats.source import FileOptions
    from hybrid.manifest import system_folder
    from hybrid.taxonomy import read_taxonomy
    from hybrid.text.language import language_code
    from hybrid.training import choice, material, run
    from hybrid.training.card import score_table
    from hybrid.training.teaching import Teaching
    from hybrid_finetune.hardware import gpu_gigabytes

    lang, domain = lang and language_code(lang), domain and domain.strip().lower()
    recipe = choice.choose_config(config, gpu_gigabytes())
    stated = FileOptions(text_column, id_column, encoding=encoding, sheet=sheet)
    if train:
        described = read_taxonomy(taxonomy) if taxonomy else None
        source = material.own(train, dev, None if lang == "all" else lang, domain, described, stated)
        if not from_scratch:
            recipe, source = choice.from_starter(recipe, source)
        langs = {example.sentence.lang for example in source.split.train}
        lang = lang or (langs.pop() if len(langs) == 1 else "all")
    else:
        wanted = corpora.corpora_of(lang or "all", domain)
        if not (recipe.joint or domain or lang == "all" or recipe.gpu_gb) and len(wanted) > 1:
            logging.getLogger(__name__).info(
                "Training on %s alone; --domain chooses among %s.", wanted[0], ", ".join(wanted)
            )
            wanted = wanted[:1]
        source = material.official(data or corpora.fetch(), wanted, joint=recipe.joint)
    if extra:
        source = material.with_extra(source, extra, stated)
    teaching = None
    if teacher and unlabelled:
        with open_reviews(unlabelled, stated) as reviews:
            teaching = Teaching(system_folder(teacher), list(reviews))
    out = out or Path("systems", lang or "all")
    if manifest := run.finetune(
        recipe.with_epochs(epochs) if epochs else recipe,
        source,
        out,
        overwrite=overwrite,
        reuse=list(map(system_folder, reuse or ())),
        teaching=teaching,
    ):
        print(f"{score_table(manifest)}\n\nThe system is in {out}.")
