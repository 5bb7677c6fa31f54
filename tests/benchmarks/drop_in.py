"""`declcv.GridSearchCV` against the same search as a spec and against its parent, in CPU seconds.

    python -m tests.benchmarks.drop_in [--no-parent] [SEARCH ...]

Nobody refits on all rows. The spec's time includes its checks and statistics. declcv's are the best of three.
"""

import sys
import time
import warnings

from scipy.stats import gmean
from sklearn import model_selection
from threadpoolctl import threadpool_limits

import declcv
from tests.benchmarks.searches import SEARCHES
from tests.benchmarks.speed import print_header, print_row
from tests.support import assert_close


def cpu_seconds(work):
    started = time.process_time()
    result = work()
    return time.process_time() - started, result


def measure(search, with_parent):
    frame, spec = search.frame(), search.spec(nested=False)
    X, y, cv = frame.drop(columns=search.target), frame[search.target], declcv.load(spec).splits(frame)

    def fitted(home):
        options = {"cv": cv, "scoring": search.metric, "refit": False}
        return home.GridSearchCV(search.pipeline(X), search.param_grid(), **options).fit(X, y)

    as_spec, as_class = [], []
    for _ in range(3):
        as_spec.append(cpu_seconds(lambda: declcv.validate(spec, frame, jobs=1, cache=False))[0])
        seconds, ours = cpu_seconds(lambda: fitted(declcv))
        as_class.append(seconds)
    assert not ours.sharing.plain, ours.sharing
    parent = float("nan")
    if with_parent:
        parent, plain = cpu_seconds(lambda: fitted(model_selection))
        assert_close(ours.cv_results_["mean_test_score"], plain.cv_results_["mean_test_score"])
    return parent, min(as_spec), min(as_class)


def main():
    names, ratios = [name for name in sys.argv[1:] if name in SEARCHES] or SEARCHES, []
    print_header("search", "scikit-learn", "spec", "declcv.GridSearchCV", "of the spec's time", "speed-up")
    for name in names:
        with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
            parent, spec, ours = measure(SEARCHES[name], "--no-parent" not in sys.argv)
        ratios.append((ours / spec, parent / ours))
        print_row(
            name, *(f"{s:.2f} s" for s in (parent, spec, ours)), f"{ours / spec:.0%}", f"{parent / ours:.1f}x"
        )
    share, speed_up = gmean(ratios)
    print_row("geometric mean", "", "", "", f"{share:.0%}", f"{speed_up:.1f}x")


if __name__ == "__main__":
    main()
