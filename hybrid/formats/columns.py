"""Which of a file's columns holds the review, and which its ID, language and domain."""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice
from typing import Any, NamedTuple

from hybrid.formats.source import Entry, Source

SAMPLE = 200  # rows that a file's layout is judged by
_TEXT_NAME = re.compile(
    r"(customer|user|guest|full)?(reviews?|comments?|feedback|text|body|content|sentence|message)(text|body|content)?"
    r"|текст(отзыва|відгуку)?|отзывы?|відгуки?|комментарий|коментар|фикер|бәяләмә"
    r"|(评论|評論|评价|評價)(内容|內容)?|内容|內容|文本|(レビュー|口コミ|クチコミ|コメント)(本文|内容)?|本文|テキスト"
)
_ID_NAMES = ("id", "reviewid", "commentid", "feedbackid", "sentenceid", "textid")
_OURS = ("Lang", "Domain", "Aspect", "Quadruplet", "Triplet", "Aspect_VA")
_PROSE = re.compile(r"\w\W*\s+\S+\s+\S+\s+\S|[\u3040-\u9fff]{6}")


def folded(name: str) -> str:
    """`Review Text`, `review_text` and `reviewText` are one name."""
    return re.sub(r"[\s_\-\ufeff\u200b]+", "", name).casefold()


def is_text_name(name: str) -> bool:
    return _TEXT_NAME.fullmatch(folded(name)) is not None


def is_prose(value: object) -> bool:
    return isinstance(value, str) and _PROSE.search(value[:200]) is not None


def find(name: str, names: Sequence[str]) -> str | None:
    """The column of exactly that name, or else of that name in another case or spacing."""
    return name if name in names else next((n for n in names if folded(n) == folded(name)), None)


def _listed(names: Iterable[str]) -> str:
    return ", ".join(repr(name[:40]) for name in islice(names, 30))


def _chosen(source: Source, name: str, names: Sequence[str], option: str) -> str:
    if (found := find(name, names)) is None:
        raise source.fault(f"there is no column {name!r}. Give {option} one of {_listed(names)}.")
    return found


def _text_column(source: Source, names: Sequence[str], sample: Sequence[Entry], needed: bool) -> str | None:
    if source.options.text_column:
        return _chosen(source, source.options.text_column, names, "--text-column")
    named = [name for name in names if is_text_name(name)]
    plain = [name for name in named if folded(re.sub(r" \(\d+\)$", "", name)) == "text"]
    twice = [name for name in names if name.endswith(" (2)") and name[:-4] in (plain or named)]
    prose = [
        name
        for name in names
        if (needed or folded(name) not in ("aspect", "opinion", "error"))
        and 2 * sum(is_prose(entry.cells.get(name)) for entry in sample) >= len(sample)
    ]
    candidates = ([find("Text", plain) or ""] if plain else named) + twice or prose
    if len(candidates) == 1:
        if not plain:
            source.note(f"the text is the column {candidates[0]!r}.")
        return candidates[0]
    if not (needed or candidates):
        return None
    cause = "several columns may hold the review" if candidates else "no column looks like reviews"
    raise source.fault(f"{cause}. Give --text-column one of {_listed(candidates or names)}.")


def column_names(entries: Iterable[Entry]) -> list[str]:
    return list(dict.fromkeys(name for entry in entries for name in entry.cells))


class Columns(NamedTuple):
    text: str | None
    id: str | None


def find_columns(source: Source, sample: Sequence[Entry], *, needs_text: bool) -> Columns:
    good = [entry for entry in sample if entry.cells]
    if not good:
        if sample and sample[0].error:
            raise source.fault(sample[0].error, sample[0].line)
        return Columns("Text", "ID")
    names = column_names(good)
    text = _text_column(source, names, good, needs_text)
    if source.options.id_column:
        return Columns(text, _chosen(source, source.options.id_column, names, "--id-column"))
    return Columns(text, next(filter(None, (find(name, names) for name in ("ID", *_ID_NAMES))), "ID"))


def peeked(entries: Iterator[Entry]) -> tuple[list[Entry], Iterator[Entry]]:
    sample = list(islice(entries, SAMPLE))
    return sample, chain(sample, entries)


def with_our_names(entries: Iterable[Entry], columns: Columns) -> Iterator[Entry]:
    """The rows with `ID`, `Text`, `Lang`, `Domain` and the label lists under exactly those names."""
    wanted = {"Text": columns.text or "Text", "ID": columns.id or "ID"} | {name: name for name in _OURS}

    @lru_cache(maxsize=256)  # rows of JSON each have their own keys, but seldom new ones
    def renamed(names: tuple[str, ...]) -> tuple[str, ...]:
        ours: dict[str | None, str] = {}
        for our, their in wanted.items():
            ours.setdefault(find(their, names), our)
        return tuple(ours.get(name) or (aside(name, names) if name in wanted else name) for name in names)

    for entry in entries:
        names = tuple(entry.cells)
        if (new := renamed(names)) == names:
            yield entry
        else:
            yield Entry(entry.line, dict(zip(new, entry.cells.values(), strict=True)), entry.error)


def aside(name: str, taken: Container[str]) -> str:
    """A free name for a user's column that has one of ours."""
    while name in taken:
        name = f"input_{name}"
    return name


def word(value: Any) -> str | None:
    """A cell that names something, or None where it is blank."""
    return None if value is None else str(value).strip() or None
