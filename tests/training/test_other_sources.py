"""`--reuse`, `--teacher` and `--extra`."""

import json
import random
from collections import Counter
from dataclasses import replace

import pytest
import torch
import yaml
from safetensors.torch import load_file

import hybrid
from hybrid import InputError, Row
from hybrid.ballots import Ballot, Example, Vote
from hybrid.config import Config
from hybrid.curriculum import replayed
from hybrid.encoders.labels import Labels
from hybrid.encoders.objective import Objective, targets
from hybrid.encoders.passages import Passages
from hybrid.encoders.span_pair import SpanPair
from hybrid.encoders.training import encoder_of
from hybrid.ensemble.calibration import Calibrated, Scale
from hybrid.labelled import Split
from hybrid.manifest import read_manifest
from hybrid.taxonomy import built_in
from hybrid.training import material, run
from hybrid.training.teaching import Teaching, taught
from hybrid.voters.reader import ReaderRecipe
from hybrid_data import SAMPLE
from tests.scripted import example, sentence

LABELS = SAMPLE / "labelled.jsonl"
ROWS = [json.loads(line) for line in LABELS.read_bytes().splitlines()]
QUAD = {"Aspect": "soup", "Category": "FOOD#QUALITY", "Opinion": "cold", "VA": "3#6"}


def written(path, rows):
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


def config(*voters):
    return Config.model_validate({"voters": voters})


def test_a_reused_voter_is_copied_and_the_others_are_trained(tiny_reader, reader_system, tmp_path):
    new = tiny_reader | {"name": "new", "schedule": tiny_reader["schedule"] | {"epochs": 1}}
    source = material.own(LABELS, LABELS, None, None, None)
    manifest = run.finetune(
        config(new, tiny_reader | {"name": "old"}), source, tmp_path / "out", reuse=[reader_system]
    )
    old = read_manifest(reader_system).scores
    assert {corpus: own["old"] for corpus, own in manifest.scores.items()} == {
        corpus: own["reader"] for corpus, own in old.items()
    }
    assert (tmp_path / "out/voters/new/weights.safetensors").is_file()


@pytest.mark.parametrize(
    ("dev", "changes", "cause"),
    [(None, {}, "held out other rows"), (LABELS, {"size": 32}, "no trained voter")],
)
def test_a_system_that_cannot_be_reused_is_refused(tiny_reader, reader_system, tmp_path, dev, changes, cause):
    source = material.own(LABELS, dev, None, None, None)
    with pytest.raises(InputError, match=cause):
        run.finetune(config(tiny_reader | changes), source, tmp_path / "out", reuse=[reader_system])
    assert not list(tmp_path.iterdir())


