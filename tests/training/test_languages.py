"""Readers that learn and read only some languages."""

import pytest

import hybrid
from hybrid import Row
from hybrid.config import Config
from hybrid.training import material, run
from hybrid.voters.reader import read_labels
from hybrid_data import SAMPLE

LABELS = SAMPLE / "labelled.jsonl"


class Asked(set):
    """A store that keeps only who was asked."""

    def vote(self, asked, cast):
        self.update(name for name, _ in asked)
        return cast(asked)


def test_a_reader_with_langs_learns_and_reads_those_alone(tiny_reader, tmp_path, caplog):
    brief = tiny_reader | {"schedule": tiny_reader["schedule"] | {"epochs": 1}}
    voters = [brief | {"name": "own", "langs": ["English", "ja"]}, brief | {"name": "none", "langs": ["de"]}]
    config = Config.model_validate({"voters": [*voters, brief], "ensemble": "equal"})
    dev = tmp_path / "dev.jsonl"
    dev.write_bytes(b"\n".join(line for line in LABELS.read_bytes().splitlines() if b'"restaurant"' in line))
    run.finetune(config, material.own(LABELS, dev, None, None, None), tmp_path / "out")
    assert "none is left out: no label is in de." in caplog.text
    settings = read_labels(tmp_path / "out/voters/own").settings
    assert [name for name in settings if name.startswith("lang:")] == ["lang:eng", "lang:jpn"]

    system = hybrid.load(tmp_path / "out")
    assert "jpn_laptop" not in system.manifest.scores
    for lang, domain, voters in (
        ("eng", "restaurant", {"own", "reader"}),
        ("jpn", "laptop", {"own", "reader"}),
        ("rus", "restaurant", {"reader"}),
        ("rus", "laptop", {"reader"}),
    ):
        for task in ("3", "1"):
            asked = Asked()
            row = Row(1, "cold soup", lang, domain, aspects=("soup",))
            (record,) = system.predict([row], task=task, store=asked)
            assert (asked, record.error) == (voters, None)


@pytest.mark.parametrize(
    ("others", "settings", "cause"),
    [([], {}, "at least one voter"), ([{"kind": "reader"}], {"cascade": "own"}, "one with no `langs`")],
)
def test_some_voter_must_read_every_language(others, settings, cause):
    with pytest.raises(ValueError, match=cause):
        Config.model_validate(
            {"voters": [{"kind": "reader", "name": "own", "langs": ["eng"]}, *others]} | settings
        )
