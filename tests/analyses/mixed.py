"""A table of mixed columns, and its pipeline as a spec and in plain scikit-learn."""

import numpy as np
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from tests.support import table

PIPELINE = [
    {
        "columns": [
            {"select": "numeric", "steps": ["SimpleImputer", "StandardScaler"]},
            {"select": "categorical", "steps": ["OneHotEncoder"]},
        ]
    }
]


def mixed(rows=150, classes=2, seed=0):
    frame = table(rows, 3, classes, seed)
    kind = np.where(frame.x1 > 0.5, "high", np.where(frame.x1 < -0.5, "low", "middle"))
    return frame.assign(x2=frame.x2.mask(frame.index % 9 == 0)).drop(columns="x1").assign(kind=kind)


def plain(model):
    numbers = make_pipeline(SimpleImputer(), StandardScaler()), ["x0", "x2"]
    return make_pipeline(make_column_transformer(numbers, (OneHotEncoder(), ["kind"])), model)


def splits_of(result):
    return [(split.train.index, split.test.index) for split in result.experiment.folds.outer]
