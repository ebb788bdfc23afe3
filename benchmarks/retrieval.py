"""BM25 retrieval beside rank-bm25, on zho_restaurant: python benchmarks/retrieval.py DATA"""

import sys
import time
from pathlib import Path

import numpy as np
from rank_bm25 import BM25Okapi

from hybrid.corpora import read_corpus
from hybrid.llm.retrieval import Bm25, Retriever
from hybrid.text.fold import fold
from hybrid.text.tokens import tokenise

split = read_corpus(Path(sys.argv[1]), "zho_restaurant")
sentences = [example.sentence for example in split.dev[:150]]
print(f"{len(split.train)} examples, {len(sentences)} queries; CPU milliseconds a query")
for variant in ("bigram", "trigram", "word"):
    documents = [tokenise(fold(e.sentence.text, "zho").text, "zho", variant) for e in split.train]
    queries = [tokenise(fold(sentence.text, "zho").text, "zho", variant) for sentence in sentences]
    theirs, ours, retriever = BM25Okapi(documents), Bm25(documents), Retriever(split.train, variant)
    clock = [time.process_time()]
    expected = [theirs.get_scores(query) for query in queries]
    clock.append(time.process_time())
    scores = ours.scores(queries)
    clock.append(time.process_time())
    retriever.nearest(sentences, 50)
    clock.append(time.process_time())
    plain, product, whole = 1000 * np.diff(clock) / len(queries)
    print(
        f"{variant:8} rank-bm25 {plain:.1f}; ours {product:.3f} ({plain / product:.0f}x); "
        f"with tokenising and the top 50 {whole:.3f} ({plain / whole:.0f}x); "
        f"largest difference {np.abs(scores - expected).max():.0e}"
    )
