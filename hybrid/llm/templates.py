"""The instruction templates. A trained extractor depends on `extract.jinja` word for word."""

from functools import cache
from typing import Any

from hybrid_configs import PROMPTS


@cache
def _templates() -> Any:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    return Environment(
        loader=FileSystemLoader(PROMPTS), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )


def render(template: str, **values: Any) -> str:
    return str(_templates().get_template(f"{template}.jinja").render(values)).strip()
