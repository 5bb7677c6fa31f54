"""A few small runs, shared by the tests of every form of the report."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import declcv
from tests.report.browser import FLAGS

ROWS = 120


def table():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.normal(size=ROWS), "b": rng.normal(size=ROWS)})
    return frame.assign(y=np.where(frame.a + rng.normal(size=ROWS) > 0.4, "left", "stayed"))


@pytest.fixture(scope="session")
def run():
    return lambda spec, data=None: declcv.validate(spec, data, cache=False, jobs=1)


@pytest.fixture
def frame():
    return table()


@pytest.fixture(scope="session")
def plain(run):
    return run(
        {"name": "plain", "data": {"builtin": "diabetes"}, "model": "Ridge", "metrics": ["rmse", "r2"]}
    )


@pytest.fixture(scope="session")
def compared(run):
    """A nested search of three models on weighted groups, in which the first class is the positive one."""
    spec = {
        "name": "compared",
        "data": {"target": "y", "positive": "left", "groups": "site", "weights": "w"},
        "pipeline": [{"name": "prep", "columns": [{"select": "numeric", "steps": ["StandardScaler"]}]}],
        "model": [
            {"name": "logit", "use": "LogisticRegression"},
            {"name": "tree", "use": "DecisionTreeClassifier"},
            {"name": "guess", "use": "DummyClassifier"},
        ],
        "grid": {
            "logit.C": [0.001, 0.1, 10],
            "tree.max_depth": [1, 2],
            "tree.criterion": ["gini", "entropy"],
        },
        "validation": {"n_splits": 4, "train_scores": True},
        "metrics": ["roc_auc", "log_loss"],
        "gates": [{"metric": "roc_auc", "min": 0.99}],
    }
    return run(spec, table().assign(site=np.arange(ROWS) // 4, w=np.arange(ROWS) % 3))


@pytest.fixture(scope="session")
def flat(run):
    """A flat search of three classes, in which two candidates tie and two fail alike."""
    spec = {
        "name": "flat",
        "data": {"builtin": "iris"},
        "model": "KNeighborsClassifier",
        "grid": {"model.n_neighbors": [9, 500], "model.leaf_size": [200, 300]},
        "validation": {"nested": False},
    }
    return run(spec)


@pytest.fixture(scope="session")
def wide(run):
    """A flat search of three models over eight keys."""
    spec = {
        "name": "wide",
        "data": {"target": "y", "positive": "left"},
        "model": [
            {"name": "knn", "use": "KNeighborsClassifier"},
            "LogisticRegression",
            {"name": "tree", "use": "DecisionTreeClassifier"},
        ],
        "grid": {
            "knn.n_neighbors": [3, 21, 51],
            "knn.weights": ["uniform", "distance"],
            "knn.p": [1, 2],
            "logisticregression.C": [0.001, 0.021, 1.0],
            "logisticregression.class_weight": [None, "balanced"],
            "tree.max_depth": [2, 210],
            "tree.criterion": ["gini", "entropy"],
            "tree.min_samples_leaf": [1, 10],
        },
        "validation": {"nested": False, "n_splits": 2},
        "metrics": ["roc_auc", "balanced_accuracy"],
    }
    return run(spec, table())


@pytest.fixture(scope="session")
def screened(run):
    """A race of 40 candidates, whose first round leaves 10."""
    spec = {
        "data": {"builtin": "digits"},
        "model": "ExtraTreeClassifier",
        "grid": {
            "model.max_depth": [1, 2, 3, 4, 5, 6, 12, 14, 16, 18],
            "model.min_samples_leaf": [1, 2, 20, 60],
        },
        "search": {"race": True},
        "validation": {"nested": False},
    }
    return run(spec)


@pytest.fixture(scope="session")
def awkward(run):
    """A run in which every name is text that some format would take for its own syntax."""
    target, column = "[bold]$y$[/bold] | *z*", "</script><img src=x onerror=alert(1)>\x1b[31m"
    labels = {"left": "=1+2 <b>이탈</b>", "stayed": "@team 継続 $5 $6\r=1"}
    frame = table().assign(y=lambda frame: frame.y.map(labels)).rename(columns={"y": target, "a": column})
    spec = {
        "name": "awkward",
        "data": {"target": target, "positive": labels["left"]},
        "pipeline": [{"name": "<i>fill", "use": "SimpleImputer", "with": {"strategy": "constant"}}],
        "model": [
            {"name": "<u>[red]|#1", "use": "GaussianNB"},
            {"name": "-`m`", "use": "LogisticRegression"},
        ],
        "grid": {"<i>fill.fill_value": [0, 1, "</script><b>\x1b[2J"]},
        "validation": {"nested": False, "n_splits": 3},
    }
    return run(spec, frame)


@pytest.fixture(scope="session")
def many(flat):
    """A report of 10,000 candidates, in which a larger `p` scores better and the winner ranks 140th."""
    report, like = flat.report, flat.report.candidates[0]
    score = like.metrics["accuracy"]
    candidates = [
        like.model_copy(
            update={
                "params": {"model.p": 1 + i / 7, "model.metric": f"metric {i % 50}"},
                "rank": 10_000 - i,
                "metrics": {"accuracy": score.model_copy(update={"mean": i / 10_000})},
            }
        )
        for i in range(10_000)
    ]
    best = report.best.model_copy(
        update={"candidate": 9_860, "params": candidates[9_860].params, "tied_with": []}
    )
    return declcv.Result(
        report.model_copy(update={"candidates": candidates, "best": best}), flat.run, flat._search
    )


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    """The folder of a result, which is written once."""
    folders: dict[declcv.Result, Path] = {}

    def folder_of(result):
        if result not in folders:
            folders[result] = result.save(tmp_path_factory.mktemp("report"))
        return folders[result]

    return folder_of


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
    pages, others, complaints = [], [], []

    def opened(result, width=1100, **options):
        page = browser.new_page(viewport={"width": width, "height": 800}, offline=True, **options)
        page.on("request", lambda request: request.is_navigation_request() or others.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error))
        pages.append(page)
        page.goto((saved(result) / "report.html").as_uri())
        return page

    yield opened
    for page in pages:
        page.close()
    assert complaints == others == []
