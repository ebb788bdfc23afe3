"""The page as one file: its data, style and script inline, and a policy that allows nothing else."""

import base64
import hashlib
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

import jinja2

_STYLES = ("layout.css", "parts.css")
_SCRIPTS = ("elements.js", "overview.js", "plane.js", "breakdown.js", "reviews.js", "gold.js", "start.js")


def _joined(*names: str) -> str:
    return "\n".join((files("hybrid.report") / "page" / name).read_text("utf-8") for name in names)


def _source(inline: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(inline.encode()).digest()).decode()}'"


def render(contents: Mapping[str, Any]) -> bytes:
    style, script = _joined(*_STYLES), _joined(*_SCRIPTS)
    policy = (
        f"default-src 'none'; style-src {_source(style)}; script-src {_source(script)}; "
        "base-uri 'none'; form-action 'none'"
    )
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    page = environment.from_string(_joined("page.html"))
    # Half of an emoji, which truncated exports have, becomes the escape that JSON reads it back from.
    return page.render(contents=contents, policy=policy, style=style, script=script).encode(
        errors="backslashreplace"
    )
