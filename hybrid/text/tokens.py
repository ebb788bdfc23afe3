"""The three ways in which retrieval cuts a text into terms."""

import logging
import os
import warnings
from collections.abc import Callable
from functools import cache
from typing import Literal

from hybrid.errors import InputError

Tokenisation = Literal["bigram", "trigram", "word"]
Variant = Literal[Tokenisation, "random"]


@cache
def _word_splitter(lang: str) -> Callable[[str], list[str]]:
    if lang == "zho":
        with warnings.catch_warnings(action="ignore"):  # jieba's own source is older than Python's warnings
            import jieba
        import platformdirs

        jieba.setLogLevel(logging.WARNING)
        splitter = jieba.Tokenizer()
        # By default it would load a marshalled cache from the shared temporary folder.
        splitter.tmp_dir = platformdirs.user_cache_dir("hybrid", ensure_exists=True)
        return lambda text: [word for word in splitter.cut(text) if not word.isspace()]
    if lang == "jpn":
        import fugashi
        import unidic_lite

        # Named outright: fugashi prefers the `unidic` package, even one that has no data files.
        try:
            tagger = fugashi.GenericTagger(f'-r "{os.devnull}" -d "{unidic_lite.DICDIR}"')
        except RuntimeError:
            raise InputError(
                "The Japanese dictionary cannot be loaded. Run: pip install --force-reinstall unidic-lite"
            ) from None
        return lambda text: [word.surface for word in tagger(text)]
    return str.split


def tokenise(text: str, lang: str, how: Tokenisation) -> list[str]:
    if how == "word":
        return _word_splitter(lang)(text)
    size = 2 if how == "bigram" else 3
    return [text[at : at + size] for at in range(len(text) - size + 1)] or text.split()
