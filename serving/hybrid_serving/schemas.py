"""The one translation of a JSON schema into what engines enforce."""

from functools import lru_cache

from outlines_core.json_schema import build_regex_from_schema


@lru_cache(maxsize=64)
def pattern(schema: str) -> str:
    """A regular expression for the schema's compact JSON, with no whitespace for a model to loop on.

    vLLM is sent this and not the schema: its outlines back end ignores `whitespace_pattern`
    and refuses `disable_any_whitespace`.
    """
    regex: str = build_regex_from_schema(schema, "")
    return regex
