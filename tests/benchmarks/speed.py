"""declcv against `GridSearchCV` and dask-ml, with equal scores asserted. The tables are printed as Markdown.

    python -m tests.benchmarks.speed [one-core] [two-cores] [start-up]

Neither side refits on all rows. declcv's cache is off, and its checks and statistics are on.
"""

import json
import os
import pickle
import subprocess
import sys
import tempfile
import time
import warnings
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import yaml
from scipy.stats import gmean
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from threadpoolctl import threadpool_limits

import declcv
from tests.benchmarks.searches import SEARCHES
from tests.support import assert_close

DECLCV = [sys.executable, "-m", "declcv"]
# What a user would write, with only the imports that it needs.
SCRIPT = """
import pickle, sys, pandas
search, target = pickle.load(open(sys.argv[1], "rb"))
frame = pandas.read_csv(sys.argv[2])
print(search.fit(frame.drop(columns=target), frame[target]).cv_results_["mean_test_score"].tolist())
"""
IRIS_SCRIPT = """
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
cv = StratifiedKFold(5, shuffle=True, random_state=0)
print(cross_val_score(LogisticRegression(max_iter=1000), *load_iris(return_X_y=True), cv=cv).mean())
"""


def timed(work, *arguments, **keywords):
    start = time.perf_counter()
    result = work(*arguments, **keywords)
    return time.perf_counter() - start, result


def cpu_seconds(work, *arguments, **keywords):
    start = time.process_time()
    result = work(*arguments, **keywords)
    return time.process_time() - start, result


def process(*command):
    return timed(subprocess.check_output, list(map(str, command)), text=True, stderr=subprocess.DEVNULL)


def print_row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_header(*cells):
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))


@contextmanager
def grid_search(search, X, cv, memory, **options):
    with tempfile.TemporaryDirectory() as folder:
        pipeline = search.pipeline(X).set_params(memory=folder if memory else None)
        yield GridSearchCV(pipeline, search.param_grid(), cv=cv, scoring=search.metric, **options)


def flat_peer(search, X, y, cv, memory):
    with grid_search(search, X, cv, memory, refit=False) as peer:
        return peer.fit(X, y).cv_results_["mean_test_score"]


def nested_peer(search, X, y, cv, memory):
    """The search in the first outer fold, on the other folds. The others take as long."""
    fold_of, (train, test) = np.empty(len(y), dtype=int), cv[0]
    for i, (_, rows) in enumerate(cv):
        fold_of[rows] = i
    with grid_search(search, X, PredefinedSplit(fold_of[train]), memory) as peer:
        return peer.fit(X.iloc[train], y.iloc[train]).score(X.iloc[test], y.iloc[test])


def dask_peer(search, X, y, cv):
    from dask_ml.model_selection import GridSearchCV

    pipeline = search.pipeline(X)
    pipeline.steps = [step for step in pipeline.steps if step[1] != "passthrough"]
    peer = GridSearchCV(
        pipeline, search.param_grid(), cv=cv, scoring=search.metric, refit=False, iid=False, scheduler="sync"
    )
    return peer.fit(X, y).cv_results_["mean_test_score"]


def declcv_runs(search, frame):
    """The CPU time and result of the flat and the nested search, and then of both with racing."""
    specs = [
        search.spec(nested) | race for race in ({}, {"search": {"race": True}}) for nested in (False, True)
    ]
    return zip(
        *(cpu_seconds(declcv.validate, spec, frame, jobs=1, cache=False) for spec in specs), strict=True
    )


