"""PyABSA's triplet extractor on a file with one English sentence a line, to set beside `hybrid bench FILE`.

python benchmarks/peer_pyabsa.py FILE [--model FOLDER]

Run it in an environment of its own, with pyabsa and spaCy's en_core_web_sm. The heads are untrained, and
zeroed so that it has no triplets to decode: this measures time alone, in PyABSA's favour.
"""

import argparse
import contextlib
import io
import time
from collections import Counter
from pathlib import Path

import torch
from pyabsa import AspectSentimentTripletExtraction as ASTE
from pyabsa.tasks.AspectSentimentTripletExtraction.dataset_utils.aste_utils import VocabHelp
from transformers import AutoConfig, AutoTokenizer

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("file", type=Path)
parser.add_argument("--model", default="google-bert/bert-base-uncased")
arguments = parser.parse_args()

config = ASTE.ASTEConfigManager.get_aste_config_english()
config.pretrained_bert, config.device, config.output_dim = arguments.model, "cpu", 10
config.hidden_dim = AutoConfig.from_pretrained(arguments.model).hidden_size
for name in ("post", "deprel", "postag", "syn_post"):
    config[f"{name}_vocab"] = VocabHelp(Counter(), specials=["<pad>", "<unk>"])
    config[f"{name.replace('_', '')}_size"] = 2
model = config.model(config)
with torch.no_grad():
    for name, weight in model.named_parameters():
        if not name.startswith("bert."):
            weight.zero_()
extractor = ASTE.AspectSentimentTripletExtractor(
    (model, config, AutoTokenizer.from_pretrained(arguments.model))
)

texts = arguments.file.read_text(encoding="utf-8").splitlines()
with contextlib.redirect_stdout(io.StringIO()) as notes:
    extractor.predict(texts[:2], print_result=False)
    start = time.perf_counter()
    extractor.predict(list(texts), print_result=False)
    seconds = time.perf_counter() - start
print(
    f"{len(texts) / seconds:.2f} sentences/s; {notes.getvalue().count('Ignore error')} skipped; "
    f"padded to {config.max_seq_len} tokens; {torch.get_num_threads()} threads"
)
