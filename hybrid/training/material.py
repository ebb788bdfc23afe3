"""What a system is trained on: the official corpora, or the user's own labels."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from hybrid import corpora
from hybrid.ballots import Example, Sentence
from hybrid.errors import InputError
from hybrid.formats.dimabsa import official_name
from hybrid.formats.labelled import LabelledRow, read_labelled
from hybrid.formats.source import FileOptions
from hybrid.labelled import EXTRA, Conventions, Split, by_sentence, is_located, located, lot
from hybrid.taxonomy import Taxonomy, built_in
from hybrid.text.fold import fold
from hybrid.text.language import LANGUAGES, detect_language, language_code

log = logging.getLogger(__name__)

OFFICIAL = "DimABSA train + dev"
_HELD_OUT_SHARE, _HELD_OUT_MOST = 0.15, 1000
_LEARNABLE = ("1", "2", "3", "aste")


@dataclass(frozen=True)
class Material:
    split: Split
    taxonomies: dict[str, Taxonomy]
    description: str
    research_only: bool = False


def official(root: Path, wanted: Sequence[str], *, joint: bool) -> Material:
    """The wanted corpora first; with `joint`, also every other one that `root` holds."""
    present = [
        name
        for name in corpora.corpora_of("all", None)
        if corpora.official_file(root, name, "train").is_file()
    ]
    names = list(
        dict.fromkeys(
            [*([name for name in wanted if name in present] or wanted), *(present if joint else ())]
        )
    )
    split = sum((corpora.read_corpus(root, name) for name in names), Split())
    if not split.train:
        raise InputError(f"there are no training rows for {', '.join(names)}.", root)
    taxonomies = {name[4:]: built_in()[name[4:]] for name in names}
    return Material(split, taxonomies, f"{OFFICIAL}: {', '.join(names)}", research_only=True)


def _likely_domain(rows: Sequence[LabelledRow]) -> str:
    """The built-in domain whose taxonomy has nearly all of the labels' categories."""
    used = [opinion.category.upper() for row in rows for opinion in row.opinions if opinion.category]
    shares = {name: sum(map(set(own.names()).__contains__, used)) for name, own in built_in().items()}
    best = max(shares, key=shares.__getitem__)
    return best if used and shares[best] >= 0.9 * len(used) else "custom"


def read_examples(
    path: Path, lang: str | None, domain: str | None, options: FileOptions | None = None
) -> list[Example]:
    """A labelled file's rows, each with its language and domain, and its terms located."""
    rows, name = (
        [row for row in read_labelled(path, options) if row.opinions or not row.failed],
        official_name(path),
    )
    lang = lang or (name.lang if name else None)
    domain = domain or (name.domain if name else _likely_domain(rows))
    style = (
        corpora.manifest()["corpora"].get(f"{name.lang}_{name.domain}", "")
        if name and name.split == "train"
        else ""
    )
    for row in rows:
        if row.text is None:
            raise InputError("this row has no text. Name its column with --text-column.", path, row.line)
        if row.opinions and row.task not in _LEARNABLE:
            raise InputError(
                "an opinion needs VA, or an Opinion and a Polarity, to be learnt from.", path, row.line
            )
    # One short row is too little to go by, so the file's main languages are found first.
    unnamed = [] if lang else [row.text or "" for row in rows if not row.lang]
    guesses = Counter(detect_language(text, LANGUAGES) for text in unnamed)
    main = [code for code, count in guesses.most_common() if code in LANGUAGES or count >= len(unnamed) / 10]
    main = [code for code in main if guesses[code] >= len(unnamed) / 50] or list(guesses)
    examples = []
    for row in rows:
        code = language_code(row.lang or lang or detect_language(row.text or "", main))
        code = code if row.lang or lang or code in main else main[0]
        sentence = Sentence(row.text or "", code, (row.domain or domain).strip().lower(), style=style)
        examples.append(located(row.id, sentence, row.opinions, row.task))
    lost = [row.line for row, e in zip(rows, examples, strict=True) if not all(map(is_located, e.opinions))]
    if lost:
        log.warning(
            "%s: %d rows have a term that is not in their text, first on line %d. Those opinions are left out.",
            path,
            len(lost),
            lost[0],
        )
    return examples


