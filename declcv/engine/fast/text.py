"""Text vectorizers, with each document tokenized once for all folds and candidates.

A document's terms don't depend on any other row, so nothing leaks: the vocabulary, the pruning and
the idf weights still come from each training set alone. The matrices match scikit-learn's down to the
order of a row's entries, on which later sums depend.
"""

from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from declcv.core.recipe import Recipe, defaults_of, digest
from declcv.engine.fast.arrays import csr
from declcv.engine.stage import Stage

BUDGET = 20_000_000
"""The most pairs of a document and a term that a process remembers."""

_ANALYSIS = ("analyzer", "lowercase", "ngram_range", "stop_words", "strip_accents", "token_pattern")
_PRUNING = ("binary", "max_df", "max_features", "min_df")
_WEIGHTING = ("norm", "smooth_idf", "sublinear_tf", "use_idf")


class _Corpus:
    """The terms of the documents seen so far, numbered as they came."""

    def __init__(self, analyze: Callable[[str], list[str]]) -> None:
        self._analyze = analyze
        self._numbers: defaultdict[str, int] = defaultdict(lambda: len(self._numbers))
        self._documents: dict[str, np.ndarray] = {}
        self._alphabetical = np.empty(0, dtype=int)
        self.size = 0

    def count(self, documents: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The row, term and count of each entry, with a row's terms in the order of their first use."""
        found = [self._terms(document) for document in np.asarray(documents, dtype=object)]
        terms, counts = np.concatenate(found, axis=1)
        return np.repeat(np.arange(len(found)), [entry.shape[1] for entry in found]), terms, counts

    def alphabetical(self) -> np.ndarray:
        if len(self._alphabetical) < len(self._numbers):
            self._alphabetical = np.array([self._numbers[term] for term in sorted(self._numbers)])
        return self._alphabetical

    def _terms(self, document: str) -> np.ndarray:
        if document not in self._documents:
            counts = Counter(self._analyze(document))
            numbers = list(map(self._numbers.__getitem__, counts))
            self._documents[document] = np.array([numbers, list(counts.values())], dtype=np.int32)
            self.size += len(numbers)
        return self._documents[document]


def vectorized(step: Recipe, stage: Stage, memory: dict[str, Any]) -> Stage | None:
    """The stage after a `CountVectorizer` or `TfidfVectorizer`, or `None` to leave it to the step itself."""
    from sklearn.feature_extraction.text import TfidfTransformer

    if not _is_ordinary(step) or not all(map(_is_text, (stage.X, *stage.sets))):
        return None
    corpora: dict[str, _Corpus] = memory.setdefault("corpora", {})
    key = digest([step[name] for name in _ANALYSIS])
    if key not in corpora:
        if sum(corpus.size for corpus in corpora.values()) > BUDGET:
            corpora.clear()
        corpora[key] = _Corpus(step.build().build_analyzer())
    entries = [corpora[key].count(documents) for documents in (stage.X, *stage.sets)]
    dtype, (_, terms, counts) = defaults_of(step.cls)["dtype"], entries[0]
    kept = _vocabulary(step, corpora[key].alphabetical(), terms, counts, len(stage.X), dtype)
    if not len(kept):
        return None
    column = np.full(len(corpora[key].alphabetical()), -1, dtype=np.int32)
    column[kept] = np.arange(len(kept))
    # A training row lists its terms in the order in which the training set first used them.
    first_use = np.full(len(column), len(terms))
    np.minimum.at(first_use, terms, np.arange(len(terms)))

    matrices = []
    for i, (documents, entry) in enumerate(zip((stage.X, *stage.sets), entries, strict=True)):
        rows, terms, counts = (part[column[entry[1]] >= 0] for part in entry)
        order = np.argsort(rows * len(entries[0][1]) + (column if i else first_use)[terms])
        starts = np.searchsorted(rows, np.arange(len(documents) + 1)).astype(np.int32)
        values = np.ones(len(order), dtype) if step["binary"] else counts[order].astype(dtype)
        matrices.append(csr(values, column[terms[order]], starts, len(kept)))
    if step.label == "sklearn.TfidfVectorizer":
        weighting = TfidfTransformer(**{name: step[name] for name in _WEIGHTING}).fit(matrices[0])
        matrices = [weighting.transform(matrix, copy=False) for matrix in matrices]
    return stage.holding(*matrices)


def _is_text(X: Any) -> bool:
    cells = np.asarray(X, dtype=object)
    return cells.ndim == 1 and pd.api.types.infer_dtype(cells, skipna=False) == "string"


def _is_ordinary(step: Recipe) -> bool:
    """Whether the step has only arguments that are handled here, and none that it would warn of."""
    low, high = step["ngram_range"]
    unused = step["analyzer"] != "word" and {"stop_words", "token_pattern"} & step.args.keys()
    known = step.args.keys() <= {*_ANALYSIS, *_PRUNING, *_WEIGHTING} and len(step.code) == 1
    stop_words = step["stop_words"] is None or (
        step["stop_words"] == "english" and "token_pattern" not in step.args
    )
    return known and stop_words and low <= high and not unused


def _vocabulary(
    step: Recipe, alphabetical: np.ndarray, terms: np.ndarray, counts: np.ndarray, documents: int, dtype: Any
) -> np.ndarray:
    """The terms that the training rows keep, in alphabetical order."""
    low, high = (
        step[name] * (1 if isinstance(step[name], int) else documents) for name in ("min_df", "max_df")
    )
    frequency = np.bincount(terms, minlength=len(alphabetical))[alphabetical]
    kept = alphabetical[(frequency > 0) & (frequency >= low) & (frequency <= high)]
    if step["max_features"] is not None and len(kept) > step["max_features"]:
        totals = np.bincount(terms, None if step["binary"] else counts).astype(dtype)
        kept = kept[np.sort((-totals[kept]).argsort()[: step["max_features"]])]
    return kept
