"""On a phone, the page of every kind of study shows all of each figure and table."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.report.browser import BROKEN_WORDS

ROWS = 180
WIDTH = 390
CUT_OFF = """() => {
  const faults = new Set();
  for (const part of document.querySelectorAll("svg, svg text, table, th, td, p, .step")) {
    const box = part.getBoundingClientRect();
    const name = `${part.closest("figure, section, nav, header").id} ${part.tagName}`;
    if (!box.width) continue;
    if (part.matches("th, td, p") && part.scrollWidth > part.clientWidth + 1) faults.add(name);
    for (let frame = part.parentElement; frame; frame = frame.parentElement) {
      const clips = frame.matches("html") || getComputedStyle(frame).overflowX !== "visible";
      const edges = frame.getBoundingClientRect();
      if (clips && (box.left < edges.left - 1 || box.right > edges.right + 1)) faults.add(name);
    }
  }
  return [...faults];
}"""
ILLEGIBLE = """() => [...document.querySelectorAll("figure svg")]
  .filter((svg) => svg.checkVisibility() && 9 * svg.getScreenCTM().a < 8)
  .map((svg) => svg.closest("figure").id)"""
"""The figures whose labels, of 9 points in the file, are under 8 pixels high."""


def people(seed=0):
    """A table with a target of each kind."""
    rng = np.random.default_rng(seed)
    age, dose, noise, other = rng.normal(size=(4, ROWS))
    signal = age + dose / 2
    days = rng.exponential(400 * np.exp(-signal))
    followed = rng.uniform(100, 1500, ROWS)
    return pd.DataFrame(
        {
            "age_at_admission": (60 + 12 * age + 9 * seed).round(),
            "daily_dose": dose,
            "hospital": np.resize(["St Mary's Hospital", "Northern General", "Riverside"], ROWS),
            "outcome": np.where(signal + noise > 0.5, "readmitted", "stayed home"),
            "grade": pd.qcut(signal + noise / 4, 10, labels=[f"grade {letter}" for letter in "ABCDEFGHIJ"]),
            "cost": 25_000 + 6000 * signal + 3000 * noise,
            "nights": 8 + 2 * dose + other,
            "days": np.minimum(days, followed).round() + 1,
            "relapsed": days <= followed,
            "fever": signal + noise > 0,
            "anaemia": dose + other > 0.7,
        }
    ).astype({"grade": str})


def shops():
    """Five years of monthly sales in four shops."""
    rng = np.random.default_rng(0)
    months = pd.date_range("2018-01-01", periods=60, freq="MS")
    season = 20 * np.sin(np.arange(60) * np.pi / 6)
    return pd.concat(
        pd.DataFrame({"month": months, "shop": shop, "sales": level + season + rng.normal(0, 6, 60)})
        for shop, level in {"Harbour": 90, "High Street": 150, "Station": 220, "Old Town": 60}.items()
    ).reset_index(drop=True)


ANALYSES = {
    "subgroups": ["hospital"],
    "importance": True,
    "learning_curve": True,
    "permutation_test": 3,
    "describe": True,
    "equation": True,
    "dependence": ["age_at_admission"],
}
FORECAST = {
    "target": "sales",
    "time": "month",
    "groups": "shop",
    "forecast": {"horizon": 1, "season": 12},
    "derive": {"last_month": "lag(sales, 1)", "last_year": "lag(sales, 12)"},
    "where": "present(last_year)",
}
STUDIES = {
    "two classes": {
        "data": {"target": "outcome", "positive": "readmitted"},
        "model": "LogisticRegression",
        "grid": {"model.C": [0.01, 1]},
        "metrics": ["log_loss", "roc_auc", "sensitivity", "specificity", "calibration_intercept"],
        "threshold": {"sensitivity": 0.9},
        "analyses": ANALYSES,
    },
    "many classes": {
        "data": {"target": "grade", "groups": "hospital"},
        "model": ["GaussianNB", "LinearDiscriminantAnalysis"],
        "metrics": ["balanced_accuracy", "log_loss"],
        "validation": {"scheme": "leave_one_group_out"},
        "analyses": {"describe": True},
    },
    "a number, by a blend with intervals": {
        "data": {"target": "cost"},
        "model": ["Ridge", "KNeighborsRegressor"],
        "grid": {"ridge.alpha": [1, 30], "kneighborsregressor.n_neighbors": [5, 15]},
        "search": {"select": "blend"},
        "prediction_interval": 0.9,
        "metrics": ["rmse", "mae", "r2"],
        "analyses": {"subgroups": ["hospital"]},
    },
    "time to an event": {
        "data": {"target": {"duration": "days", "event": "relapsed", "horizon": 365}},
        "model": "sksurv.linear_model.CoxPHSurvivalAnalysis",
        "metrics": ["c_index", "brier", "observed_to_expected"],
        "analyses": {"subgroups": ["hospital"], "equation": True},
    },
    "several numbers": {"data": {"target": ["cost", "nights"]}, "model": "Ridge", "metrics": ["r2", "rmse"]},
    "several labels": {"data": {"target": ["fever", "anaemia"]}, "model": "KNeighborsClassifier"},
    "a forecast": {"data": FORECAST, "model": "Ridge"},
}


def study(name, run, folder):
    """The result of one of `STUDIES`. All but the forecast have a test table, which goes in the folder."""
    spec = {"name": name, **STUDIES[name]}
    if spec["data"] is FORECAST:
        return run(spec, shops())
    people(seed=1).to_csv(test := Path(folder, "second_cohort.csv"), index=False)
    data = {"features": ["age_at_admission", "daily_dose"], "test": str(test), **spec["data"]}
    return run(
        {"pipeline": ["StandardScaler"], "validation": {"n_splits": 3}, **spec, "data": data}, people()
    )


def unfolded(page):
    page.eval_on_selector_all("details", "all => all.forEach(one => one.open = true)")
    return page


@pytest.mark.parametrize("name", STUDIES)
def test_nothing_is_cut_off_or_too_small_to_read(name, run, visit, tmp_path):
    if name == "time to an event":
        pytest.importorskip("sksurv")
    page = unfolded(visit(study(name, run, tmp_path), WIDTH))
    assert page.evaluate(CUT_OFF) == []
    assert page.evaluate(ILLEGIBLE) == []
    assert page.evaluate(BROKEN_WORDS) == []
    assert page.locator("figure svg:visible").count() == page.locator("figure").count() > 4
    for width in (320, 1280):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate(CUT_OFF) == []
