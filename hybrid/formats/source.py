"""One input file: what it is called, how to read it, and its lines."""

import codecs
import logging
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from io import BufferedReader
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from hybrid.errors import InputError

log = logging.getLogger(__name__)

MAX_LINE = 10_000_000  # characters
MAX_WHOLE = 250_000_000  # bytes, of a file whose format cannot be streamed

_MARKS = {  # UTF-32's little-endian mark begins with UTF-16's
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
# What spreadsheets write for our languages. The fewer there are, the surer the choice.
_LEGACY = ["cp1252", "mac_roman", "cp1251", "koi8_r", "cp932", "euc_jp", "gb18030", "cp950"]
_WIDE = ["utf_16_le", "utf_16_be"]
_BAD = "\udfff"  # half a surrogate pair, which no decoder gives for good bytes
codecs.register_error("hybrid-mark", lambda error: (_BAD, getattr(error, "end", 0)))


class Entry(NamedTuple):
    """One row of a file, as named cells."""

    line: int
    cells: dict[str, Any]
    error: str | None = None  # why this row alone cannot be read


@dataclass(frozen=True)
class FileOptions:
    """What the user has said about their file. The rest is found from it."""

    text_column: str | None = None
    id_column: str | None = None
    format: str | None = None
    encoding: str | None = None
    sheet: str | None = None


@dataclass(frozen=True)
class Source:
    path: Path
    name: str  # for messages: standard input has a path too, which means nothing to the user
    options: FileOptions = FileOptions()
    _noted: set[str] = field(default_factory=set, compare=False)

    def note(self, message: str) -> None:
        """Say what was chosen for the user, once, however often the file is read."""
        if message not in self._noted:
            self._noted.add(message)
            log.info("%s: %s", self.name, message)

    def fault(self, message: str, line: int | None = None) -> InputError:
        return InputError(message, self.name, line)

    def undecodable(self, encoding: str, line: int) -> InputError:
        return self.fault(f"these bytes are not {encoding.upper()}. Save as UTF-8, or give --encoding.", line)

    def open(self) -> BufferedReader:
        try:
            return self.path.open("rb")
        except OSError as error:
            raise self.fault(f"cannot be read: {error.strerror}. Check the path.") from None

    @cached_property
    def start(self) -> bytes:
        with self.open() as file:
            return file.read(4096)

    def check_whole(self, kind: str) -> None:
        if self.path.stat().st_size > MAX_WHOLE:
            raise self.fault(
                f"{kind} is read whole, and the limit is {MAX_WHOLE // 10**6} MB. "
                "Save it as JSON Lines, CSV or Parquet, which have none."
            )

    @cached_property
    def stated_encoding(self) -> str | None:
        marked = next((name for mark, name in _MARKS.items() if self.start.startswith(mark)), None)
        return marked or self.options.encoding

    @cached_property
    def encoding(self) -> str:
        """For the formats that, unlike JSON, are saved in any encoding."""
        return self.stated_encoding or self._detected()

    def _detected(self) -> str:
        with self.open() as file:
            lines = iter(lambda: file.readline(4 * MAX_LINE), b"")
            sample = b"".join(islice((line for line in lines if not line.isascii()), 1000))[:MAX_LINE]
        text = sample.decode(errors="hybrid-mark")
        good = len(text) - len(text.encode("ascii", "ignore")) - text.count(_BAD)
        wide = b"\0" in self.start[:2]
        # UTF-8 with a few damaged bytes would pass for a code page, and all of it be misread.
        if good >= 2 * text.count(_BAD) and not wide:
            return "utf-8"
        from charset_normalizer import from_bytes

        found = list(from_bytes(self.start if wide else sample, cp_isolation=_WIDE if wide else _LEGACY))
        close = [
            m for m in found if m.chaos < found[0].chaos + 0.02 and m.coherence > found[0].coherence - 0.1
        ]
        if len(close) == 1:
            self.note(f"this is not UTF-8. Reading it as {close[0].encoding}; --encoding chooses another.")
            return close[0].encoding
        line = next((n for n, text in enumerate(self.raw_lines("utf-8"), 1) if _BAD in text), None)
        may_be = f" It may be {' or '.join(match.encoding for match in close)}." if close else ""
        raise self.fault(f"this is not UTF-8.{may_be} Save it as UTF-8, or give --encoding.", line)

    def raw_lines(self, encoding: str) -> Iterator[str]:
        """Only CR and LF end a line: U+2028 and its like are part of a review."""
        try:
            with self.path.open(encoding=encoding, errors="hybrid-mark", newline="") as file:
                yield from iter(lambda: file.readline(MAX_LINE), "")
        except (LookupError, UnicodeError):
            raise self.fault(f"cannot be read as {encoding!r}. Give --encoding such as cp1251.") from None

    def lines(self, encoding: str) -> Iterator[str]:
        for number, line in enumerate(self.raw_lines(encoding), 1):
            if _BAD in line:
                raise self.undecodable(encoding, number)
            if number == 1 and "\0" in line[:2]:
                raise self.fault("this is not text, or is UTF-16 with no mark. Save it as UTF-8.", number)
            if len(line) == MAX_LINE:
                raise self.fault(f"a line may have {MAX_LINE:,} characters. Put one review on each.", number)
            yield line.removeprefix("\ufeff")  # files that were joined have marks further down too
