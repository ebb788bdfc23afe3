"""The scripted vLLM, with an adapter named `extractor` that answers as a voter should.

Run as a script it stands for `vllm serve`.
"""

import argparse
import os
import time
from pathlib import Path

from tests.serving import scripted

ANSWER = '[["soup","too salty","food#quality",3.1,6.2]]'
TEXT = "The soup was too salty."


class Handler(scripted.Handler):
    def send(self, content, status=200, keep=None):
        for card in content.get("data", ()):
            card["max_model_len"] = 2048
        for choice in content.get("choices", ()):
            self.server.amend(choice)
        super().send(content, status, keep)


class ScriptedExtractor(scripted.ScriptedVllm):
    def __init__(self, model, port=0, key=None):
        super().__init__(model, port, key)
        self.RequestHandlerClass = Handler
        self.models.append("extractor")
        self.reply, self.pause = {"text": ANSWER}, lambda: 0

    def amend(self, choice):
        body = self.bodies[-1]  # the start-up checks come one at a time
        if "prompt_logprobs" in body:
            score = -1.0 if body["model"] == "extractor" and not self.ignores_adapter else -2.0
            choice["prompt_logprobs"] = [None, *({token: {"logprob": score}} for token in body["prompt"][1:])]
        elif body["model"] == "extractor":
            choice |= self.reply
            time.sleep(self.pause())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("--port", type=int)
    parser.add_argument("--served-model-name")
    parser.add_argument("--hang-if", type=Path)
    options, _ = parser.parse_known_args()
    server = ScriptedExtractor(options.served_model_name, options.port, os.environ["VLLM_API_KEY"])
    # Never at once, so that there are always requests in progress.
    server.pause = lambda: 600 if options.hang_if and options.hang_if.exists() else 0.3
    server.serve_forever()
