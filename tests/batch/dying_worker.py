"""The `hybrid` command on a system whose first worker to reach one review is killed."""

import os
import signal
from pathlib import Path

from tests.batch.keyword_system import KeywordSystem, KeywordVoter


class DyingVoter(KeywordVoter):
    def ballot(self, sentence):
        grave = Path(os.environ["GRAVE"])
        if "Dish55 " in sentence.text and not grave.exists():
            grave.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return super().ballot(sentence)


class DyingSystem(KeywordSystem):
    voter = DyingVoter()
