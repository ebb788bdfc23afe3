"""Opinions from customer reviews: `hybrid.load().predict(["The soup was too salty."])`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hybrid.errors import InputError
from hybrid.records import Opinion, Record, Row

if TYPE_CHECKING:
    from hybrid.system import System

__all__ = ["InputError", "Opinion", "Record", "Row", "load"]

# Read by the hub's client when it is imported, which is always after this.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
# On a CPU, torch keeps a kernel for each of the last 1,024 batch shapes, and a server would keep growing.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "96")
os.environ.setdefault("LRU_CACHE_CAPACITY", "96")


def load(system: str | Path | None = None, *, taxonomy: str | Path | None = None, **options: Any) -> "System":
    """The system in a folder, or `starter`; with None, the one that the command line would use.

    `taxonomy` is a YAML file that describes your own domain. `options` are those of `System`.
    """
    from hybrid.manifest import find_system
    from hybrid.system import System
    from hybrid.taxonomy import read_taxonomy

    return System(
        find_system(system), taxonomy=read_taxonomy(Path(taxonomy)) if taxonomy else None, **options
    )
