"""Users' files as numbered rows of named cells."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hybrid.errors import InputError


def read_table(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if line.strip():
                try:
                    yield number, json.loads(line.decode("utf-8-sig"))
                except ValueError as error:
                    raise InputError(str(error), path, number) from None
