"""How often the 95% interval holds the truth, how wide it is, and what the paired test finds.

    python -m tests.benchmarks.coverage confirming|tuning [--samples N] [--keep FOLDER] [--only SCHEME...]
    python -m tests.benchmarks.coverage noise|cost

The intervals' constants were chosen on the tuning tables and seeds. `--keep` stores the fits, and a
table of every cell. `noise` shows what nesting does on pure noise, and `cost` times the statistics.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

import declcv
from declcv.core.predictions import Predictions, TrainingSizes
from declcv.statistics.comparisons import compare_models, difference
from declcv.statistics.estimates import Estimates
from declcv.statistics.intervals import estimated
from declcv.statistics.spread import Spread
from tests.benchmarks.populations import metrics_for, responses, samples

# set: (first seed, tables with classes, with a number, with groups, in time)
SETS = {
    "tuning": (
        0,
        ["limitations", "insurance", "crashes", "defaults", "hospital", "votes", "loans", "children"],
        ["diamonds", "food", "wages", "contacts", "earnings", "deliveries", "hotels", "pharmacy"],
        ["chemistry", "unions", "pupils", "employment"],
        ["temperature", "wet days", "nights", "market"],
    ),
    "confirming": (
        2000,
        ["drinkers", "pensions", "tips", "smokers"],
        ["weights", "incomes", "interest", "delays"],
        ["ratings", "obesity"],
        ["demand", "gold"],
    ),
}
MAIN = ("accuracy", "roc_auc", "brier", "rmse", "mae", "r2")
PAIRS = [("linear", "tree"), ("linear", "k-NN"), ("k-NN", "tree"), ("search", "tree"), ("linear", "search")]
EQUALS = [("seed 0", "seed 1"), ("noise 0", "noise 1")]
CELL = ["kind", "scheme", "table", "rows", "learner", "metric"]


def cells_of(which):
    _, classes, numbers, grouped, timed = SETS[which]
    tables = {
        "5-fold": classes + numbers,
        "groups": grouped,
        "time": timed,
        "hold-out": classes[:2] + numbers[:2],
    }
    cells = [(table, rows, scheme) for scheme, own in tables.items() for table in own for rows in (150, 1000)]
    slow = ("leave-one-out", "10-fold", "repeated", "shuffle-split")
    return cells + [(table, 150, scheme) for scheme in slow for table in (classes[0], numbers[0])]


def held_out(sample, scheme):
    """Each learner's predictions, and the metrics that declcv would accept on these folds."""
    classifier, rows = sample.y.dtype.kind != "f", np.concatenate(sample.tests)
    metrics, truths = metrics_for(classifier), [sample.y[test] for test in sample.tests]
    pooled = []
    if any(np.ptp(y) == 0 for y in truths):
        means = ("accuracy", "brier", "log_loss", "mae")
        pooled = [metric for name, metric in metrics.items() if name not in means]
    if not sample.y[rows].any():
        metrics = {name: metric for name, metric in metrics.items() if metric not in pooled}
    layout = {
        "groups": None if sample.groups is None else sample.groups[rows],
        "time": rows if scheme == "time" else None,
        "positions": rows,
        "pooled": pooled,
        "sizes": TrainingSizes(np.mean([len(train) for train in sample.trains]), len(sample.y)),
        "stratified": classifier and scheme not in ("groups", "time", "leave-one-out"),
    }
    ends = np.cumsum([len(test) for test in sample.tests])[:-1]
    held = {
        learner: Predictions(
            sample.y[rows], [responses(p, classifier) for p in np.split(said, ends)], **layout
        )
        for learner, said in sample.said.items()
    }
    return held, [metric for metric in metrics.values() if not (metric.ranks and metric in pooled)]


def outcomes(sample, scheme):
    """For each estimate and difference: its names, the truth, the interval and the corrected t's."""
    held, metrics = held_out(sample, scheme)
    count, overlap = len(sample.tests), sum(map(len, sample.tests)) / sum(map(len, sample.trains))
    factor = stats.t.ppf(0.975, count - 1) * np.sqrt(1 / count + overlap) if 1 < count < 100 else np.nan

    def corrected(scores):
        margin = factor * scores.std(ddof=1) if len(scores) > 1 else np.nan
        return scores.mean() - margin, scores.mean() + margin

    for metric in metrics:
        name, main = metric.name, metric.name in MAIN
        if not main and scheme != "5-fold":
            continue
        spreads = {
            learner: Spread.of(metric, held[learner]) for learner in (held if main else ("linear", "tree"))
        }
        for learner in spreads.keys() & sample.truth.keys():
            truth, own = sample.truth[learner][name], estimated(spreads[learner]).interval
            old = np.clip(corrected(spreads[learner].scores), *metric.bounds)
            yield "estimate" if main else "other", learner, name, metric.higher_is_better, truth, *own, *old
        for a, b in (pair for pair in PAIRS + EQUALS if main and {*pair} <= spreads.keys()):
            truth = sample.truth[a][name] - sample.truth[b][name] if (a, b) in PAIRS else 0
            own, old = (
                difference(spreads[a], spreads[b]).interval,
                corrected(spreads[a].scores - spreads[b].scores),
            )
            yield "pair" if (a, b) in PAIRS else "equal", f"{a} - {b}", name, True, truth, *own, *old