def one_core():
    import dask_ml.model_selection  # noqa: F401  (so that no import is timed)

    declcv.validate({"data": {"builtin": "iris"}, "model": "SVC"}, jobs=1, cache=False)
    times, ratios = ("GridSearchCV", "with `memory=`", "declcv"), []
    print_header(
        "search",
        "candidates",
        *times,
        "flat",
        "against dask-ml",
        "nested",
        "raced",
        "raced, nested",
        "extra loss",
    )
    for name, search in SEARCHES.items():
        frame = search.frame()
        X, y = frame.drop(columns=search.target), frame[search.target]
        cv = declcv.load(search.spec(False)).splits(frame)
        (flat, nested, raced, both), (result, nested_result, race, _) = declcv_runs(search, frame)
        with threadpool_limits(1):
            settings = (False, True)[: 1 + (search.prep != "none")]
            peers = [cpu_seconds(flat_peer, search, X, y, cv, memory) for memory in settings]
            memory = int(np.argmin([seconds for seconds, _ in peers]))
            dask, dask_means = cpu_seconds(dask_peer, search, X, y, cv)
            outer, score = cpu_seconds(nested_peer, search, X, y, cv, memory)
        plain, means = peers[memory]
        assert_close([means, dask_means], [result.candidates[f"{search.metric}_mean"]] * 2)
        assert_close(nested_result.report.estimate.metrics[search.metric].folds[0], score)
        whole = plain + len(cv) * outer
        ratios.append((plain / flat, dask / flat, whole / nested, plain / raced, whole / both))
        loss = (1 - means[race.report.best.candidate]) / (1 - means.max()) - 1
        times = *[*(f"{seconds:.1f} s" for seconds, _ in peers), ""][:2], f"{flat:.2f} s"
        speeds = (f"{ratio:.1f}x" for ratio in ratios[-1])
        print_row(f"{name} on `{search.table}`", len(means), *times, *speeds, f"{loss:.1%}")
    print_row("geometric mean", "", "", "", "", *(f"**{ratio:.1f}x**" for ratio in gmean(ratios)), "")


def whole_peer(search, data, X, cv, jobs, memory):
    with grid_search(search, X, cv, memory, refit=False, n_jobs=jobs) as peer:
        pickled = data.with_suffix(".pickle")
        pickled.write_bytes(pickle.dumps((peer, search.target)))
        return process(sys.executable, "-c", SCRIPT, pickled, data)


def two_cores(folder):
    print_header("search", "GridSearchCV", "declcv", "ratio")
    ratios, data, spec = [], folder / "data.csv", folder / "spec.yaml"
    for name, search in SEARCHES.items():
        frame = search.frame()
        frame.to_csv(data, index=False)
        spec.write_text(yaml.safe_dump(search.spec(False, path=data.name)))
        X, cv, rounds = frame.drop(columns=search.target), declcv.load(spec).splits(), []
        settings = [(2, False), (1, False) if search.prep == "none" else (2, True)]
        for _ in range(3):
            seconds, report = process(*DECLCV, "validate", spec, "--json", "--no-cache")
            peers = [whole_peer(search, data, X, cv, *setting) for setting in settings]
            means = [c["metrics"][search.metric]["mean"] for c in json.loads(report)["candidates"]]
            assert_close(means, json.loads(peers[0][1]))
            rounds.append([seconds, *(seconds for seconds, _ in peers)])
        ours, *theirs = np.median(rounds, axis=0)
        ratios.append(min(theirs) / ours)
        print_row(name, f"{min(theirs):.1f} s", f"{ours:.1f} s", f"{ratios[-1]:.1f}x")
    print_row("geometric mean", "", "", f"**{gmean(ratios):.2f}x**")


def start_up(folder):
    spec = folder / "iris.yaml"
    spec.write_text("data: {builtin: iris}\nmodel: {use: LogisticRegression, with: {max_iter: 1000}}")
    print_header("declcv", "time", "against", "time", "ratio")
    for name, ours, other, code in [
        (
            "`validate iris.yaml --json`",
            ["validate", spec, "--json", "--no-cache"],
            "the same as a script",
            IRIS_SCRIPT,
        ),
        ("`--help`", ["--help"], "`import sklearn.model_selection`", "import sklearn.model_selection"),
    ]:
        a, b = np.median(
            [(process(*DECLCV, *ours)[0], process(sys.executable, "-c", code)[0]) for _ in range(7)], axis=0
        )
        print_row(name, f"{a:.2f} s", other, f"{b:.2f} s", f"{a / b:.2f}")


def main(parts):
    warnings.simplefilter("ignore")
    subprocess.run([sys.executable, "-m", "compileall", "-q", Path(declcv.__file__).parent], check=True)
    cores = sorted(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as folder:
        for part in parts:
            os.sched_setaffinity(0, cores[: 1 if part == "one-core" else 2])
            one_core() if part == "one-core" else {"two-cores": two_cores, "start-up": start_up}[part](
                Path(folder)
            )


if __name__ == "__main__":
    main(sys.argv[1:] or ["one-core", "two-cores", "start-up"])
