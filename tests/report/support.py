"""Prediction files made to order."""

import json

from hybrid.records import Opinion, Record


def opinion(text, aspect, phrase, category="FOOD#QUALITY", valence=7.0, confidence=0.9):
    def span(term):
        return None if term == "NULL" else (text.index(term), text.index(term) + len(term))

    return Opinion(aspect, phrase, category, valence, 6.0, None, confidence, span(aspect), span(phrase))


def record(id, text, *opinions, lang="eng", status=None, error=None, **columns):
    """Each opinion is the arguments of `opinion` after the text."""
    found = tuple(opinion(text, *one) for one in opinions)
    status = status or ("ok" if found else "empty")
    return Record(id, text, lang, "restaurant", "3", status, found, error, columns)


def written(path, rows):
    lines = [json.dumps(row if isinstance(row, dict) else row.to_json()) + "\n" for row in rows]
    path.write_text("".join(lines))
    return path


REVIEWS = [
    record(
        "007",
        "Tasty soup, rude waiter.",
        ("soup", "Tasty", "FOOD#QUALITY", 8.0),
        ("waiter", "rude", "SERVICE#GENERAL", 2.0),
        shop="North",
        day="2026-07-03",
    ),
    record("2", "Soup was lovely.", ("Soup", "lovely", "FOOD#QUALITY", 7.0), shop="North", day="2026-08-01"),
    record(
        "3",
        "Суп холодный.",
        ("Суп", "холодный", "FOOD#QUALITY", 3.0),
        lang="rus",
        shop="South",
        day="2026-07-30",
    ),
    record("4", "We came on Monday.", shop="South", day="2026-07-09"),
    record(
        "5",
        "Très bon.",
        status="failed",
        error="French is not supported.",
        lang="fra",
        shop="North",
        day=None,
    ),
]


def for_task(task):
    """One row as each task answers it."""
    name, entry = {
        "1": ("Aspect_VA", {"VA": "8.00#6.00"}),
        "2": ("Triplet", {"Opinion": "Tasty", "VA": "8.00#6.00"}),
        "3": ("Quadruplet", {"Opinion": "Tasty", "Category": "FOOD#QUALITY", "VA": "8.00#6.00"}),
        "aste": ("Triplet", {"Opinion": "Tasty", "Polarity": "positive"}),
        "aope": ("Pair", {"Opinion": "Tasty"}),
        "aesc": ("Aspect_Polarity", {"Polarity": "positive"}),
    }[task]
    return {"ID": "1", "Text": "Tasty soup.", name: [{"Aspect": "soup", **entry}]}
