import json
import os
import socket
import subprocess
import sys

import pytest
import yaml

import hybrid
from hybrid import InputError, Row
from hybrid.config import Config, load_config, presets
from hybrid.manifest import read_manifest
from hybrid.training import choice, material, run
from hybrid_data import SAMPLE

QUAD = {"Aspect": "soup", "Category": "FOOD#QUALITY", "Opinion": "cold", "VA": "3#6"}


def labels(folder, count, name="Quadruplet", entry=QUAD):
    rows = [{"ID": n, "Text": f"The soup was cold on day\u2028{n}.", name: [entry]} for n in range(count)]
    path = folder / "labels.jsonl"
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")
    return path


def brief(tiny_reader, **changes):
    return Config.model_validate({"voters": [tiny_reader | changes]}).with_epochs(25)


def test_the_qwen_path_scores_every_voter_and_stores_the_adapter(llm_system):
    manifest = read_manifest(llm_system)
    own = manifest.scores["eng_restaurant"]
    assert set(own) == {
        "reader",
        "extractor",
        "prompted-bigram",
        "prompted-trigram",
        "prompted-word",
        "ensemble",
        "system",
    }
    assert own["ensemble"] == max(score for name, score in own.items() if name != "system") > 0
    assert (llm_system / "voters/extractor/adapter_model.safetensors").is_file()
    assert yaml.safe_load((llm_system / "rules.yaml").read_bytes()) == {"rules": []}
    assert not list(llm_system.parent.glob(".*work"))


@pytest.mark.parametrize(
    ("name", "entry", "task", "refused"),
    [
        ("Triplet", {"Aspect": "soup", "Opinion": "cold", "VA": "3#6"}, "2", "3"),
        ("Triplet", {"Aspect": "soup", "Opinion": "cold", "Polarity": "NEG"}, "aste", "2"),
        ("Aspect_VA", {"Aspect": "soup", "VA": "3#6"}, "1", "aste"),
    ],
)
def test_it_learns_whichever_task_the_file_is_labelled_for(tiny_reader, tmp_path, name, entry, task, refused):
    source = material.own(labels(tmp_path, 40, name, entry), None, None, None, None)
    run.finetune(brief(tiny_reader), source, tmp_path / "out")
    system = hybrid.load(tmp_path / "out")
    (record,) = system.predict([Row("a", "The soup was cold on day 99.", aspects=("soup",))])
    assert (record.task, [(o.aspect, o.polarity) for o in record.opinions]) == (task, [("soup", "negative")])
    with pytest.raises(InputError, match="labels let it answer"):
        system.predict(["Fine"], task=refused)


def test_continuing_keeps_what_was_learnt_and_adds_a_new_category(tiny_reader, reader_system, tmp_path):
    path = labels(tmp_path, 1, entry=QUAD | {"Category": "broth#warmth"})
    config = brief(tiny_reader, start_from=str(reader_system / "voters/reader"), schedule={"lora_rank": 0})
    manifest = run.finetune(
        config.with_epochs(1), material.own(path, None, "eng", "restaurant", None), tmp_path / "out"
    )
    assert "BROTH#WARMTH" in manifest.taxonomies["restaurant"].names() and manifest.scores == {}
    texts = [json.loads(line)["Text"] for line in (SAMPLE / "labelled.jsonl").read_bytes().splitlines()[:6]]
    before, after = (
        {
            o.key("2")
            for record in hybrid.load(folder).predict(texts, "eng", "restaurant")
            for o in record.opinions
        }
        for folder in (reader_system, tmp_path / "out")
    )
    assert before & after


def test_with_two_examples_the_llm_pipeline_works_and_with_none_it_says_so(tiny_qwen, tmp_path):
    config = Config.model_validate(
        {"llm": {"model": str(tiny_qwen)}, "voters": [{"kind": "prompted"}], "ensemble": "equal"}
    )
    manifest = run.finetune(
        config, material.own(labels(tmp_path, 2), None, "eng", None, None), tmp_path / "out"
    )
    assert len(manifest.ensemble.for_corpus("eng_restaurant")[0].voters) == 3
    assert len(hybrid.load(tmp_path / "out").election.shared.prompter.pool) == 2
    with pytest.raises(InputError, match=r"labels\.jsonl"):
        material.own(labels(tmp_path, 0), None, "eng", None, None)


