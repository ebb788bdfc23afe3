import json
import shutil
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

import hybrid
from hybrid import InputError, Row
from hybrid.ballots import Ballot, Sentence
from hybrid.config import load_config
from hybrid.evaluation.metrics import scores
from hybrid.formats.labelled import read_labelled
from hybrid.manifest import find_system, read_manifest, with_local_models
from hybrid.store import BallotStore
from hybrid_data import SAMPLE, STARTER
from hybrid_serving.engine import Completion, EngineError
from tests.scripted import ScriptedEngine

LABELLED = read_labelled(SAMPLE / "labelled.jsonl")
ROWS = [Row(row.id, row.text, row.lang, row.domain) for row in LABELLED]
AWKWARD = [
    json.loads(line) for line in (Path(__file__).parent / "cases/reviews.jsonl").read_bytes().splitlines()
]


@pytest.fixture(scope="module")
def system(reader_system):
    return hybrid.load(reader_system)


@pytest.fixture(scope="module")
def known(system):
    """A row in which the tiny reader finds something."""
    return next(
        row
        for row, record in zip(ROWS, system.predict(ROWS), strict=True)
        if record.opinions and row.lang == "eng"
    )


def edited(folder, tmp_path, change):
    copy = shutil.copytree(folder, tmp_path / "system")
    manifest = json.loads((copy / "system.json").read_bytes())
    change(manifest)
    (copy / "system.json").write_text(json.dumps(manifest))
    return copy


def test_a_moved_system_scores_as_it_did_when_it_was_trained(reader_system, tmp_path):
    moved = hybrid.load(shutil.copytree(reader_system, tmp_path / "moved"))
    records = moved.predict([replace(row, presplit=True) for row in ROWS])
    for corpus, stored in read_manifest(reader_system).scores.items():
        own = [
            (r.opinions, g.opinions)
            for r, g in zip(records, LABELLED, strict=True)
            if f"{g.lang}_{g.domain}" == corpus
        ]
        assert scores(own, "3")["cF1"] == pytest.approx(stored["system"], abs=2e-3)
    assert (
        scores([(r.opinions, g.opinions) for r, g in zip(records, LABELLED, strict=True)], "3")["cF1"] > 0.4
    )
    assert {path.suffix for path in moved.folder.rglob("*.*")} == {".json", ".yaml", ".safetensors", ".md"}
    assert len({path.stat().st_mode for path in reader_system.rglob("*.*")}) == 1


def test_a_record_does_not_depend_on_its_batch(system):
    assert system.predict(ROWS) == [system.predict([row])[0] for row in ROWS]


@pytest.mark.parametrize("task", ["3", "2", "aste", "aope", "aesc"])
def test_spans_are_exact_and_keys_distinct(system, task):
    rows = ROWS + [Row(row["ID"], row["Text"], row["Lang"], row["Domain"]) for row in AWKWARD]
    for record in system.predict(rows, task=task):
        assert record.status == ("ok" if record.opinions else "empty")
        assert len({opinion.key(task) for opinion in record.opinions}) == len(record.opinions)
        for o in record.opinions:
            assert record.text[slice(*o.aspect_span)] == o.aspect
            assert (o.opinion is None) if task == "aesc" else record.text[slice(*o.opinion_span)] == o.opinion
            assert (o.category is not None, o.valence is not None) == (task == "3", task in "23")


def test_spans_index_the_whole_review_and_a_repeated_opinion_stands_once(system, known):
    alone, padded = system.predict([known, replace(known, text=f"👍 ……\n\n{known.text}\n{known.text}")])
    assert [o.key("3") for o in padded.opinions] == [o.key("3") for o in alone.opinions]
    assert all(padded.text[slice(*o.aspect_span)] == o.aspect for o in padded.opinions)


def test_task_1_rates_each_given_aspect_in_its_order_and_spelling(system):
    row = Row(
        "a",
        "The soup was cold. The staff were kind.",
        "eng",
        "restaurant",
        ("STAFF", "NULL", "soup", "wine", "soup"),
    )
    rated, unasked = system.predict([row, replace(row, aspects=None)], task=1)
    assert [(o.aspect, o.aspect_span) for o in rated.opinions] == list(
        zip(row.aspects, [(23, 28), None, (4, 8), None, (4, 8)], strict=True)
    )
    assert all(1 <= o.valence <= 9 and 1 <= o.arousal <= 9 for o in rated.opinions)
    assert unasked.status == "failed" and "Aspect" in unasked.error


def test_a_bad_row_fails_alone(system, known):
    bad = ["Die Suppe war leider viel zu salzig.", "x" * 100_001, None, Row("d", "Fine", domain="bank")]
    *failed, good, blank = system.predict([*bad, known, ""])
    assert [record.status for record in (*failed, good, blank)] == ["failed"] * 4 + ["ok", "empty"]
    for record, cause in zip(failed, ["'de'", "100,000", "NoneType", "'bank'"], strict=True):
        assert cause in record.error


