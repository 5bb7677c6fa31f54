"""`overfit`: a score that is much better on the training rows than on the test rows."""

import numpy as np

from declcv.checks.base import Check, Context, Verdict, is_best_at_one
from declcv.phrases import number

_GAP = 0.1
"""For a metric whose best is 1."""
_LOSS_GAP = 0.2
"""For any other: a share of the baseline's score, or of the test score if that is larger."""


def check(context: Context) -> Verdict:
    """Warn if the first metric is much better on the training rows than on the test rows."""
    estimates = context.estimates
    metric = estimates.metrics[0]
    if (folds := estimates.results.train_folds(metric)) is None:
        return Verdict("skip", "It needs validation.train_scores: true.")
    train = float(np.mean(folds))
    test = estimates.predictions.mean(metric)
    least = _GAP
    if not is_best_at_one(metric):
        baseline = estimates.baselines.get(metric)
        least = _LOSS_GAP * max(abs(test), abs(baseline.predictions.mean(metric) if baseline else train))
    evidence = f"{metric.name} is {number(train)} on the training rows and {number(test)} on the test rows."
    if metric.signed(train - test) <= least:
        return Verdict("pass", evidence)
    return Verdict(
        "warn",
        f"{evidence} The test score stands, but a simpler model may beat it: "
        "try stronger regularisation, such as a lower max_depth or C.",
    )


CHECK = Check(check, needs="results")
