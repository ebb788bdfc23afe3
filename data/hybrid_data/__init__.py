"""Where the shipped data lie."""

from pathlib import Path

CORPUS_MANIFEST = Path(__file__).parent / "corpora.yaml"
FACTUAL = Path(__file__).parent / "factual.tsv"
SAMPLE = Path(__file__).parent / "sample"
STARTER = Path(__file__).parent / "starter"
