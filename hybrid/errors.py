"""Errors that a user can act on."""

from pathlib import Path


class InputError(ValueError):
    """Bad usage or input. The message gives the cause and the remedy; the command exits with status 2."""

    def __init__(self, message: str, path: Path | str | None = None, line: int | None = None) -> None:
        place = f"{path}, line {line}: " if path and line else f"{path}: " if path else ""
        super().__init__(place + message)
