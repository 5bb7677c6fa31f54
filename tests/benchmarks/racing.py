"""Random searches against scikit-learn's random and halving searches and against Optuna, on one core.

    python -m tests.benchmarks.racing [exact] [random] [nested] [bayes] [noise] [PART OF A SEARCH'S NAME ...]

Times are processor times. Each winner is refitted and scored on rows that no search saw; its loss is the
error itself, or 1 - AUC. Neither side's time includes that refit. declcv's checks and statistics are on.
"""

import sys
import warnings

import numpy as np
import optuna
import pandas as pd
from scipy.stats import gmean
from sklearn.base import clone
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.metrics import get_scorer
from sklearn.model_selection import (
    HalvingRandomSearchCV,
    KFold,
    PredefinedSplit,
    RandomizedSearchCV,
    StratifiedKFold,
)
from threadpoolctl import threadpool_limits

import declcv
from declcv.statistics.spread import Spread
from tests.benchmarks.spaces import SPACES
from tests.benchmarks.speed import cpu_seconds, print_header, print_row
from tests.support import assert_close

N = 50


class Case:
    def __init__(self, space):
        self.space, (self.frame, self.unseen) = space, space.frames()
        self.X, self.y = self.frame.drop(columns=space.target), self.frame[space.target]
        self.pipeline, self.scorer = space.pipeline(self.X), get_scorer(space.scorer)
        self.cv = (StratifiedKFold if self.y.nunique() == 2 else KFold)(5, shuffle=True, random_state=0)

    def loss(self, params):
        model = clone(self.pipeline).set_params(**params).fit(self.X, self.y)
        score = self.scorer(model, self.unseen[list(self.X)], self.unseen[self.space.target])
        return (self.space.scorer == "roc_auc") - score

    def run(self, method, nested=False, race=True):
        spec = self.space.spec(nested, method=method, n=N, race=race)
        seconds, result = cpu_seconds(declcv.validate, spec, self.frame, jobs=1, cache=False)
        return seconds, {key.replace(".", "__"): v for key, v in result.report.best.params.items()}, result

    def search(self, kind, cv, **options):
        options = {"scoring": self.scorer, "random_state": 0, "refit": False, **options}
        return kind(self.pipeline, self.space.distributions(), cv=cv, **options)

    def nested(self):
        """A random search in each outer fold, on the other folds."""
        fold_of, scores = np.empty(len(self.y), dtype=int), []
        for i, (_, test) in enumerate(splits := list(self.cv.split(self.X, self.y))):
            fold_of[test] = i
        for train, test in splits:
            search = self.search(RandomizedSearchCV, PredefinedSplit(fold_of[train]), n_iter=N, refit=True)
            search.fit(self.X.iloc[train], self.y.iloc[train])
            scores.append(search.score(self.X.iloc[test], self.y.iloc[test]))
        return np.array(scores)

    def optuna(self):
        def objective(trial):
            for key in self.space.ranges:
                form, low, high = self.space.range_of(key)
                if form == "randint":
                    trial.suggest_int(f"model__{key}", low, high - 1)
                else:
                    trial.suggest_float(f"model__{key}", low, high, log=form == "loguniform")
            scores = []
            for step, (train, test) in enumerate(self.cv.split(self.X, self.y)):
                model = (
                    clone(self.pipeline)
                    .set_params(**trial.params)
                    .fit(self.X.iloc[train], self.y.iloc[train])
                )
                scores.append(self.scorer(model, self.X.iloc[test], self.y.iloc[test]))
                trial.report(np.mean(scores), step)
                if trial.should_prune():
                    raise optuna.TrialPruned
            return np.mean(scores)

        sampler, pruner = optuna.samplers.TPESampler(seed=0), optuna.pruners.MedianPruner()
        study = optuna.create_study(direction="maximize", sampler=sampler, pruner=pruner)
        study.optimize(objective, N)
        return study.best_params


