"""One line of `hybrid doctor`."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    """A `note` limits what can be done here. A `problem` breaks what should work."""

    topic: str
    level: Literal["ok", "note", "problem"]
    text: str
