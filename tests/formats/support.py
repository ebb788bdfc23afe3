from hybrid.formats.json_files import json_line
from hybrid.formats.reviews import open_reviews
from hybrid.formats.source import FileOptions
from hybrid.formats.writers import writer_for


def saved(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


def rows_of(path, **options):
    with open_reviews(path, FileOptions(**options)) as reviews:
        rows = list(reviews)
        assert reviews.survey().rows == len(rows)
    return rows


def texts_of(path, **options):
    rows = rows_of(path, **options)
    assert [row.error for row in rows] == [None] * len(rows)
    return [row.text for row in rows]


def write_records(path, records, task="3"):
    writer_for(path, task)(path, lambda: (json_line(record.to_json()) for record in records), task)
    return path


def workbook(path, **sheets):
    import xlsxwriter

    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
    return path