def test_a_student_learns_from_its_teacher_what_its_own_labels_lack(tiny_reader, hybrid_command, tmp_path):
    def rows(aspect, opinion, days):
        text, quad = f"The {aspect} was {opinion} on day {{}}.", QUAD | {"Aspect": aspect, "Opinion": opinion}
        return [{"Text": text.format(day), "Lang": "eng", "Quadruplet": [quad]} for day in days]

    soup = rows("soup", "cold", range(20))
    wine = [row | {"Text": "Sour wine, " + row["Text"][-7:]} for row in rows("wine", "sour", range(20))]
    dev = written(tmp_path / "dev.jsonl", rows("soup", "cold", range(20, 26)))
    everything = material.own(written(tmp_path / "all.jsonl", soup + wine), dev, None, None, None)
    run.finetune(config(tiny_reader), everything, tmp_path / "teacher")
    (tmp_path / "tiny.yaml").write_text(yaml.safe_dump({"voters": [tiny_reader]}))
    (tmp_path / "text.csv").write_text("Text,Lang\n" + "".join(f'"{row["Text"]}",eng\n' for row in wine))
    written(tmp_path / "soup.jsonl", soup)
    command = "finetune --train soup.jsonl --dev dev.jsonl --config tiny.yaml --out student"
    done = hybrid_command(*command.split(), "--teacher", "teacher", "--unlabelled", "text.csv", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    (record,) = hybrid.load(tmp_path / "student").predict([wine[3]["Text"]], "eng")
    assert [(o.aspect, o.opinion) for o in record.opinions] == [("wine", "Sour")]


def test_a_teacher_labels_no_held_out_text_and_says_what_it_cannot_read(reader_system, tmp_path, caplog):
    split = material.own(LABELS, LABELS, None, None, None).split
    held = Row(1, ROWS[0]["Text"].upper(), ROWS[0]["Lang"], presplit=True)
    rows = [held, Row(2, "Lovely soup.", "eng"), Row(3, "Soupe froide.", "fra")]
    examples = taught(Teaching(reader_system, rows), split, tmp_path / "ballots")
    assert [one.sentence.text for one in examples] == ["Lovely soup."]
    assert "1 unlabelled rows are left out" in caplog.text
    with pytest.raises(InputError, match="no review for the teacher"):
        taught(Teaching(reader_system, []), split, tmp_path / "ballots")
    with pytest.raises(InputError, match="has no laptop reviews"):
        laptop = Teaching(reader_system, [Row(1, "Dim screen.", "eng", "laptop")])
        taught(laptop, Split((example("cold soup", ("soup", "cold")),)), tmp_path / "ballots")


def test_beliefs_share_each_pairs_confidence_among_its_categories():
    rng, text = random.Random(0), sentence("ab cd ef")
    panel = Calibrated(voters=("a", "b"), scales={"pair": Scale(weights=(0.6, 0.4, 0, 0, 0), cut=0)})
    for _ in range(50):
        ballots = [
            Ballot(
                tuple(
                    Vote((0, 2), opinion, category, 5, 5, None, score, rng.random())
                    for opinion, score in (((3, 5), rng.random()), ((6, 8), rng.random()))
                    for category in rng.sample("XYZ", rng.randrange(3))
                )
            )
            for _ in panel.voters
        ]
        beliefs = panel.beliefs(text, ballots)
        assert {(v.opinion, v.category) for v, _ in beliefs} == {
            (v.opinion, v.category) for ballot in ballots for v in ballot.votes
        }
        for one in panel.judge(text, ballots, "pair"):
            shared = sum(p for vote, p in beliefs if vote.opinion == one.vote.opinion)
            assert shared == pytest.approx(one.confidence)


def test_a_reader_comes_to_doubt_what_its_teacher_doubts(tiny_reader):
    recipe = ReaderRecipe.model_validate(tiny_reader)
    row = example("cold soup, sour wine", ("soup", "cold"), ("wine", "sour"))
    row = replace(row, opinions=(row.opinions[0], replace(row.opinions[1], confidence=0.3)))
    labels, passages = Labels().extended([row], built_in()), Passages([row.sentence], recipe.vocabulary())
    batch = targets([row], passages, passages.batches(99)[0], labels)
    torch.manual_seed(0)
    network = SpanPair(encoder_of(recipe), labels, 32).eval()
    objective, optimiser = Objective(network, 0, 0), torch.optim.Adam(network.parameters(), 3e-3)
    for _ in range(150):
        optimiser.zero_grad()
        objective(**batch)["loss"].backward()
        optimiser.step()
    logits, _ = network.span_logits(network.units(network.encode(batch), batch), batch["sizes"])
    assert logits[0].sigmoid().topk(3, dim=0).values.T.tolist() == [pytest.approx([1, 0.3, 0], abs=0.1)] * 2


def test_extra_labels_are_certain_have_their_own_style_and_skip_held_out_text(tmp_path):
    def file(name, *texts, entries=(QUAD | {"Confidence": 0.4},), key="Quadruplet", lang="eng"):
        return written(tmp_path / name, [{"Text": text, "Lang": lang, key: entries} for text in texts])

    source = material.own(file("a.jsonl", "cold soup"), file("b.jsonl", "soup, cold"), None, None, None)
    more = material.with_extra(source, file("c.jsonl", "Soup, cold", "The soup is cold"))
    assert [(e.sentence.text, e.sentence.style, e.opinions[0].confidence) for e in more.split.train] == [
        ("cold soup", "", None),
        ("The soup is cold", "extra", None),
    ]
    assert more.description == "a.jsonl; c.jsonl"
    with pytest.raises(InputError, match="no labelled opinion"):
        material.with_extra(source, file("empty.jsonl"))
    with pytest.raises(InputError, match="rows of rus_restaurant"):
        material.with_extra(source, file("d.jsonl", "cold soup", lang="rus"))
    with pytest.raises(InputError, match="labelled for task 1"):
        rated = file("e.jsonl", "soup", entries=[{"Aspect": "soup", "VA": "3#6"}], key="Aspect_VA")
        material.with_extra(source, rated)


def test_keep_blends_the_first_weights_into_the_last(tiny_reader, reader_system, tmp_path):
    source, weights = material.own(LABELS, LABELS, None, None, None), "voters/reader/weights.safetensors"
    for name, keep in (("last", 0), ("blend", 0.25)):
        recipe = tiny_reader | {"start_from": str(reader_system / "voters/reader"), "keep": keep}
        run.finetune(config(recipe).with_epochs(1), source, tmp_path / name)
    first, last, blend = (
        load_file(folder / weights)["span.weight"].float()
        for folder in (reader_system, tmp_path / "last", tmp_path / "blend")
    )
    assert not torch.allclose(first, last, atol=1e-3)
    assert torch.allclose(blend, 0.25 * first + 0.75 * last, atol=3e-4)


def test_replay_thins_the_train_file_alone():
    def rows(name, style=""):
        return tuple(Example(name, sentence("soup")._replace(style=style), ()) for _ in range(400))

    split = Split(rows("train") + rows("extra", "extra"), rows("dev"), rows("held"), rows("taught"))
    drawn = Counter(row.id for row in replayed(split, 0.25, random.Random(0)))
    assert drawn == {"train": pytest.approx(100, abs=25), "extra": 400, "dev": 800, "taught": 400}
