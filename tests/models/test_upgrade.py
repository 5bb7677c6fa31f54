import json
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

import declcv

PATCH = ".".join([*sklearn.__version__.split(".")[:2], "99"])


def members():
    with ZipFile("m.skops") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def as_saved_by(version, probes=True):
    """Make `m.skops` say, in its card and its estimators, that this scikit-learn saved it."""
    contents = members()
    for name in ("declcv.json", "schema.json"):
        contents[name] = contents[name].replace(sklearn.__version__.encode(), version.encode())
    with ZipFile("m.skops", "w") as archive:
        for name, content in contents.items():
            if probes or name != "probes.json":
                archive.writestr(name, content)


@pytest.fixture
def printed(cli, spec):
    cli("fit", spec(pipeline=["StandardScaler"]), "-o", "m.skops")
    return cli("predict", "m.skops", "people.csv").stdout


def test_a_model_whose_probes_agree_runs_with_a_note(cli, printed):
    as_saved_by("1.2.3")
    done = cli("predict", "m.skops", "people.csv")
    assert done.stdout == printed
    assert done.stderr.count("Note:") == 1
    assert f"scikit-learn 1.2.3 (now {sklearn.__version__}); it predicts its 32 probe rows" in done.stderr
    with pytest.warns(UserWarning, match="scikit-learn 1.2.3"):
        declcv.load_model("m.skops")


@pytest.mark.parametrize(
    ("cls", "method", "change", "says"),
    [
        (StandardScaler, "transform", lambda X: X * 1.001, "predicts differently: probability_left changes"),
        (LogisticRegression, "predict", lambda y: y[::-1], "predicts differently: predicted changes"),
        (StandardScaler, "transform", lambda X: X.gone, "fails on its probe rows: AttributeError"),
    ],
)
def test_a_library_that_computes_otherwise_is_refused(cli, printed, monkeypatch, cls, method, change, says):
    as_saved_by(PATCH)
    before = getattr(cls, method)
    monkeypatch.setattr(cls, method, lambda self, X: change(before(self, X)))
    said = cli("predict", "m.skops", "people.csv", status=2).stderr
    assert says in said
    assert f"install scikit-learn=={PATCH}" in said


@pytest.mark.parametrize(("version", "status"), [(PATCH, 0), ("1.2.3", 2)])
def test_a_model_without_probes_runs_only_across_patch_releases(cli, printed, version, status):
    as_saved_by(version, probes=False)
    assert "no probe rows" in cli("predict", "m.skops", "people.csv", status=status).stderr


def test_probes_exercise_every_kind_of_column_and_hold_no_row(cli, spec):
    random = np.random.default_rng(0)
    words = ["late", "broken", "fine", "quick", "cheap"]
    frame = pd.DataFrame(
        {
            "income": random.lognormal(10, 2, 200).round(2),
            "year": random.integers(1900, 2020, 200),
            "gaps": np.where(random.random(200) < 0.2, np.nan, random.normal(size=200)),
            "code": random.choice([1, 5, 40], 200),
            "shop": random.choice(["north", "south"], 200),
            "flag": random.random(200) < 0.5,
            "note": [f"{' '.join(random.choice(words, 6))} secret{i}" for i in range(200)],
            "day": pd.date_range("2020-01-01", periods=200, freq="5D"),
            "y": random.normal(size=200),
        }
    )
    frame.to_csv("people.csv", index=False)
    branches = [
        {"select": ["income"], "steps": [{"use": "PowerTransformer", "with": {"method": "box-cox"}}]},
        {"select": ["year", "gaps"], "steps": ["SimpleImputer"]},
        {"select": ["code", "shop", "flag"], "steps": ["OneHotEncoder"]},
        {"select": "note", "steps": ["TfidfVectorizer"]},
    ]
    data = {"features": list(frame)[:-1], "types": {"note": "text"}}
    cli(
        "fit",
        spec(data=data, pipeline=[{"columns": branches, "remainder": "drop"}], model="Ridge"),
        "-o",
        "m.skops",
    )
    content = members()["probes.json"]
    probes = json.loads(content)
    cells = pd.DataFrame(probes["cells"])
    assert len(set(probes["outputs"]["predicted"])) == len(cells) == 32
    assert b"secret" not in content
    assert set(" ".join(cells.note).split()) == set(words)
    assert not cells.income.isin(frame.income).any()
    assert cells.income.between(frame.income.min(), frame.income.max(), inclusive="neither").all()
    assert set(cells.code) == {1, 5, 40}
    assert 0 < cells.gaps.isna().sum() < 16
    assert (cells.nunique() > 1).all()
    as_saved_by("1.2.3")
    assert "as it did then" in cli("predict", "m.skops", "people.csv").stderr


def test_a_made_up_row_that_happens_to_be_a_real_one_is_left_out(cli, spec):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(3, size=(60, 4)), columns=list("abcd"))
    frame.assign(y=random.normal(size=60)).to_csv("people.csv", index=False)
    cli("fit", spec(data={"features": list("abcd")}, model="Ridge"), "-o", "m.skops")
    cells = pd.DataFrame(json.loads(members()["probes.json"])["cells"])
    assert len(cells) > 20
    assert cells.merge(frame).empty
