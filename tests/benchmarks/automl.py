"""Fits AutoGluon or FLAML for `portfolio.py`, which runs this file in their own virtual environment.

    python automl.py TOOL FOLDER TARGET SECONDS

It reads train.parquet and unseen.parquet from the folder, writes the predictions for the latter to
predictions.npy, and prints the processor and wall-clock seconds that fitting and predicting took.
"""

import importlib
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd


def autogluon(train, unseen, target, seconds, folder):
    from autogluon.tabular import TabularPredictor

    classes = sorted(train[target].unique()) if train[target].dtype.kind != "f" else None
    predictor = TabularPredictor(
        target,
        problem_type=None if classes else "regression",
        eval_metric="log_loss" if classes else "root_mean_squared_error",
        path=str(folder / "autogluon"),
        verbosity=0,
    )
    predictor.fit(
        train,
        time_limit=seconds,
        num_bag_folds=5,
        num_cpus=1,
        excluded_model_types=["NN_TORCH", "FASTAI"],
        ag_args_ensemble={"fold_fitting_strategy": "sequential_local"},
    )
    return predictor.predict_proba(unseen)[classes] if classes else predictor.predict(unseen)


def flaml(train, unseen, target, seconds, folder):
    from flaml import AutoML

    classifies = train[target].dtype.kind != "f"
    model = AutoML()
    model.fit(
        train.drop(columns=target),
        train[target],
        task="classification" if classifies else "regression",
        metric="log_loss" if classifies else "rmse",
        time_budget=seconds,
        n_jobs=1,
        seed=0,
        verbose=0,
    )
    return model.predict_proba(unseen) if classifies else model.predict(unseen)


def main(tool, folder, target, seconds):
    fit, module = {"AutoGluon": (autogluon, "autogluon.tabular"), "FLAML": (flaml, "flaml.automl")}[tool]
    for name in (module, "lightgbm", "xgboost", "catboost", "sklearn.ensemble"):  # Imports aren't timed.
        importlib.import_module(name)
    train = pd.read_parquet(folder / "train.parquet")
    unseen = pd.read_parquet(folder / "unseen.parquet").drop(columns=target)
    processor = time.process_time()
    wall = time.monotonic()
    predictions = fit(train, unseen, target, seconds, folder)
    print(time.process_time() - processor, time.monotonic() - wall)
    np.save(folder / "predictions.npy", np.asarray(predictions, dtype=float))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), sys.argv[3], float(sys.argv[4]))
