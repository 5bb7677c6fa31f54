"""The page and its figures in headless Chromium, and a saved figure in Firefox too."""

import io
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from sklearn.metrics import roc_auc_score

from tests.report.browser import BROKEN_WORDS


def column(page, number):
    return page.locator(f"#candidates tbody td:nth-child({number})").all_inner_texts()


def settings(page):
    return page.locator("#candidates tbody .settings").all_inner_texts()


def greys(png, size=None):
    image = Image.open(io.BytesIO(png)).convert("L")
    return np.asarray(image.resize(size or image.size, Image.Resampling.BOX), float)


def assert_alike(shot, png):
    """Two pictures have their ink in the same places."""
    first, second = (greys(picture, (24, 24)).ravel() for picture in (shot, png))
    assert np.corrcoef(first, second)[0, 1] > 0.9
    assert abs(first.mean() - second.mean()) < 10


def test_a_saved_figure_opens_alone_and_back_keeps_the_filter_and_table_in_step(wide, visit, saved):
    page = visit(wide)
    page.fill("#filter", "21 uniform")
    page.select_option("#sort", label="Sort by knn.p")
    before = settings(page)
    page.click("#figure-roc a:text('SVG')")
    page.wait_for_url("**/figures/roc.svg")
    knn = wide.model_predictions["knn"]
    key = f"knn: AUC {roc_auc_score(knn.actual == 'left', knn.probability_left):.3f}"
    assert {"ROC curve", key, "a random guess"} <= set(page.locator("text").all_text_contents())
    png = (saved(wide) / "figures/roc.png").read_bytes()
    assert_alike(page.locator("svg").screenshot(), png)
    page.go_back()
    page.locator("#position", has_text="1 to 2 of 2").wait_for(timeout=5000)
    assert (page.input_value("#filter"), settings(page)) == ("21 uniform", before)


def test_a_saved_figure_opens_alone_in_firefox(wide, saved, tmp_path):
    if not (firefox := shutil.which("firefox") or shutil.which("firefox-esr")):
        pytest.skip("there is no firefox on PATH")
    svg, shot = saved(wide) / "figures/roc.svg", tmp_path / "shot.png"
    size = [
        round(float(points) * 4 / 3)
        for points in re.findall(r'(?:width|height)="([\d.]+)pt', svg.read_text())
    ]
    options = ["--profile", tmp_path, "--window-size={},{}".format(*size), "--screenshot", shot]
    subprocess.run(
        [firefox, "--headless", *options, svg.as_uri()], check=True, capture_output=True, timeout=120
    )
    assert_alike(shot.read_bytes(), svg.with_suffix(".png").read_bytes())


def test_a_phone_shows_whole_words_and_the_candidates_settings(wide, visit):
    page = visit(wide, width=360)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.evaluate(BROKEN_WORDS) == []
    for part in ("figure svg:visible", "#candidates .settings span"):
        boxes = page.eval_on_selector_all(part, "all => all.map(one => one.getBoundingClientRect().toJSON())")
        assert len(boxes) > 10
        assert all(box["width"] > 20 and box["right"] <= 360 for box in boxes)


@pytest.mark.parametrize(("media", "width"), [("screen", 1100), ("screen", 600), ("print", 673)])
@pytest.mark.parametrize("count", [1, 4, 7])
def test_many_metrics_leave_room_for_the_settings(media, width, count, run, frame, visit):
    metrics = ["log_loss", "roc_auc", "sensitivity", "specificity", "calibration_slope"]
    metrics += ["calibration_intercept", "average_precision"]
    spec = {"data": {"target": "y", "positive": "left"}, "model": "LogisticRegression"}
    result = run(spec | {"grid": {"model.intercept_scaling": [1, 1000]}, "metrics": metrics[:count]}, frame)
    page = visit(result, width)
    page.emulate_media(media=media)
    assert (
        page.eval_on_selector("#candidates", "({parentNode: box}) => box.scrollWidth - box.clientWidth") == 0
    )
    assert settings(page) == ["intercept_scaling=1", "intercept_scaling=1000"]


def test_no_word_of_a_whole_study_breaks_on_a_phone_or_on_paper(run, visit):
    study = run(Path(__file__).parents[2] / "specs/study.yaml")
    phone, paper = visit(study, width=360), visit(study, width=673)
    paper.emulate_media(media="print")
    for page in phone, paper:
        assert page.evaluate(BROKEN_WORDS) == []
        assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]


def test_three_models_and_eight_keys_print_legibly(wide, visit):
    if not shutil.which("pdftotext"):
        pytest.skip("there is no pdftotext on PATH")
    page = visit(wide, color_scheme="dark")
    pdf = page.pdf(format="A4")
    text = subprocess.run(["pdftotext", "-layout", "-", "-"], input=pdf, capture_output=True).stdout.decode()
    table = text.partition("26 candidates")[2].partition("The winner is highlighted")[0]
    assert set(" ".join(settings(page)).split()) <= set(table.split())
    assert len([line for line in table.splitlines() if line.strip()]) < 2 * 10
    page.emulate_media(media="print")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"


