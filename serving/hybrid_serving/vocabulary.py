"""The bytes that each token stands for."""

import re
from typing import Any

from tokenizers.decoders import ByteLevel
from transformers.convert_slow_tokenizer import bytes_to_unicode


def token_bytes(tokenizer: Any) -> dict[bytes, list[int]]:
    """Ordinary tokens by their bytes, as outlines takes them.

    Decoding tokens to text, as outlines and vLLM do, garbles those that hold part of a character,
    and much Tatar, Chinese and Japanese can be written with no others.
    """
    byte_level = isinstance(tokenizer.backend_tokenizer.decoder, ByteLevel)
    byte_of = {character: byte for byte, character in bytes_to_unicode().items()}
    added = tokenizer.get_added_vocab()
    tokens: dict[bytes, list[int]] = {}
    for token, number in tokenizer.get_vocab().items():
        if token in added:
            continue
        if byte_level:
            raw = bytes(byte_of[character] for character in token)
        elif re.fullmatch(r"<0x[0-9A-F]{2}>", token):
            raw = bytes.fromhex(token[3:5])
        else:
            raw = token.replace("▁", " ").encode()
        tokens.setdefault(raw, []).append(number)
    return tokens
