"""The `takoyaki` preset's voters as published, then as fast as we ask them, then behind the starter's cascade.

python benchmarks/takoyaki.py DATA [--model NAME] [--rows N] [--k K] [--context TOKENS] [--runs ...]

It needs the `vllm` extra. One offline engine serves every run, and its cache is emptied before each timing.
"""

import argparse
import random
import statistics
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

import hybrid
from hybrid.corpora import official_file, read_corpus
from hybrid.ensemble.agreement import Agreement
from hybrid.ensemble.candidates import Case, key_of
from hybrid.ensemble.cascade import Cascade, doubt
from hybrid.ensemble.election import Election
from hybrid.ensemble.panels import Ensemble
from hybrid.evaluation.metrics import Tally
from hybrid.labelled import Conventions
from hybrid.llm.model import LanguageModel, fitted_prompt
from hybrid.llm.prompts import Prompter
from hybrid.taxonomy import built_in
from hybrid.training.material import read_examples
from hybrid.voters.prompted import PromptedRecipe
from hybrid.voters.recipe import Shared
from hybrid_serving.settings import EngineSettings

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path)
parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
parser.add_argument("--rows", type=int, default=50)
parser.add_argument("--k", type=int, default=50)
parser.add_argument("--context", type=int, default=8192)
RUNS = ["published", "fast", "cascade", "order"]
parser.add_argument("--runs", nargs="+", choices=RUNS, default=RUNS)
arguments = parser.parse_args()

split = read_corpus(arguments.data, "eng_restaurant")
warm_up, *gold = read_examples(official_file(arguments.data, "eng_restaurant", "test"), None, None)
gold = random.Random(0).sample(gold, arguments.rows)
sentences, conventions = [row.sentence for row in gold], Conventions.of(split)
settings = EngineSettings(model=arguments.model, context=arguments.context, engine="offline", eager=True)
llm = LanguageModel(settings, retries=2)
prompter = Prompter(llm, conventions.conforming(split.train + split.dev), built_in(), conventions)
shared = Shared(built_in(), conventions, prompter)


def election(*, fast):
    voters = PromptedRecipe(demonstrations=arguments.k, compact=fast).load(None, shared)
    voters = {name: voter for name, voter in voters.items() if voter.covers(warm_up.sentence)}
    voters["prompted-word"].questions([warm_up.sentence])  # builds the indexes
    start = time.perf_counter()
    questions = [question for voter in voters.values() for question in voter.questions(sentences)]
    prompts = [fitted_prompt(llm.chat, q, arguments.context - q.max_tokens) for q in questions]
    seconds = time.perf_counter() - start
    whole = sum(p == fitted_prompt(llm.chat, q, 10**9) for p, q in zip(prompts, questions, strict=True))
    print(
        f"k = {arguments.k} fits whole in {whole} of {len(prompts)} prompts, "
        f"of {statistics.mean(map(len, prompts)):.0f}"
        f" tokens each; retrieving and writing them takes {seconds:.1f} s"
    )
    panels = tuple(map(Agreement.equal, [list(voters), *([name] for name in voters)]))
    return Election(voters, shared, Ensemble(panels={"*": panels}), early_stop=fast)


class Kept(dict):
    """Ballots in memory, so that a run can be decided again under another rule."""

    def vote(self, asked, cast):
        if new := [one for one in asked if one not in self]:
            self.update(zip(new, cast(new), strict=True))
        return [self[one] for one in asked]


def kept(voting, store=None):
    verdicts = voting.decide(sentences, "quadruplet", store)
    if not engine.healthy():
        raise SystemExit(next(verdict.error for verdict in verdicts if verdict.error))
    return [verdict.judged or [] for verdict in verdicts]


def timed(label, voting):
    engine._llm.reset_prefix_cache()
    llm.usage, store, start = Counter(), Kept(), time.perf_counter()
    judged = kept(voting, store)
    seconds = time.perf_counter() - start
    f1 = Tally.total(Case(row, {}).tally(own, "3") for row, own in zip(gold, judged, strict=True)).f1
    tokens = {kind: round(count / len(gold)) for kind, count in llm.usage.items()}
    asked = sum(name != "reader" for name, _ in store)
    print(
        f"{label}: {seconds:.1f} s, cF1 {100 * f1:.2f}, {asked} ballots, tokens a sentence {tokens}",
        flush=True,
    )
    return judged, store


def compare(label, ours, theirs):
    same = sum(
        {key_of(s, one.vote, "quadruplet") for one in a} == {key_of(s, one.vote, "quadruplet") for one in b}
        for s, a, b in zip(sentences, ours, theirs, strict=True)
    )
    print(f"{label}: the same opinions in {same} of {len(sentences)} sentences", flush=True)


published, fast, engine = election(fast=False), election(fast=True), llm.start()
fast.voters["prompted-word"].vote([warm_up.sentence])

# A stand-in would get no weight on held-out rows, so here the reader counts as much as the other three together.
starter = hybrid.load("starter").election
reader, alone = starter.voters["reader"], starter.ensemble.for_corpus("eng_restaurant")[0]
doubts = np.quantile([doubt(ballot) for ballot in reader.vote(sentences)], np.linspace(0, 1, 21))
mix = Agreement(voters=("reader", *fast.voters), weights=(3, 1, 1, 1), reject=0.25)
cascade = replace(
    fast,
    voters={"reader": reader, **fast.voters},
    ensemble=Ensemble(panels={"*": (mix, alone)}),
    cascade=Cascade(gate="reader", doubts=tuple(doubts), budget=0.4),
)
if "published" in arguments.runs:
    timed("as published", published)
if "cascade" in arguments.runs:
    timed("cascade at 40%", cascade)
if "fast" in arguments.runs:
    judged, store = timed("compact, stopping early", fast)
    compare("Asking every voter", judged, kept(replace(fast, early_stop=False), store))
if "order" in arguments.runs:
    llm._retries = 0  # a retry is sampled, so it differs from run to run in any order
    engine._llm.reset_prefix_cache()
    everyone, generate = kept(replace(fast, early_stop=False)), engine.generate
    engine._llm.reset_prefix_cache()
    engine.generate = lambda requests: generate(requests[::-1])[::-1]
    compare("Sending the requests in reverse", everyone, kept(replace(fast, early_stop=False)))
llm.close()
