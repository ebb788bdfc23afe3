import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rank_bm25 import BM25Okapi

from hybrid.llm.retrieval import Bm25, Retriever
from tests.scripted import example, sentence

POOL = [
    example(text)
    for text in (
        "salty soup",
        "cold soup today",
        "rude waiter",
        "fine wine",
        "big menu",
        "nice view",
        "high price",
    )
]
VARIANTS = ["bigram", "trigram", "word", "random"]
words = st.lists(st.sampled_from("abcdefg"), max_size=6)


def texts(examples):
    return [one.sentence.text for one in examples]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(words, min_size=1, max_size=8).filter(any), st.lists(words, min_size=1, max_size=4))
def test_scores_are_bm25okapis(documents, queries):
    expected = [BM25Okapi(documents).get_scores(query) for query in queries]
    np.testing.assert_allclose(Bm25(documents).scores(queries), expected, atol=1e-12)


@pytest.mark.parametrize("variant", VARIANTS[:3])
def test_nearest_first_and_a_left_out_row_is_not_its_own_demonstration(variant):
    retriever, query = Retriever([*POOL, example("SALTY SOUP")], variant), sentence("Salty soup")
    seen, unseen = retriever.nearest([query, query._replace(left_out=True)], 3)
    assert texts(seen)[:2] == ["salty soup", "SALTY SOUP"]
    assert texts(unseen)[0] == "cold soup today"


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("size", [0, 1, 2])
def test_tiny_pools(variant, size):
    query = sentence("salty soup")
    seen, unseen = Retriever(POOL[:size], variant).nearest([query, query._replace(left_out=True)], 50)
    assert sorted(texts(seen)) == sorted(texts(POOL[:size]))
    assert texts(unseen) == texts(POOL[1:size])


def test_random_demonstrations_depend_on_the_sentence_and_not_on_the_batch():
    retriever, queries = Retriever(POOL, "random"), [sentence(str(number)) for number in range(6)]
    together = retriever.nearest(queries, 2)
    assert together == [retriever.nearest([query], 2)[0] for query in queries]
    assert len(set(map(tuple, together))) > 1
