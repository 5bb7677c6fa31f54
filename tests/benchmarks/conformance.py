"""scikit-learn's own tests of its search classes, from the installed package, with declcv's swapped in.

python -m tests.benchmarks.conformance [PYTEST OPTIONS]
"""

import sys
from collections import Counter

import numpy as np
import pytest
from sklearn import model_selection

import declcv


class Routes:
    """A pytest plugin that counts the tests by their outcome and by who made their searches' fits."""

    def __init__(self):
        self.counts, self.reasons, self.searches = Counter(), Counter(), []

    def watch(self, cls):
        fit = cls.fit

        def watched(search, X, y=None, **params):
            self.searches.append(search)
            return fit(search, X, y, **params)

        cls.fit = watched

    def pytest_runtest_setup(self):
        np.random.set_bit_generator(np.random.MT19937())  # An earlier test's seed would rule out sharing.
        self.searches.clear()

    def pytest_runtest_logreport(self, report):
        if report.when == "call" or report.skipped:
            ended = [search.sharing for search in self.searches if hasattr(search, "sharing")]
            route = "engine" if any(sharing.shared for sharing in ended) else "parent"
            self.counts[report.outcome, route if ended else "no finished search"] += 1
            self.reasons.update({sharing.reason[:70] for sharing in ended if route == "parent"})


def main():
    routes = Routes()
    for cls in (declcv.GridSearchCV, declcv.RandomizedSearchCV):
        routes.watch(cls)
        setattr(model_selection, cls.__name__, cls)
    options = ["-q", "-c", "/dev/null", "-p", "no:cacheprovider", "--disable-warnings", *sys.argv[1:]]
    pytest.main([*options, "--pyargs", "sklearn.model_selection.tests.test_search"], plugins=[routes])
    for (outcome, route), count in sorted(routes.counts.items()):
        print(f"{count:4} {outcome}: {route}")
    for reason, count in routes.reasons.most_common():
        print(f"{count:4} on the parent since {reason}")


if __name__ == "__main__":
    main()
