"""Categories without labels: each opinion goes to the category whose description is nearest in meaning."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch.nn import functional as F

from hybrid.ballots import Ballot, Sentence
from hybrid.manifest import local_model
from hybrid.taxonomy import Taxonomy
from hybrid_finetune import hardware
from hybrid_serving.models import locate

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_PHRASE_WEIGHT = 0.5  # the aspect says what is judged; the phrase helps with how ("too dear": price)


class Matcher:
    def __init__(self, system: Path | None) -> None:
        from transformers import AutoModel, AutoTokenizer

        folder = locate(local_model(MODEL, system) or MODEL)
        self._tokenizer = AutoTokenizer.from_pretrained(folder)
        self._model = AutoModel.from_pretrained(folder).to(hardware.device())
        self._described: dict[str, torch.Tensor] = {}

    @torch.inference_mode()
    def _embed(self, texts: Sequence[str]) -> torch.Tensor:
        distinct = sorted(set(texts), key=len)
        vectors: list[torch.Tensor] = []
        for start in range(0, len(distinct), 128):
            valid = [text.lower().encode(errors="replace").decode() for text in distinct[start : start + 128]]
            batch = self._tokenizer(valid, padding=True, truncation=True, return_tensors="pt").to(
                self._model.device
            )
            states = self._model(**batch).last_hidden_state
            vectors += F.normalize((states * batch["attention_mask"][..., None]).sum(1)).unbind()
        by_text = dict(zip(distinct, vectors, strict=True))
        return torch.stack([by_text[text] for text in texts])

    def categorised(
        self, sentences: Sequence[Sentence], ballots: Sequence[Ballot], taxonomy: Taxonomy
    ) -> list[Ballot]:
        terms = [
            [sentence.term(span) for span in (vote.aspect, vote.opinion) if span] or [sentence.text]
            for sentence, ballot in zip(sentences, ballots, strict=True)
            for vote in ballot.votes
        ]
        if not terms:
            return list(ballots)
        described = taxonomy.described()
        if taxonomy.domain not in self._described:
            self._described[taxonomy.domain] = self._embed(list(described.values()))
        aspects, phrases = (
            self._embed([own[0] for own in terms]),
            self._embed([" ".join(own) for own in terms]),
        )
        nearest = (torch.lerp(aspects, phrases, _PHRASE_WEIGHT) @ self._described[taxonomy.domain].T).argmax(
            1
        )
        names = map(list(described).__getitem__, nearest.tolist())
        return [
            Ballot(tuple(vote._replace(category=next(names), category_score=1.0) for vote in ballot.votes))
            for ballot in ballots
        ]
