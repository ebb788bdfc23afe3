"""One LLM voter beside a plain outlines loop over the same model, prompts and schema.

python benchmarks/llm_stage.py SYSTEM GOLD [--voter NAME] [--rows N]
"""

import argparse
import time
from pathlib import Path

import outlines
from peft import PeftModel
from transformers import AutoModelForCausalLM, AutoTokenizer

import hybrid
from hybrid.ballots import Sentence
from hybrid.evaluation.metrics import scores
from hybrid.formats.dimabsa import official_name
from hybrid.formats.labelled import read_labelled
from hybrid.llm.answers import BadReply
from hybrid.llm.model import fitted_prompt
from hybrid_finetune import adapters, hardware
from hybrid_serving.models import locate

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("system")
parser.add_argument("gold", type=Path, help="an official dev or test file")
parser.add_argument("--voter", default="extractor")
parser.add_argument("--rows", type=int, default=32)
arguments = parser.parse_args()

name, gold = official_name(arguments.gold), read_labelled(arguments.gold)[: arguments.rows + 1]
warm_up, *sentences = (Sentence(row.text, name.lang, name.domain) for row in gold)
system = hybrid.load(arguments.system)
voter, llm = system.election.voters[arguments.voter], system.llm

adapters.import_bitsandbytes()
folder = locate(llm.settings.model, llm.settings.revision)
tokenizer = AutoTokenizer.from_pretrained(folder)
model = AutoModelForCausalLM.from_pretrained(folder, dtype=hardware.dtype()).to(hardware.device())
if voter.prompt.adapter:
    model = PeftModel.from_pretrained(model, llm.adapters[voter.prompt.adapter]).merge_and_unload()
tokenizer.chat_template = None  # the prompts are already laid out
schema = outlines.types.JsonSchema(voter.prompter.format(warm_up).schema, whitespace_pattern="")
generate = outlines.Generator(outlines.from_transformers(model, tokenizer), schema)


def plain_loop(sentences):
    for question in voter.questions(sentences):
        prompt = tokenizer.decode(fitted_prompt(llm.chat, question, llm.settings.context))
        try:
            yield question.parse(generate(prompt, max_new_tokens=question.max_tokens, do_sample=False))
        except BadReply:
            yield ()


for label, read in (("plain loop", plain_loop), ("hybrid", lambda some: (b.votes for b in voter.vote(some)))):
    list(read([warm_up]))
    wall, cpu = time.perf_counter(), time.process_time()
    found = [
        {vote.to_opinion(s).key("3"): vote.to_opinion(s) for vote in votes}
        for s, votes in zip(sentences, read(sentences), strict=True)
    ]
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    f1 = scores([(list(own.values()), row.opinions) for own, row in zip(found, gold[1:], strict=True)], "3")[
        "cF1"
    ]
    print(
        f"{label:11} {len(found) / wall:.2f} sentences/s, {cpu / len(found):.2f} CPU s each, cF1 {100 * f1:.1f}"
    )
print(f"hybrid's tokens: {dict(system.usage)}")
system.close()
