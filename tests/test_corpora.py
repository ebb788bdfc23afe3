import hashlib
import json
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from hybrid import InputError, corpora
from hybrid.ballots import Example, Sentence
from hybrid.labelled import Conventions
from hybrid.records import Opinion
from hybrid.rescaling import rescaler
from hybrid.training import material


@pytest.fixture
def root(tmp_path, monkeypatch):
    """A folder laid out like the official one, and a manifest that pins it."""
    for corpus in ("eng_restaurant", "rus_restaurant", "tat_restaurant"):
        for split in ("train", "dev"):
            aspect = "NULL" if (corpus, split) == ("eng_restaurant", "train") else "soup"
            quad = {"Aspect": aspect, "Category": "FOOD#QUALITY", "Opinion": "isn ' t hot", "VA": "5#16.5"}
            rows = [
                {"ID": f"{split}{n}", "Text": "soup isn ' t hot .", "Quadruplet": [quad]} for n in range(100)
            ]
            path = corpora.official_file(tmp_path / "source", corpus, split)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes("\r\n\r\n".join(map(json.dumps, rows)).encode())
    root = tmp_path / "source"
    sums = {
        p.relative_to(root).as_posix(): hashlib.sha256(p.read_bytes()).hexdigest()
        for p in root.rglob("*.jsonl")
    }
    pinned = corpora.manifest() | {"sha256": sums, "url": str(tmp_path / "nowhere")}
    monkeypatch.setattr(corpora, "manifest", lambda: pinned)
    monkeypatch.setattr(corpora, "cache_folder", lambda: tmp_path / "cache")
    return root


def test_fetch_over_http_once(root):
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=root)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        cache = corpora.fetch(f"http://127.0.0.1:{server.server_port}")
        server.shutdown()
    assert corpora.read_corpus(cache, "tat_restaurant") == corpora.read_corpus(root, "tat_restaurant")
    assert corpora.fetch() == cache


def test_a_changed_or_missing_file_is_refused(root):
    with pytest.raises(InputError, match="--from FOLDER"):
        corpora.fetch()
    corpora.official_file(root, "tat_restaurant", "dev").write_text("{}")
    with pytest.raises(InputError, match=r"tat_restaurant_dev_task3\.jsonl is not the pinned version"):
        corpora.fetch(str(root))


def test_translations_are_held_out_together(root):
    split = material.official(root, ["tat_restaurant"], joint=True).split
    held = {lang: {e.id for e in split.held_out if e.sentence.lang == lang} for lang in ("rus", "tat")}
    assert held["rus"] == held["tat"] and 15 < len(held["tat"]) < 35
    assert held["tat"].isdisjoint(example.id for example in split.lessons())
    assert split.train[0].sentence.lang == "tat"


def test_english_train_is_typed_again_and_dev_decides_on_implicit_terms(root):
    split = material.official(root, ["eng_restaurant"], joint=False).split
    assert (split.train[0].sentence.text, split.train[0].opinions[0].opinion_span) == (
        "soup isn't hot.",
        (5, 14),
    )
    conventions = Conventions.of(split)
    assert conventions.implicit == {"eng_restaurant": ()} and conventions.conforming(split.train) == []


def test_missing_data_is_named(root):
    with pytest.raises(InputError, match=r"jpn_hotel_train_alltasks\.jsonl: this file is missing"):
        material.official(root, ["jpn_hotel"], joint=True)
    with pytest.raises(InputError, match="--train FILE"):
        corpora.corpora_of("deu", None)


def test_train_ratings_move_to_devs_scale_phrase_by_phrase():
    def rated(phrase, valence, arousal):
        return Example(
            "", Sentence("", "eng", "restaurant"), (Opinion("soup", phrase, None, valence, arousal),)
        )

    train = [rated("superb", 8.9, 8), rated("fine", 6, 5), rated("bad", 3, 6)]
    moved = rescaler(train, [rated("Fine", 7, 4)] * 20)
    assert [moved(row).opinions[0] for row in train] == [
        rated(*after).opinions[0] for after in (("superb", 9, 7.5), ("fine", 6.5, 4.5), ("bad", 3, 6))
    ]
    assert list(map(rescaler(train, []), train)) == train
