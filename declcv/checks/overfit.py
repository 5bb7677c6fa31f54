"""`overfit`: a score that is much better on the training rows than on the test rows."""

import numpy as np

from declcv.checks.base import Verdict, is_unit, signed
from declcv.search.scores import OutOfFold
from declcv.study.search import Search


def check(search: Search, baseline: OutOfFold) -> Verdict:
    metric = search.experiment.metrics[0]
    if (folds := search.results.train_folds(metric)) is None:
        return Verdict("skip", "It needs validation.train_scores: true.")
    train, test = float(np.mean(folds)), search.results.mean(metric)
    least = 0.1
    if not is_unit(metric):
        defined = metric in baseline.level.metrics + baseline.level.pooled
        least = 0.2 * max(abs(test), abs(baseline.mean(metric) if defined else train))
    evidence = f"{metric.name} is {train:.3g} on the training rows and {test:.3g} on the test rows."
    if signed(metric, train - test) <= least:
        return Verdict("pass", evidence)
    return Verdict(
        "warn",
        f"{evidence} The test score stands, but a simpler model may beat it: "
        "add stronger regularisation, such as a lower max_depth or C, to the grid.",
    )
