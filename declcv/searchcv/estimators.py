"""`GridSearchCV` and `RandomizedSearchCV`.

scikit-learn has no public hook between making the fits and tabulating them, so `fit` calls the protected
methods of its parent. On a version that this wasn't tested with, the parent does all the work.
"""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any, Self

from sklearn import model_selection
from sklearn.base import clone, is_classifier
from sklearn.model_selection import _validation
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted

from declcv.searchcv.call import Call, Unshared
from declcv.searchcv.generators import draw_libsvm_seeds
from declcv.searchcv.results import shared_results


@dataclass(frozen=True)
class Sharing:
    """How the results of a search, one for each candidate and split, were made."""

    shared: int
    """The results that came from declcv's engine."""
    plain: int
    """Those that scikit-learn fitted one by one."""
    model_fits: int
    """The models that were fitted for all of them."""
    reason: str | None = None
    """Why the first plain result wasn't shared."""


class _SharedSearch(model_selection._search.BaseSearchCV):
    """The `fit` of both search classes, which has the engine make every result that it can."""

    n_splits_: int

    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Run the search, as scikit-learn's class of this name does."""
        try:
            call = Call.of(self, X, y, params)
        except Unshared as reason:
            super().fit(X, y, **params)
            count = len(self.cv_results_["params"]) * self.n_splits_
            self._sharing = Sharing(0, count, count, str(reason))
            return self
        groups = params.get("groups")
        cv = model_selection.check_cv(self.cv, call.y, classifier=is_classifier(self))
        self._checked_cv_orig = cv
        self.n_splits_ = cv.get_n_splits(call.X, call.y, groups=groups)
        # Candidates are drawn before the rows are shuffled, since both may use NumPy's global generator.
        candidates = list(self._candidates())
        splits = list(cv.split(call.X, call.y, groups=groups))
        if len(splits) != self.n_splits_:
            counts = f"Expected {self.n_splits_} splits, got {len(splits)}"
            raise ValueError(f"cv.split and cv.get_n_splits return inconsistent results. {counts}")
        if not splits or not candidates:
            raise ValueError("No fits were performed. Was the CV iterator empty? Were there no candidates?")
        if self.verbose:
            fits = len(splits) * len(candidates)
            print(
                f"Fitting {len(splits)} folds for each of {len(candidates)} candidates, totalling {fits} fits"
            )
        results = self._results(call, candidates, splits)
        self._select_and_refit(call, self._format_results(candidates, len(splits), results))
        return self

    @property
    def sharing(self) -> Sharing:
        """How much of the last `fit` was shared, and why no more."""
        check_is_fitted(self, "_sharing")
        return self._sharing

    def _candidates(self) -> Iterable[dict[str, Any]]:
        """The parameters of each candidate, in scikit-learn's order."""
        raise NotImplementedError

    def _results(self, call: Call, candidates: list[dict[str, Any]], splits: list[Any]) -> list[Any]:
        """A result for each candidate and split: the engine's where it has one, or else scikit-learn's.

        So a fit that failed in the engine is made again, and fails in scikit-learn's way.
        """
        shared = shared_results(call, candidates, splits)
        pairs = list(product(range(len(candidates)), range(len(splits))))
        missing = [pair for pair in pairs if pair not in shared.results]

        def plain_fits() -> Iterator[Any]:
            """Yield scikit-learn's fit for each result that the engine didn't give.

            For the others, NumPy's global generator is advanced as their fits would have done.
            """
            # Without workers, each fit is made as it is yielded, so all draws come in scikit-learn's order.
            for pair in pairs:
                candidate, split = pair
                if pair in shared.results:
                    draw_libsvm_seeds(shared.candidates[candidate].skipped_seeds)
                else:
                    yield self._plain_fit(call, candidates[candidate], splits[split])

        plain = Parallel(n_jobs=self.n_jobs if missing else 1, pre_dispatch=self.pre_dispatch)(plain_fits())
        reason = shared.reasons[0] if shared.reasons else None
        self._sharing = Sharing(len(shared.results), len(missing), shared.model_fits + len(missing), reason)
        results = shared.results | dict(zip(missing, plain, strict=True))
        ordered = [results[pair] for pair in pairs]
        _validation._warn_or_raise_about_fit_failures(ordered, self.error_score)
        return ordered

    def _plain_fit(self, call: Call, params: dict[str, Any], split: Any) -> Any:
        """scikit-learn's own fit and scoring of one candidate on one split, as a call for joblib to make."""
        train, test = split
        return delayed(_validation._fit_and_score)(
            clone(call.estimator),
            call.X,
            call.y,
            train=train,
            test=test,
            parameters=params,
            scorer=call.scorer,
            fit_params=call.fit_params,
            score_params=call.score_params,
            return_train_score=self.return_train_score,
            return_times=True,
            error_score=self.error_score,
            verbose=0,
        )

    def _select_and_refit(self, call: Call, results: dict[str, Any]) -> None:
        """Choose the winner, refit it, and set the attributes that scikit-learn's `fit` sets."""
        self.multimetric_ = call.is_multimetric
        if self.refit or not self.multimetric_:
            metric = self.refit if self.multimetric_ else "score"
            self.best_index_ = self._select_best_index(self.refit, metric, results)
            self.best_params_ = results["params"][self.best_index_]
            if not callable(self.refit):
                self.best_score_ = results[f"mean_test_{metric}"][self.best_index_]
        if self.refit:
            self.best_estimator_ = clone(call.estimator).set_params(**clone(self.best_params_, safe=False))
            started = time.perf_counter()
            self.best_estimator_.fit(call.X, call.y, **call.fit_params)
            self.refit_time_ = time.perf_counter() - started
            if hasattr(self.best_estimator_, "feature_names_in_"):
                self.feature_names_in_ = self.best_estimator_.feature_names_in_
        self.scorer_ = call.scorers if self.multimetric_ else call.scorer
        self.cv_results_ = results


class GridSearchCV(_SharedSearch, model_selection.GridSearchCV):
    """scikit-learn's `GridSearchCV`, with the work that candidates have in common done once.

    Its arguments, attributes and results are the parent's. `sharing` says how much was shared.
    """

    def _candidates(self) -> Iterable[dict[str, Any]]:
        return model_selection.ParameterGrid(self.param_grid)


class RandomizedSearchCV(_SharedSearch, model_selection.RandomizedSearchCV):
    """scikit-learn's `RandomizedSearchCV`, with the work that candidates have in common done once.

    Its arguments, attributes and results are the parent's. `sharing` says how much was shared.
    """

    def _candidates(self) -> Iterable[dict[str, Any]]:
        return model_selection.ParameterSampler(
            self.param_distributions, self.n_iter, random_state=self.random_state
        )
