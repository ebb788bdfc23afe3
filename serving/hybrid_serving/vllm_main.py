"""vLLM, with the right bytes for every token. `python -m hybrid_serving.vllm_main` is the `vllm` command.

vLLM's outlines back end reads a token such as a space followed by half of a Cyrillic letter as a space
and U+FFFD. It then forbids the letter's other half, and the reply is garbled.
"""

from vllm.v1.structured_output import utils

from hybrid_serving.vocabulary import token_bytes

# Done on import, since the processes that vLLM spawns import the main module again.
utils._reduced_vocabulary = token_bytes

if __name__ == "__main__":
    from vllm.entrypoints.cli.main import main

    main()
