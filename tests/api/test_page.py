"""The page and the API's docs, in Chromium."""

import shutil

import pytest

from tests.api.support import KNOWN, served

CHROMIUM = shutil.which("chromium")
pytestmark = [pytest.mark.browser, pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on PATH")]


@pytest.fixture(scope="module")
def browser():
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def visit(browser):
    """Opens a page. Any script error, or any request to another origin, fails the test."""
    page, faults = browser.new_page(), []

    def visit(client, path="/"):
        def only_ours(route):
            if route.request.url.startswith(str(client.http.base_url)):
                return route.continue_()
            faults.append(route.request.url)
            return route.abort()

        page.on("pageerror", faults.append)
        page.route("**/*", only_ours)
        page.goto(f"{client.http.base_url}{path}")
        return page

    yield visit
    page.close()
    assert faults == []


def read(page, text):
    page.fill("#text", text)
    page.click("#read")
    page.wait_for_selector("#read:enabled")


def test_spans_are_marked_and_opinions_plotted(client, visit):
    page, text = visit(client), f"😀😀\n{KNOWN}"  # each emoji is two units long in JavaScript
    read(page, text)
    assert page.text_content("#marked") == text
    assert page.locator("#marked .aspect").all_text_contents() == ["gnocchi", "waiter"]
    assert page.locator("#marked .opinion").all_text_contents() == ["really tasty", "impatient"]
    frame, points = page.locator("#plane rect").bounding_box(), page.locator("#points circle").all()
    for point, opinion in zip(points, client.records([text])[0]["Quadruplet"], strict=True):
        box = point.bounding_box()
        across, down = (
            (box[at] + box[size] / 2 - frame[at]) / frame[size]
            for at, size in (("x", "width"), ("y", "height"))
        )
        rated = [float(value) for value in opinion["VA"].split("#")]
        assert [1 + 8 * across, 9 - 8 * down] == pytest.approx(rated, abs=0.05)
    page.hover("#opinions tr:last-child")
    assert page.locator("mark.chosen").all_text_contents() == ["waiter", "impatient"]


def test_markup_in_a_review_stays_text(client, visit):
    page, text = visit(client), f"<img src=x onerror=oops()><b>朝食</b>&amp;\n{KNOWN}"
    page.select_option("#lang", "eng")
    read(page, text)
    assert page.text_content("#marked") == text
    assert page.locator("#result img, #result b").count() == 0


def test_a_key_is_asked_for_and_a_failure_is_shown(system, visit):
    with served(system, key="open") as client:
        page = visit(client)
        page.fill("#key", "wrong")
        read(page, KNOWN)
        assert page.text_content("#status") == "Enter this server's API key."
        page.fill("#key", "open")
        read(page, KNOWN)
        assert page.text_content("#status") == "2 opinions · eng · restaurant"
        read(page, "La soupe était beaucoup trop salée et le serveur était très désagréable.")
        assert page.text_content("#status").startswith("Not read: This system reads")
        assert page.is_hidden("#result")


def test_the_docs_need_no_other_host(client, visit):
    page = visit(client, "/docs")
    assert "/v1/predict" in page.locator(".opblock-post").text_content()