@pytest.mark.parametrize("options", [{"lang": "deu"}, {"domain": "bank"}, {"task": "4"}])
def test_bad_arguments_are_refused(system, options):
    with pytest.raises(InputError, match=next(iter(options.values()))):
        system.predict(["Fine"], **options)


def test_a_stored_ballot_is_not_cast_again(reader_system, tmp_path, monkeypatch):
    system = hybrid.load(reader_system)
    with closing(BallotStore(tmp_path / "ballots", system.fingerprint)) as store:
        first = system.predict(ROWS, store=store)
        monkeypatch.setattr(system.election.voters["reader"], "vote", None)
        assert system.predict(ROWS, store=store) == first


@pytest.mark.parametrize("retry", [True, False])
def test_a_failure_is_tried_again_in_the_next_run_at_the_latest(tmp_path, retry):
    replies = iter([Ballot(error="down"), Ballot(), Ballot()])
    asked, errors = [("voter", Sentence("Fine", "eng", "hotel"))], []
    for calls in (2, 1):
        with closing(BallotStore(tmp_path / "ballots", "", retry=retry)) as store:
            errors += [store.vote(asked, lambda _: [next(replies)])[0].error for _ in range(calls)]
    assert errors == ["down", None if retry else "down", None]


def test_a_manifest_of_the_first_release_opens_whole_and_asks_as_it_did(tmp_path):
    stored = Path(__file__).with_name("cases") / "system-0.1.0.json"
    shutil.copy(stored, tmp_path / "system.json")
    manifest, content = read_manifest(tmp_path), json.loads(stored.read_bytes())
    assert manifest.model_dump(mode="json", exclude_unset=True) == content
    assert not (manifest.config.early_stop or manifest.config.voters[0].respell)


def test_a_newer_format_and_a_missing_model_are_explained(reader_system, tmp_path):
    with pytest.raises(InputError, match=r"format 99.*Upgrade"):
        hybrid.load(edited(reader_system, tmp_path / "a", lambda manifest: manifest.update(format=99)))
    lost = edited(
        reader_system, tmp_path / "b", lambda m: m["config"]["voters"][0].update(model=str(tmp_path / "gone"))
    )
    with pytest.raises(EngineError, match="gone"):
        hybrid.load(lost).predict(["Fine soup"])


def test_a_local_copy_of_a_model_is_used_and_a_server_is_still_asked_for_it_by_name(tmp_path, monkeypatch):
    (tmp_path / "Qwen--Qwen3-8B").mkdir()
    monkeypatch.setenv("HYBRID_MODELS", str(tmp_path))
    llm = with_local_models(load_config("takoyaki")).llm
    assert (llm.model, llm.served_as) == (str(tmp_path / "Qwen--Qwen3-8B"), "Qwen/Qwen3-8B")


def test_which_system_is_meant(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert find_system() == STARTER
    for name in ("tat", "eng"):
        Path("systems", name).mkdir(parents=True)
        Path("systems", name, "system.json").touch()
        if name == "tat":
            assert find_system() == Path("systems/tat")
    with pytest.raises(InputError, match=r"systems.eng, systems.tat"):
        find_system()
    monkeypatch.setenv("HYBRID_SYSTEM", "elsewhere")
    assert (find_system(), find_system("starter")) == (Path("elsewhere"), STARTER)


def with_panels(llm_system, tmp_path, *teams):
    def change(manifest):
        panels = [
            {"kind": "agreement", "voters": team, "weights": [1] * len(team), "reject": 0.1} for team in teams
        ]
        manifest["ensemble"]["panels"], manifest["cascade"] = {"*": panels}, None

    return hybrid.load(edited(llm_system, tmp_path, change))


@pytest.mark.parametrize(
    ("teams", "status"),
    [([["extractor", "reader"], ["prompted-word"], ["reader"]], "partial"), ([["extractor"]], "failed")],
)
def test_a_dead_llm_is_never_an_empty_row(llm_system, tiny_qwen, tmp_path, teams, status):
    system = with_panels(llm_system, tmp_path, *teams)
    system.llm.engine = ScriptedEngine(tiny_qwen, lambda *_: Completion("", "error", "the server is down"))
    (record,) = system.predict(["We came on Monday."], "eng")
    assert (record.status, record.error) == (status, "extractor: the server is down")
    assert [request.adapter for request in system.llm.engine.requests] == ["extractor"]


def test_the_cascade_at_no_budget_never_opens_the_llm(llm_system):
    system = hybrid.load(llm_system, llm_budget=0)
    assert {record.status for record in system.predict([row.text for row in ROWS[:3]], "eng")} <= {
        "ok",
        "empty",
    }
    assert system.llm.engine is None
