"""The official DimABSA corpora: fetching them, and reading them for training."""

import hashlib
import logging
from functools import cache
from pathlib import Path
from typing import Any

import platformdirs

from hybrid.ballots import Example, Sentence
from hybrid.errors import InputError
from hybrid.formats.labelled import read_labelled
from hybrid.formats.yaml_file import load_yaml
from hybrid.labelled import Split, located, reserve
from hybrid.rescaling import rescaler
from hybrid_data import CORPUS_MANIFEST

log = logging.getLogger(__name__)

TERMS = "The DimABSA corpora (Lee et al., 2026) are for research only, and may not be redistributed."
_HELD_OF_TRAIN, _HELD_OF_DEV = 1 / 20, 1 / 5


@cache
def manifest() -> Any:
    return load_yaml(CORPUS_MANIFEST)


def cache_folder() -> Path:
    return platformdirs.user_cache_path("hybrid") / "dimabsa"


def _content(source: str, name: str) -> bytes:
    import httpx

    try:
        if source.startswith(("http://", "https://")):
            return httpx.get(f"{source}/{name}", follow_redirects=True, timeout=60).raise_for_status().content
        return Path(source, name).read_bytes()
    except (httpx.HTTPError, OSError) as error:
        raise InputError(
            f"Cannot get {name} from {source}: {error}. On a machine without a network, copy the folder "
            "task-dataset/track_a of github.com/DimABSA/DimABSA2026, and run `hybrid data fetch --from FOLDER`."
        ) from None


def fetch(source: str | None = None) -> Path:
    """Bring every file that is missing or damaged into the user's cache, from the authors or from a folder."""
    for name, checksum in manifest()["sha256"].items():
        path = cache_folder() / name
        if path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == checksum:
            continue
        log.info("Fetching %s", name)
        content = _content(source or manifest()["url"], name)
        # Git on Windows checks text out with other line ends.
        forms = content, content.replace(b"\r\n", b"\n")
        matching = [form for form in forms if hashlib.sha256(form).hexdigest() == checksum]
        if not matching:
            raise InputError(
                f"{name} is not the pinned version, {manifest()['url']}/{name}: its checksum differs."
            )
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(matching[0])
    return cache_folder()


def corpora_of(lang: str, domain: str | None) -> list[str]:
    names = [
        name for name in manifest()["corpora"] if lang in ("all", name[:3]) and domain in (None, name[4:])
    ]
    if not names:
        raise InputError(
            f"There is no official corpus for --lang {lang}{f' --domain {domain}' if domain else ''}. "
            f"There are {', '.join(manifest()['corpora'])}; for your own labels, use --train FILE."
        )
    return names


def official_file(root: Path, corpus: str, split: str, task: str = "3") -> Path:
    name = f"{corpus}_train_alltasks.jsonl" if split == "train" else f"{corpus}_{split}_task{task}.jsonl"
    return root / f"subtask_{task}" / corpus[:3] / name


def read_corpus(root: Path, corpus: str) -> Split:
    """Train and dev, with a twentieth and a fifth of them held out by ID. Test files are never opened."""
    lang, _, domain = corpus.partition("_")

    def examples(path: Path, style: str = "") -> list[Example]:
        return [
            located(row.id, Sentence(row.text or "", lang, domain, style=style), row.opinions, row.task)
            for row in read_labelled(path)
        ]

    train = official_file(root, corpus, "train")
    if not train.is_file():
        raise InputError(
            "this file is missing. --data takes a folder laid out as `hybrid data fetch` does.", train
        )
    dev_files = [path for task in "31" if (path := official_file(root, corpus, "dev", task)).is_file()]
    dev = [example for path in dev_files for example in examples(path)]
    rows = examples(train, manifest()["corpora"][corpus])
    known = reserve(rows, dev, _HELD_OF_TRAIN, _HELD_OF_DEV)
    return reserve(map(rescaler(known.train, known.dev), rows), dev, _HELD_OF_TRAIN, _HELD_OF_DEV)