def test_examples_that_do_not_fit_are_counted_and_none_left_stops_it(tiny_qwen, tmp_path, caplog):
    config = Config.model_validate(
        {"llm": {"model": str(tiny_qwen)}, "voters": [{"kind": "extractor", "max_length": 8}]}
    )
    with pytest.raises(InputError, match="No example is left"):
        run.finetune(config, material.own(labels(tmp_path, 3), None, "eng", None, None), tmp_path / "out")
    assert "3 of 3 examples do not fit in 8 tokens" in caplog.text
    assert not (tmp_path / "out").exists()


def test_whole_reviews_are_learnt_as_sentences_unless_an_opinion_spans_two(tmp_path):
    texts = ["We came at noon. The soup was cold.", "I had the soup. It was cold."]
    (tmp_path / "own.jsonl").write_text(
        "\n".join(json.dumps({"Text": text, "Quadruplet": [QUAD]}) for text in texts)
    )
    train = material.own(tmp_path / "own.jsonl", None, None, None, None).split.train
    assert [(e.sentence.text, [o.opinion_span for o in e.opinions]) for e in train] == [
        ("We came at noon.", []),
        ("The soup was cold.", [(13, 17)]),
        (texts[1], [(23, 27)]),
    ]


def test_two_processes_share_the_training_and_the_first_writes_the_system(tiny_reader, tmp_path):
    (tmp_path / "tiny.yaml").write_text(yaml.safe_dump(brief(tiny_reader).model_dump(mode="json")))
    with socket.create_server(("127.0.0.1", 0)) as free:
        group = ["--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={free.getsockname()[1]}"]
    command = [
        "-m",
        "hybrid",
        "finetune",
        "--train",
        labels(tmp_path, 40),
        "--lang",
        "eng",
        "--config",
        "tiny.yaml",
    ]
    done = subprocess.run(
        [sys.executable, "-m", "torch.distributed.run", *group, *command],
        cwd=tmp_path,
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo", "CUDA_VISIBLE_DEVICES": ""},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("The system is in") == 1
    assert read_manifest(tmp_path / "systems/eng").scores["eng_restaurant"]["system"] > 0.5


def test_a_failed_prediction_that_is_fed_back_does_not_teach_no_opinion(tmp_path):
    path = labels(tmp_path, 1)
    with path.open("a") as file:
        file.write(json.dumps({"ID": "x", "Text": "Awful tea.", "Status": "failed", "Quadruplet": []}))
    assert [example.id for example in material.read_examples(path, "eng", None)] == ["0"]


def test_nothing_is_replaced_unasked(reader_system, tmp_path):
    with pytest.raises(InputError, match="--overwrite"):
        run.check_destination(reader_system, overwrite=False)
    (tmp_path / "notes.txt").touch()
    with pytest.raises(InputError, match="not a system"):
        run.check_destination(tmp_path, overwrite=True)


@pytest.mark.parametrize(
    ("gpu", "vllm", "name"),
    [
        (0, True, "reader"),
        (16, True, "reader-large"),
        (23.6, False, "reader-large"),
        (23.6, True, "qwen-8b"),
        (79.2, True, "qwen-32b"),
    ],
)
def test_the_preset_follows_the_hardware(monkeypatch, gpu, vllm, name):
    monkeypatch.setattr(choice, "vllm_installed", lambda: vllm)
    assert choice.choose_config(None, gpu).name == name


def test_presets_load_and_one_that_cannot_fit_is_refused():
    assert [load_config(name).name for name in presets()] == presets()
    assert load_config("qwen-32b").voters == load_config("qwen-8b").voters
    with pytest.raises(InputError, match="needs a GPU with 74 GiB"):
        choice.choose_config("qwen-32b", 24)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("voters: [{kind: prompted}]", "`llm` section"),
        ("extends: small\nepochs: 3", "epochs: Extra"),
        ("a: [", "not valid YAML"),
    ],
)
def test_a_bad_config_names_its_fault(tmp_path, text, cause):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        load_config(str(tmp_path / "mine.yaml"))
