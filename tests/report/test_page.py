"""What the page and the report's folder hold."""

import re
import subprocess
import sys
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from markupsafe import Markup
from PIL import Image

from declcv import RunError
from declcv.report.faults import Faults
from declcv.report.figures.chart import Chart
from declcv.report.page.html import page_files
from declcv.report.text.findings import findings
from declcv.report.text.scores import metric_meanings

ALWAYS = {"estimate", "folds"}
CLASSES = {"confusion", "roc", "calibration"}
COMPARED = {
    "net-benefit",
    *("folds-roc_auc", "models", "differences", "heat-map-tree", "search-logit-c"),
}


def files_of(result):
    return page_files(result.report, result.run, result._search, Faults())


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("plain", {"folds-rmse", "predicted", "residuals"}),
        ("flat", {"folds-accuracy", "search-model-leaf_size", *CLASSES}),
        ("compared", COMPARED | CLASSES),
    ],
)
def test_each_figure_is_on_the_page_and_in_two_files(name, expected, request, saved):
    folder = saved(request.getfixturevalue(name))
    page = (folder / "report.html").read_text("utf-8")
    assert not re.search(r'="[^"]*\b(nan|inf)\b', page)
    assert set(re.findall(r'<figure id="figure-([\w-]+)"', page)) == ALWAYS | expected
    links = set(re.findall(r'href="figures/(.*?)"', page))
    assert links == {path.name for path in (folder / "figures").iterdir()}
    assert len(links) == 2 * len(ALWAYS | expected)
    for path in folder.glob("figures/*.svg"):
        assert ElementTree.parse(path).getroot().tag == "{http://www.w3.org/2000/svg}svg"
        with Image.open(path.with_suffix(".png")) as image:
            assert image.info["dpi"] == pytest.approx((300, 300), abs=0.01)
            pixels = np.asarray(image.convert("L"))
        edges = np.concatenate([pixels[0], pixels[-2], pixels[:, 0], pixels[:, -2]])
        assert edges.min() == 255, f"{path.stem} has ink at its edge"


def test_the_page_and_the_notebook_open_on_the_brief_summary_and_explain_its_metrics(compared, saved):
    report = compared.report
    for html in ((saved(compared) / "report.html").read_text("utf-8"), compared._repr_html_()):
        opening, _, rest = (Markup(part).striptags() for part in html.partition("<details"))
        assert all(finding.text in opening for finding in findings(report))
        assert all(f"{name} {sentence}" in opening for name, sentence in metric_meanings(report).items())
        interval = report.estimate.metrics["roc_auc"].interval_method
        assert interval not in opening
        assert interval in rest


def test_the_files_depend_on_neither_the_time_nor_the_users_style(plain, saved):
    with matplotlib.rc_context({"font.size": 30, "text.usetex": True, "svg.fonttype": "path"}):
        before = dict(matplotlib.rcParams.copy().find_all("font|text|svg|axes"))
        files = files_of(plain)
        assert dict(matplotlib.rcParams.find_all("font|text|svg|axes")) == before
    for name, content in files.items():
        assert (saved(plain) / name).read_bytes() == (
            content if isinstance(content, bytes) else content.encode()
        )


def test_matplotlib_is_imported_only_to_draw_and_pyplot_never(tmp_path):
    code = """
import sys, declcv
spec = {"data": {"builtin": "diabetes"}, "model": "Ridge", "validation": "holdout"}
result = declcv.validate(spec, cache=False, jobs=1)
result.save(".", html=False)
assert "jinja2" not in sys.modules
result._repr_html_()
assert "matplotlib" not in sys.modules
result.save(".")
assert "matplotlib.pyplot" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


def test_the_page_stays_small(run, many, saved):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=20_000), "y": rng.integers(100, size=20_000)})
    for model in ("GaussianNB", "Ridge"):
        result = run({"data": {"target": "y"}, "model": model, "validation": {"scheme": "holdout"}}, frame)
        assert len(files_of(result)["report.html"]) < 400_000
    assert (saved(many) / "report.html").stat().st_size < 1_500_000
    assert (saved(many) / "report.md").stat().st_size < 10_000


@pytest.mark.parametrize(
    "name", ["folds-log_loss", "precision-recall", "search-tree-max_depth", "search-tree-criterion"]
)
def test_a_figure_that_the_page_lacks_is_drawn_on_request(name, compared, saved):
    assert not (saved(compared) / f"figures/{name}.svg").exists()
    assert compared.plot(name).axes[0].lines


@pytest.mark.parametrize(
    ("function", "part", "lost"),
    [
        ("sections.fold_picture", "the page's folds", "figures/folds.svg"),
        ("sections.overview", "the page's estimate", "figures/estimate.svg"),
        ("html.methods", "report.html", "report.html"),
    ],
)
def test_a_faulty_part_of_the_page_costs_only_itself(plain, tmp_path, monkeypatch, function, part, lost):
    monkeypatch.setattr(f"declcv.report.page.{function}", lambda *arguments: 1 / 0)
    with pytest.raises(RunError, match=f"(?s)without {part}.*ZeroDivisionError"):
        plain.save(tmp_path)
    for name in ("report.json", "report.html", "figures/residuals.png", lost):
        assert (tmp_path / name).exists() == (name != lost)


def test_a_figure_that_cannot_be_saved_costs_only_itself(plain, tmp_path, monkeypatch):
    picture = Chart.picture
    monkeypatch.setattr(Chart, "picture", lambda chart: 1 / 0 if chart.name == "folds" else picture(chart))
    with pytest.raises(RunError, match="without the figure folds\n"):
        plain.save(tmp_path)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert 'id="figure-folds"' not in page
    assert 'id="figure-residuals"' in page