def measure(table, rows, scheme, seeds, folder):
    columns = ["kind", "learner", "metric", "rises", "truth", "low", "high", "t_low", "t_high"]
    found = (
        row for sample in samples(table, rows, scheme, seeds, folder) for row in outcomes(sample, scheme)
    )
    d = pd.DataFrame(found, columns=columns).assign(scheme=scheme, table=table, rows=rows)
    side, shares = np.sign(d.groupby(CELL)["truth"].transform("mean")), {}
    for prefix in ("", "t_"):
        low, high = d[f"{prefix}low"], d[f"{prefix}high"]
        above, below = low > d.truth + 1e-9, high < d.truth - 1e-9
        own = {
            "holds": ~above & ~below,
            "flatters": above.where(d.rises, below),
            "width": high - low,
            "finds": ((low > 1e-9) & (side >= 0)) | ((high < -1e-9) & (side <= 0)),
        }
        shares |= {prefix + key: values.astype(float).where(low.notna()) for key, values in own.items()}
    cells = d[CELL].assign(**shares).groupby(CELL).mean()
    return cells.assign(ratio=cells.width / cells.t_width, samples=d.groupby(CELL).size()).reset_index()


def summarise(cells):
    def line(c):
        own = {
            "coverage": f"{c.holds.mean():.1%}",
            "range": f"{c.holds.min():.1%} to {c.holds.max():.1%}",
            "under 88%": (c.holds < 0.88).sum(),
            "outside 92% to 99%": (~c.holds.between(0.92, 0.99)).sum(),
            "flatters over 8%": (c.flatters > 0.08).sum(),
            "at most": f"{c.flatters.max():.1%}",
            "width": f"{c.ratio.mean():.3f}",
            "median": f"{c.ratio.median():.3f}",
            "where t holds": f"{c.ratio[c.t_holds >= 0.88].mean():.3f}",
            "finds": f"{c.finds.mean():.1%}",
        }
        corrected_t = {
            "t: coverage": f"{c.t_holds.mean():.1%}",
            "t: under 88%": (c.t_holds < 0.88).sum(),
            "t: flatters at most": f"{c.t_flatters.max():.1%}",
            "t: finds": f"{c.t_finds.mean():.1%}",
        }
        return {"cells": len(c), **own, **corrected_t}

    lines = {key: line(part) for key, part in cells.groupby(["kind", "scheme"])}
    print(pd.DataFrame.from_dict(lines, orient="index").to_string())


def on_noise(seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(100, 10))).add_prefix("x").assign(y=np.arange(100) % 2)
    grid = {
        "model.n_neighbors": {"range": [1, 31, 2]},
        "model.weights": ["uniform", "distance"],
        "model.p": [1, 2],
    }
    spec = {"seed": seed, "data": {"target": "y"}, "model": "KNeighborsClassifier", "grid": grid}
    estimate = declcv.validate(spec, frame, jobs=1, cache=False).report.estimate
    return estimate.metrics["accuracy"].mean, estimate.selection_score


def cost():
    """The processor time of two models' intervals, baselines and comparison, and of the run that has them."""
    print("| rows | search | statistics | run | share |\n|" + " --- |" * 5)
    for rows, grid in ((1000, True), (10_000, True), (10_000, False), (100_000, False), (1_000_000, False)):
        random = np.random.default_rng(0)
        frame = pd.DataFrame(random.normal(size=(rows, 12))).add_prefix("x")
        spec = {
            "data": {"target": "y"},
            "pipeline": ["StandardScaler"],
            "model": ["LogisticRegression", "GaussianNB"],
            "grid": {"logisticregression.C": [0.01, 0.1, 1, 10]} if grid else {},
            "validation": {"nested": grid},
            "metrics": ["roc_auc", "accuracy", "log_loss"],
        }
        frame["y"] = frame.x0 + frame.x1 + random.normal(size=rows) > 0
        start = time.process_time()
        search = declcv.validate(spec, frame, jobs=1, cache=False)._search
        run, metrics = time.process_time() - start, search.experiment.metrics
        start = time.process_time()
        own = Estimates(search.results, metrics, True)
        models = {name: Estimates(results, metrics, True) for name, results in search.models.items()}
        _ = own.baseline(), own.over_baseline(metrics[0]), [each.records for each in (own, *models.values())]
        compare_models({name: each.spreads[metrics[0]] for name, each in models.items()})
        spent = time.process_time() - start
        words = "nested, 5 candidates" if grid else "2 candidates"
        print(
            f"| {rows:,} | {words} | {spent * 1000:,.0f} ms | {run:.2f} s | {spent / run:.1%} |", flush=True
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=[*SETS, "noise", "cost"])
    parser.add_argument("--samples", type=int, default=200)
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--only", nargs="*", default=())
    given = parser.parse_args()
    if given.what == "cost":
        cost()
    elif given.what == "noise":
        scores = np.array([on_noise(seed) for seed in range(200)])
        for name, column in zip(("nested estimate", "selection score"), scores.T, strict=True):
            print(f"{name} on noise: {column.mean():.3f} ± {stats.sem(column):.3f}")
    else:
        seeds = range(SETS[given.what][0], SETS[given.what][0] + given.samples)
        with tempfile.TemporaryDirectory() as temporary:
            folder = given.keep or Path(temporary)
            folder.mkdir(exist_ok=True)
            wanted = [cell for cell in cells_of(given.what) if not given.only or cell[2] in given.only]
            cells = pd.concat(measure(*cell, seeds, folder) for cell in wanted)
            cells.to_csv(folder / f"{given.what}.csv", index=False)
        summarise(cells)


if __name__ == "__main__":
    main()
