"""A table with one row per opinion, as we write it or as someone has corrected it, gathered into reviews."""

import math
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

from hybrid.formats.columns import find, word
from hybrid.formats.delimited import unguarded
from hybrid.formats.flat import OPINION_COLUMNS, OUR_COLUMNS, ROW
from hybrid.formats.source import Entry
from hybrid.records import LIST_NAMES, NULL, Span

_LABELS = ("Opinion", "VA", "Valence", "Polarity")
_OF_OPINION = frozenset((*OPINION_COLUMNS, "VA"))


def flat_columns(names: Sequence[str]) -> dict[str, str] | None:
    """Our name for each of the table's that has one, or None if this is not a table of opinions."""
    # In a table that we wrote, `category` beside our own columns is the user's.
    exact = ROW in names and "Status" in names
    ours = {name: our for our in OUR_COLUMNS if (name := find(our, names)) and (name == our or not exact)}
    has = set(ours.values())
    is_flat = "Aspect" in has and not has.isdisjoint(_LABELS)
    return ours if is_flat and set(names).isdisjoint(LIST_NAMES.values()) else None


def _number(value: object) -> float:
    """As typed on any keyboard: with a decimal comma, or in full-width digits."""
    try:
        return float(unicodedata.normalize("NFKC", str(value)).replace(",", "."))
    except ValueError:
        return math.nan


def _va(cells: Mapping[str, Any], used: Collection[str]) -> str:
    pair = [cells.get("Valence"), cells.get("Arousal")] if "Valence" in used else str(cells["VA"]).split("#")
    if len(pair) != 2 or not all(1 <= _number(value) <= 9 for value in pair):
        raise ValueError(f"valence and arousal are {pair}. Give two numbers from 1 to 9.")
    return "#".join(str(_number(value)) for value in pair)


def _span(cells: Mapping[str, Any], term: str, spelling: str) -> Span | None:
    """A span that a correction has left stale is dropped."""
    start, end = _number(cells.get(f"{term}Start")), _number(cells.get(f"{term}End"))
    if not (start.is_integer() and end.is_integer() and 0 <= start <= end):
        return None
    text = cells.get("Text")
    return (int(start), int(end)) if not text or text[int(start) : int(end)] == spelling else None


def _opinion(cells: Mapping[str, Any], used: Collection[str]) -> dict[str, Any] | None:
    category = word(cells.get("Category"))
    if not (word(cells.get("Aspect")) or word(cells.get("Opinion"))):
        if category:
            raise ValueError(
                "this row has a Category but no term. Clear it too, or write NULL as the Aspect."
            )
        return None
    if "Category" in used and not category:
        raise ValueError("this opinion has no Category, and others have. Give it one.")
    entry: dict[str, Any] = {"Category": category, "Polarity": word(cells.get("Polarity"))}
    if "Valence" in used or "VA" in used:
        entry["VA"] = _va(cells, used)
    elif "Polarity" in used and not entry["Polarity"]:
        raise ValueError("this opinion has no Polarity, and others have. Give it one.")
    if not math.isnan(confidence := _number(cells.get("Confidence"))):
        entry["Confidence"] = confidence
    for term in ("Aspect", "Opinion") if "Opinion" in used else ("Aspect",):
        entry[term] = word(cells.get(term)) or NULL
        entry[f"{term}Span"] = (span := _span(cells, term, entry[term])) and list(span)
    return entry


def _list_name(columns: Collection[str]) -> str:
    rated = "Valence" in columns or "VA" in columns
    if "Opinion" not in columns:
        return LIST_NAMES["1" if rated else "aesc"]
    if rated:
        return LIST_NAMES["3" if "Category" in columns else "2"]
    return LIST_NAMES["aste" if "Polarity" in columns else "aope"]


def _is_review(cells: Mapping[str, Any], listed: str) -> bool:
    """A row of totals or notes has no text, no opinion and no status."""
    return cells.get("Text") != "" or bool(cells[listed] or cells.get("Status"))


def gathered(entries: Iterable[Entry], ours: Mapping[str, str], *, guarded: bool) -> Iterator[Entry]:
    """Read whole, since someone may have sorted the table, and parted a review's rows."""
    plain = unguarded if guarded else lambda cell: cell
    rows = [
        Entry(line, {ours.get(name) or plain(name): plain(cell) for name, cell in cells.items()}, error)
        for line, cells, error in entries
    ]
    used = {name for name in (*_LABELS, "Category") if any(word(row.cells.get(name)) for row in rows)}
    listed = _list_name(used or set(ours.values()))
    reviews: list[Entry] = []
    places: dict[tuple[object, ...], int] = {}
    at = None
    for line, cells, error in rows:
        id, text, number = word(cells.get("ID")), cells.get("Text") or None, word(cells.get(ROW))
        # A row that was added by hand may leave out the number, the text, or all three.
        keys = [(id, text, number), (id, text, None), (id, None, None)]
        at = places.get(keys[0]) if any(keys[0]) else at
        if at is None:
            at = len(reviews)
            kept = {name: cell for name, cell in cells.items() if name not in _OF_OPINION and name != ROW}
            reviews.append(Entry(line, kept | {listed: []}))
        places.update(dict.fromkeys(keys, at))
        try:
            if not error and (opinion := _opinion(reviews[at].cells | cells, used)):
                reviews[at].cells[listed].append(opinion)
        except ValueError as fault:
            error = str(fault)
        if error and not reviews[at].error:
            reviews[at] = Entry(line, reviews[at].cells, error)
    return (review for review in reviews if review.error or _is_review(review.cells, listed))