def _taxonomies(examples: Sequence[Example], given: Taxonomy | None) -> dict[str, Taxonomy]:
    """Each domain's own taxonomy, widened by the categories that the labels use."""
    taxonomies = {}
    for domain in dict.fromkeys(example.sentence.domain for example in examples):
        base = given if given and given.domain == domain else built_in().get(domain, Taxonomy(domain=domain))
        used = {o.category for e in examples if e.sentence.domain == domain for o in e.opinions if o.category}
        extra = dict.fromkeys(sorted(used - set(base.names())), "")
        taxonomies[domain] = base.model_copy(update={"categories": base.categories | extra})
    return taxonomies


def _held_out(examples: Sequence[Example]) -> Split:
    """Rows with the same text stay on one side."""
    texts = sorted({fold(example.sentence.text).text for example in examples}, key=lot)
    held = set(texts[: min(_HELD_OUT_MOST, int(_HELD_OUT_SHARE * len(texts)))])
    sides = [fold(example.sentence.text).text in held for example in examples]
    train, held_out = (
        tuple(e for e, side in zip(examples, sides, strict=True) if side == out) for out in (False, True)
    )
    return Split(train, held_out=held_out)


def _companion(
    path: Path, train: Sequence[Example], lang: str | None, domain: str | None, options: FileOptions | None
) -> list[Example]:
    """A second labelled file, whose rows belong to the corpora that are trained on."""
    known, first = {example.sentence.corpus for example in train}, train[0].sentence
    examples = read_examples(path, first.lang if len(known) == 1 else lang, domain, options)
    if strangers := {example.sentence.corpus for example in examples} - known:
        raise InputError(
            f"it has rows of {', '.join(sorted(strangers))}, and the training data has none.", path
        )
    return examples


def with_extra(material: Material, path: Path, options: FileOptions | None = None) -> Material:
    """Labels by another hand. They get a style of their own, so that predictions keep the main labels' ways."""
    split, taxonomies = material.split, material.taxonomies
    examples = _companion(
        path, split.train, None, next(iter(taxonomies)) if len(taxonomies) == 1 else None, options
    )
    task = Conventions.of(split).task
    if other := {example.task for example in examples if example.opinions} - {task}:
        raise InputError(f"it is labelled for task {min(other)}, and the training data for {task}.", path)
    extra = tuple(
        replace(example, sentence=example.sentence._replace(style=EXTRA))
        for example in by_sentence(e for e in examples if not split.holds_out(e.sentence))
        if not split.holds_out(example.sentence)
    )
    if not any(is_located(opinion) for example in extra for opinion in example.opinions):
        raise InputError(
            "there is no labelled opinion in this file to learn from, outside the held-out rows.", path
        )
    return replace(
        material,
        split=replace(split, train=split.train + extra),
        description=f"{material.description}; {path.name}",
        research_only=material.research_only or official_name(path) is not None,
    )


def own(
    train: Path,
    dev: Path | None,
    lang: str | None,
    domain: str | None,
    taxonomy: Taxonomy | None,
    options: FileOptions | None = None,
) -> Material:
    """A dev file is held out whole. Without one, a share of the training rows is."""
    examples = read_examples(train, lang, domain or (taxonomy.domain if taxonomy else None), options)
    if not any(is_located(opinion) for example in examples for opinion in example.opinions):
        raise InputError("there is no labelled opinion in this file to learn from.", train)
    split, official_file = _held_out(examples), official_name(train) is not None
    if dev:
        held_out = _companion(dev, examples, lang, domain or examples[0].sentence.domain, options)
        split = Split(tuple(examples), held_out=tuple(held_out))
    if not official_file:
        split = Split(by_sentence(split.train), held_out=by_sentence(split.held_out))
    return Material(split, _taxonomies(split.train + split.held_out, taxonomy), train.name, official_file)
