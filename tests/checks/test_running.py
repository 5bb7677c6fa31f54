from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

from declcv.checks import CHECKS
from declcv.checks.base import Check
from declcv.spec.models.checks import CheckId

IDS = list(get_args(CheckId))
WITHOUT_TEST_TABLE = [name for name in IDS if name != "test-overlap"]


def test_every_check_appears_once_in_order(table, fitted, unfitted):
    assert list(fitted(table())) == WITHOUT_TEST_TABLE
    assert list(unfitted(table())) == IDS[:8]


def test_every_check_has_a_docs_entry():
    lines = (Path(__file__).parents[2] / "docs" / "checks.md").read_text(encoding="utf-8").splitlines()
    assert [name for name in IDS if f"### {name}" not in lines] == []


def test_a_muted_check_is_skipped(table, unfitted):
    check = unfitted(table().assign(row=range(400)), checks={"mute": ["id-column"]})["id-column"]
    assert (check.status, check.message) == ("skip", "It is muted in the spec.")


def test_a_failing_check_costs_no_run(table, fitted, monkeypatch):
    monkeypatch.setitem(CHECKS, "overfit", Check(lambda context: 1 / 0))
    with pytest.raises(AssertionError, match="ZeroDivisionError"):
        fitted(table())


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "diabetes", "digits"])
def test_built_in_data_is_clean(name, warned):
    assert warned(None, {"builtin": name}, model="Ridge" if name == "diabetes" else "GaussianNB") == []


@pytest.mark.parametrize("rows", [40, 300, 3000])
@pytest.mark.parametrize("columns", [3, 12])
def test_synthetic_data_is_clean(rows, columns, rng, warned):
    shape, common = (rows, columns), rng.normal(size=(rows, 1))
    for values in (
        rng.normal(size=shape),
        rng.poisson(rng.uniform(0.5, 40, columns), shape),
        rng.integers(rng.integers(2, 12, columns), size=shape),
        rng.integers(10 ** rng.integers(2, 7, columns), size=shape),
        np.exp(2 * rng.normal(size=shape) + common).round(1),
        (0.5 * rng.normal(size=shape) + common).round(),
    ):
        frame = pd.DataFrame(values).add_prefix("x")
        assert warned(frame.assign(y=frame["x0"].rank() / rows + 0.3 * rng.normal(size=rows))) == []


@pytest.mark.parametrize("rows", [4, 21, 700])
@pytest.mark.parametrize("regression", [False, True])
@pytest.mark.parametrize("unused", [False, True])
def test_awkward_columns(rows, regression, unused, rng, fitted):
    missing = rng.random(rows) < 0.3
    odd = {
        "empty": np.nan,
        "constant": 1,
        "infinite": np.where(missing, np.inf, rng.normal(size=rows)),
        "nearly_all_infinite": np.where(rng.random(rows) < 0.9, -np.inf, 1),
        "huge": rng.normal(size=rows) * 1e307,
        "whole_and_huge": rng.normal(size=rows).round(5) * 1e30,
        "unsigned": rng.integers(2**63, 2**64, rows, dtype=np.uint64),
        "small": rng.integers(-128, 128, rows, dtype=np.int8),
        "single": rng.normal(size=rows).astype(np.float32),
        "flag": missing,
        "holed_flag": pd.array(np.where(missing, None, True), "boolean"),
        "text": [f"a long sentence about the row with the number {i}" for i in range(rows)],
        "date": pd.date_range("2020-01-01", periods=rows, tz="UTC").where(~missing),
        "span": pd.to_timedelta(rng.integers(99, size=rows), "s"),
        "category": pd.Categorical(rng.choice(["a", "b", None], rows), ["a", "b", "unseen"]),
        "subject": pd.Categorical(rng.integers(rows // 2, size=rows)),
        "名前": rng.choice(["é", "ü"], rows),
    }
    y = rng.normal(size=rows) if regression else np.arange(rows) % 2 == 0
    frame = pd.DataFrame(odd | {"x": rng.normal(size=rows), "w": rng.integers(1, 3, rows), "y": y})
    checks = fitted(
        frame,
        {"weights": "w", "drop": list(odd) * unused},
        validation={"scheme": "leave_one_out" if rows < 30 else "kfold", "train_scores": True}
        | ({} if rows < 30 else {"shuffle": False}),
    )
    assert list(checks) == WITHOUT_TEST_TABLE
    assert checks["no-better-than-baseline"].status == "warn"


def test_a_constant_table(warned):
    assert warned(pd.DataFrame({"a": [1] * 50, "b": "x", "y": [0, 1] * 25})) == []


def test_messages_do_not_depend_on_threads(table, rng, unfitted):
    frame = pd.concat([table(2500, 30)] * 2, ignore_index=True)
    frame.iloc[:, :30] += 0.4 * rng.normal(size=(5000, 30))
    results = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            results.append(unfitted(frame))
    assert results[0] == results[1]
    assert results[0]["possible-groups"].status == "warn"