@pytest.mark.parametrize(
    ("scheme", "forced"), [("light", "none"), ("dark", "none"), ("light", "active"), ("dark", "active")]
)
def test_the_page_and_its_plots_follow_the_theme_and_keep_their_contrast(scheme, forced, plain, visit):
    page = visit(plain, color_scheme=scheme, forced_colors=forced)
    for part in ("h1", "#figure-residuals svg", "#figure-residuals text >> nth=0"):
        shades = greys(page.locator(part).screenshot())
        assert (np.median(shades) < 60) if scheme == "dark" else (np.median(shades) > 200)
        assert np.ptp(shades) > 130


def test_the_filter_reads_settings_and_not_scores(wide, visit):
    page, table = visit(wide), wide.candidates

    def found(query):
        page.fill("#filter", query)
        return len(settings(page))

    assert found("n_neighbors=21") == found("21") == found("knn.n_neighbors = 21") == 4
    assert found("21 uniform") == found("Uniform, 21") == 2
    assert found("C=1e-3") == found("0.001") == found("c=1") == 2
    assert found("tree") == (table.model == "tree").sum()
    assert found("p=2") == 6
    assert found(f"{table.roc_auc_mean[0]:.3f}") == found("n_neighbors=2") == found("(") == 0
    assert page.inner_text("#position") == "None matches"


def test_the_table_sorts_and_pages_10000_candidates_with_the_winner_in_view(many, visit):
    page = visit(many)
    assert column(page, 1) == [str(rank) for rank in range(1, 11)]
    assert page.inner_text("thead .winner td") == "140"
    page.get_by_role("button", name="Next").click()
    assert page.inner_text("#position") == "11 to 20 of 10,000"
    page.select_option("#sort", label="Sort by model.p")
    assert [text.split()[0] for text in settings(page)[:3]] == ["p=1.0", "p=1.143", "p=1.286"]
    page.click("#candidates th:nth-child(2)")
    page.click("#candidates th:nth-child(2)")
    assert column(page, 1)[0] == "1"
    page.fill("#filter", "metric 17")
    assert page.inner_text("#position") == "1 to 10 of 201"  # One more has p=17.0.
    assert page.locator("#candidates .winner").count() == 1


def test_sorting_keeps_dropped_candidates_last_and_descends_on_a_phone(screened, visit):
    page = visit(screened, width=390)
    finished = (screened.candidates.status == "ok").sum()
    assert 1 < finished < 8
    for order, sign in (("ascending", 1), ("descending", -1)):
        page.select_option("#order", order)
        for title in ("model.max_depth", "std", "accuracy"):
            page.select_option("#sort", label=f"Sort by {title}")
            assert [rank != "dropped" for rank in column(page, 1)] == [i < finished for i in range(10)]
        assert (sign * np.diff(list(map(float, column(page, 3)[:finished]))) >= 0).all()
    page.select_option("#sort", label="Sort by folds")
    folds = column(page, 2)
    assert folds == ["all"] * finished + sorted(folds[finished:], reverse=True)


def test_the_summary_and_the_contents_link_to_every_section(compared, visit):
    page = visit(compared)
    titles = page.locator("section h2").all_inner_texts()
    assert page.locator("nav a").all_inner_texts() == titles
    assert page.locator("section > .heading + p").count() == len(titles)
    anchors = page.eval_on_selector_all("a[href^='#']", "all => all.map(one => one.hash)")
    assert all(page.locator(anchor).count() == 1 for anchor in set(anchors))
    page.click("#verdict a:text-is('Winner')")
    assert abs(page.locator("#search").bounding_box()["y"]) < 1


def test_what_is_folded_on_the_screen_is_printed(plain, visit):
    page = visit(plain)
    seed = page.locator("#provenance th", has_text="Seed")
    assert not seed.evaluate("one => one.checkVisibility()")
    page.emulate_media(media="print")
    assert seed.evaluate("one => one.checkVisibility()")


def test_the_users_text_is_shown_as_it_is(awkward, visit):
    page = visit(awkward)
    assert page.locator("img, u, .settings span b").count() == 0
    assert "<u>[red]|#1" in page.locator(".settings b").all_inner_texts()
    assert "@team 継続 $5 $6" in page.text_content("#figure-confusion svg")


def test_the_best_candidates_and_the_winner_show_without_scripts(flat, many, visit):
    assert column(visit(flat, java_script_enabled=False), 1) == ["1", "1", "failed", "failed"]
    assert visit(many, java_script_enabled=False).inner_text(".winner td") == "140"