def standard_error(result):
    """That of the estimate from its test rows, with no allowance for the training sets."""
    search = result._search
    return Spread.of(search.experiment.metrics[0], search.results.predictions).error


def compared(case, parts):
    """By peer: how many times faster declcv is, and how much worse its result is."""
    found = {}
    if parts & {"exact", "random", "nested"}:
        flat, search = cpu_seconds(case.search(RandomizedSearchCV, case.cv, n_iter=N).fit, case.X, case.y)
    if "exact" in parts:
        ours, winner, result = case.run("random", race=False)
        assert_close(result.candidates[f"{case.space.scorer}_mean"], search.cv_results_["mean_test_score"])
        found["exact"] = flat / ours, case.loss(winner) / case.loss(search.best_params_) - 1
    if "random" in parts:
        ours, winner, _ = case.run("random")
        found["RandomizedSearchCV"] = flat / ours, case.loss(winner) / case.loss(search.best_params_) - 1
        halving = case.search(HalvingRandomSearchCV, case.cv, n_candidates=N, min_resources="exhaust")
        theirs, search = cpu_seconds(halving.fit, case.X, case.y)
        found["HalvingRandomSearchCV"] = theirs / ours, case.loss(winner) / case.loss(search.best_params_) - 1
    if "nested" in parts:
        (ours, _, result), (theirs, scores) = case.run("random", nested=True), cpu_seconds(case.nested)
        gap = result.report.estimate.metrics[case.space.scorer].mean - scores.mean()
        found["nested"] = (flat + theirs) / ours, abs(gap) / standard_error(result)
    if "bayes" in parts:
        (ours, winner, _), (theirs, best) = case.run("bayes"), cpu_seconds(case.optuna)
        found["Optuna"] = theirs / ours, case.loss(winner) / case.loss(best) - 1
    return found


def cells(found):
    return [
        f"{ratio:.1f}x, " + (f"{worse:.2f} SE" if peer == "nested" else f"{worse:+.1%}")
        for peer, (ratio, worse) in found.items()
    ]


def noise(tables=40):
    """The nested estimates on random labels, where the truth is 0.5."""
    grid = {"model.max_depth": {"randint": [1, 12]}, "model.max_features": {"uniform": [0.1, 1]}}
    print_header("search", "nested AUC", "selection score")
    for search in (
        {"method": "random", "race": True},
        {"method": "bayes"},
        {"method": "bayes", "race": True},
    ):
        spec = {
            "data": {"target": "y"},
            "model": "DecisionTreeClassifier",
            "grid": grid,
            "metrics": "roc_auc",
        }
        scores = []
        for random in map(np.random.default_rng, range(tables)):
            frame = pd.DataFrame(random.normal(size=(200, 8))).add_prefix("x").assign(y=np.arange(200) % 2)
            found = declcv.validate(spec | {"search": search | {"n": 20}}, frame, jobs=1, cache=False).report
            scores.append((found.estimate.metrics["roc_auc"].mean, found.estimate.selection_score))
        print_row(search, *(f"{mean:.3f}" for mean in np.mean(scores, axis=0)))


def main(words):
    known = {"exact", "random", "nested", "bayes", "noise"}
    parts, names = known & words or known, words - known or {""}
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    declcv.validate({"data": {"builtin": "iris"}, "model": "SVC"}, jobs=1, cache=False)
    rows = []
    for name, space in SPACES.items() if parts - {"noise"} else ():
        if any(part in name for part in names):
            rows.append(compared(Case(space), parts))
            if len(rows) == 1:
                print_header("search", *rows[0])
            print_row(name, *cells(rows[-1]))
    if rows:
        columns = {peer: np.transpose([row[peer] for row in rows]) for peer in rows[0]}
        print_row(
            "mean", *cells({peer: (gmean(ratios), worse.mean()) for peer, (ratios, worse) in columns.items()})
        )
    if "noise" in parts:
        noise()


if __name__ == "__main__":
    # Halving's first round is so small that it warns of undefined scores.
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        main(set(sys.argv[1:]))
