"""A real System whose one voter is a regular expression, and the `hybrid` command run on it.

python -m tests.batch.keyword_system predict reviews.csv --system FOLDER
"""

import re
from dataclasses import replace
from unittest import mock

from hybrid.ballots import Ballot, Vote
from hybrid.config import Config
from hybrid.encoders.labels import Labels
from hybrid.ensemble.agreement import Agreement
from hybrid.ensemble.panels import Ensemble
from hybrid.labelled import Conventions
from hybrid.manifest import VOTERS, Manifest
from hybrid.system import System
from hybrid.taxonomy import built_in
from hybrid.voters.reader import LABELS, WEIGHTS

_OPINION = re.compile(r"(\w+) was (good|bad)")


class KeywordVoter:
    def covers(self, sentence):
        return True

    def start(self):
        pass

    def vote(self, sentences):
        return [self.ballot(sentence) for sentence in sentences]

    def ballot(self, sentence):
        if sentence.aspects is not None:
            return Ballot(tuple(Vote(None, None, None, 6.0, 5.0) for _ in sentence.aspects))
        return Ballot(
            tuple(
                Vote(match.span(1), match.span(2), "FOOD#QUALITY", 7.5 if match[2] == "good" else 2.5, 6.0)
                for match in _OPINION.finditer(sentence.text)
            )
        )


class KeywordSystem(System):
    voter = KeywordVoter()

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.election = replace(self.election, voters={"reader": self.voter})


def write_system(folder, trained_on=""):
    reader = folder / VOTERS / "reader"
    reader.mkdir(parents=True, exist_ok=True)
    (reader / LABELS).write_text(Labels().model_dump_json())
    (reader / WEIGHTS).touch()
    panels = (Agreement.equal(["reader"]),)
    Manifest(
        config=Config.model_validate({"voters": [{"kind": "reader"}]}),
        conventions=Conventions(task="3", implicit={"eng_restaurant": (), "rus_restaurant": ()}),
        taxonomies=dict(built_in()),
        ensemble=Ensemble(panels={"*": panels}, raters=panels),
        trained_on=trained_on,
    ).write(folder)
    return folder


def run_command(system=KeywordSystem):
    from hybrid.cli.main import main

    with mock.patch("hybrid.system.System", system):
        main()


if __name__ == "__main__":
    run_command()
