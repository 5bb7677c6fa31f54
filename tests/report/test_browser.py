"""The page in headless Chromium."""

import shutil

import pytest

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.skip("there is no chromium on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=FLAGS)
        yield browser
        browser.close()


@pytest.fixture
def visit(browser, saved):
    """Opens a result's page. Afterwards, it must have logged nothing and asked for nothing else."""
    pages, urls, requests, complaints = [], [], [], []

    def opened(result, width=1100, **options):
        page = browser.new_page(viewport={"width": width, "height": 800}, offline=True, **options)
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error))
        pages.append(page)
        urls.append((saved(result) / "report.html").as_uri())
        page.goto(urls[-1])
        return page

    yield opened
    for page in pages:
        page.close()
    assert complaints == []
    assert requests == urls


def column(page, number):
    return page.locator(f"#candidates td:nth-child({number})").all_inner_texts()


@pytest.mark.parametrize(("name", "plots"), [("plain", 5), ("compared", 13), ("awkward", 9)])
def test_the_plots_are_drawn_within_a_phones_width(name, plots, visit, request):
    page = visit(request.getfixturevalue(name), width=360)
    boxes = page.eval_on_selector_all(
        "svg.chart", "all => all.map(svg => svg.getBoundingClientRect().toJSON())"
    )
    assert len(boxes) == plots
    assert all(box["width"] > 250 and box["height"] > 50 and box["right"] <= 360 for box in boxes)
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_table_sorts_filters_and_pages_10000_candidates(many, visit):
    page = visit(many)
    assert column(page, 1) == [str(rank) for rank in range(1, 21)]
    page.get_by_role("button", name="Next").click()
    assert page.inner_text("#position") == "21 to 40 of 10,000"
    page.click("#candidates th:nth-child(4)")
    assert column(page, 4)[:3] == ["1.0", "1.143", "1.286"]
    page.click("#candidates th:nth-child(4)")
    assert page.locator("#candidates tbody tr").first.get_attribute("class") == "winner"
    page.fill("#filter", "metric 17")
    assert page.inner_text("#position") == "1 to 20 of 200"
    assert set(column(page, 5)) == {"metric 17"}


def test_the_users_text_is_shown_as_it_is(awkward, visit):
    page = visit(awkward)
    assert page.locator("img, u, #candidates b").count() == 0
    assert "<u>[red]|#1" in column(page, 4)
    assert "@team 継続 $5 $6" in page.text_content(".confusion svg")


def test_the_best_candidates_show_without_scripts(flat, visit):
    assert column(visit(flat, java_script_enabled=False), 1) == ["1", "1", "failed", "failed"]
