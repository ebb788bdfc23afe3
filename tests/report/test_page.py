"""The report in a real browser."""

import shutil

import pytest

from hybrid.records import TASKS
from hybrid.report.write import write_report
from tests.report.support import REVIEWS, for_task, record, written

pytestmark = [
    pytest.mark.browser,
    pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not on PATH"),
]


@pytest.fixture(scope="module")
def tab():
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        yield browser.new_context(offline=True, viewport={"width": 1440, "height": 1000})
        browser.close()


@pytest.fixture
def opened(tab, tmp_path):
    """Opens a report. Afterwards it must have asked for nothing, and raised no error."""
    page, out = tab.new_page(), tmp_path / "report.html"
    requests, faults = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))

    def open_report(rows, gold=None, by=(), held=100):
        labels = gold and written(tmp_path / "gold.jsonl", gold)
        write_report(written(tmp_path / "pred.jsonl", rows), out, labels, by, held)
        page.goto(out.as_uri())
        return page

    yield open_report
    page.close()
    assert (requests, faults) == ([out.as_uri()], [])


def texts(page, selector="#reviews .text"):
    return page.locator(selector).all_text_contents()


def test_clicks_and_search_filter_the_reviews(opened):
    page = opened(REVIEWS)
    page.click("#topics .row:has-text('Food')")
    assert len(texts(page)) == 3
    page.click("#breakdown .row:has-text('South')")
    assert texts(page) == ["Суп холодный."]
    page.click("#filters :text('South')")
    page.click("#terms .row:has-text('waiter')")
    assert texts(page, "#reviews mark") == ["rude", "waiter"]
    page.click("#plane circle[data-label^='Valence 7,']")
    assert texts(page) == ["Soup was lovely."]
    page.click("#filters button")
    page.fill("#search", "ХОЛОД")
    assert texts(page) == ["Суп холодный."]
    page.fill("#search", "")
    page.click("#statuses :text('failed')")
    assert texts(page, "#reviews .error") == ["failed: French is not supported."]
    page.locator("#breakdown select").first.select_option(label="Lang")
    assert texts(page, "#breakdown .card:first-child .name") == ["eng", "rus", "fra"]


def test_spans_count_code_points_and_may_overlap_or_be_null(opened):
    text = "😀𠮷野家の牛丼が\r\nとても美味しい。Cheap!"
    found = ("牛丼", "とても美味しい"), ("𠮷野家の牛丼", "美味しい"), ("NULL", "Cheap")
    page = opened([record("1", text, *found, lang="jpn")])
    assert texts(page) == [text]
    assert texts(page, "mark.aspect") == ["𠮷野家の", "牛丼"]
    assert texts(page, "mark.phrase") == ["とても", "美味しい", "Cheap"]
    assert page.get_attribute("#reviews .text", "lang") == "ja"


def test_markup_stays_text(opened):
    markup = "</script><!--<img src=x.png><b>{{ 1 }}&amp;"
    rows = [record(markup, markup, (markup, markup, markup), **{markup: markup}), record("2", "Half \ud83d")]
    page = opened(rows, gold=rows, by=[markup])
    assert (
        texts(page)[0] == texts(page, "#breakdown option")[0] == texts(page, "#breakdown .name")[0] == markup
    )
    assert texts(page, "#examples .text") == [markup]
    assert page.locator("img").count() == 0


@pytest.mark.parametrize("task", TASKS)
def test_every_task(opened, task):
    page = opened([for_task(task)], gold=[for_task(task)])
    assert texts(page, "#reviews mark.aspect") == ["soup"]
    assert texts(page, "#topics .name") == ["Food · quality" if task == "3" else "soup"]
    assert texts(page, "#terms h2") == (["What is said"] if task == "aope" else ["Praise", "Complaints"])
    assert page.is_visible("#plane") == (task in ("1", "2", "3"))
    assert texts(page, "#kinds .number")[0] == "1"
    assert not {"NaN", "null", "false", "Infinity"} & set(page.inner_text("body").split())


def test_no_opinions_and_a_sample(opened):
    page = opened([record(n, "We came on Monday.") for n in range(90)], held=50)
    assert page.is_visible("#nothing") and not page.is_visible("#overview")
    assert page.inner_text("#found") == "50 in this page, a random sample of all 90"
    page.click("#more")
    assert len(texts(page)) == 50
