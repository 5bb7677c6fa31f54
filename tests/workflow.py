"""Fixtures for tests that run commands on files in a folder of their own."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from declcv.spec.yaml.source import to_yaml
from tests import support


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cli():
    """Run a command in this process, and check its exit status."""

    def cli(*arguments, status=0):
        jobs = ["--jobs", "1"] * (arguments[0] in ("validate", "reproduce", "fit"))
        page = ["--no-html"] * (arguments[0] == "validate")
        done = support.cli(*arguments, *jobs, *page)
        assert done.exit_code == status, done.output
        return done

    return cli


@pytest.fixture
def people():
    """A table in `people.csv`, where `x` tells most of `y` and of `amount`."""
    random = np.random.default_rng(0)
    x, noise, other = random.normal(size=(3, 80)).round(3)
    frame = pd.DataFrame(
        {
            "x": x,
            "other": other,
            "code": np.resize(["007", "7", "a"], 80),
            "amount": (3 * x + noise).round(3),
            "y": np.where(x + noise / 2 > 0, "left", "stayed"),
        }
    )
    frame.to_csv("people.csv", index=False)
    return frame


@pytest.fixture
def spec(people):
    """Write a spec on `people.csv`. Keywords replace its sections, and `data` adds to that one."""

    def spec(path="spec.yaml", data=None, **sections):
        data = {"path": "people.csv", "target": "y", "features": ["x", "other"], **(data or {})}
        document = {"data": data, "model": "LogisticRegression", "validation": {"n_splits": 2}, **sections}
        Path(path).write_text(to_yaml(document), encoding="utf-8")
        return path

    return spec
