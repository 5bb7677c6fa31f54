"""Text vectorizers, with each document tokenized once for all folds and candidates.

A document's terms don't depend on any other row, so nothing leaks: the vocabulary, the pruning and
the idf weights still come from each training set alone. The matrices match scikit-learn's down to the
order of a row's entries, on which later sums depend.
"""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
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


@dataclass(frozen=True)
class _Entries:
    """For each pair of a document and a term in it: the document's row, the term's number and its count."""

    rows: np.ndarray
    terms: np.ndarray
    counts: np.ndarray
    documents: int


class _Corpus:
    """The terms of the documents seen so far, numbered as they came."""

    def __init__(self, analyze: Callable[[str], list[str]]) -> None:
        self._analyze = analyze
        self._numbers: defaultdict[str, int] = defaultdict(lambda: len(self._numbers))
        self._documents: dict[str, np.ndarray] = {}
        self._alphabetical = np.empty(0, dtype=int)
        self.size = 0

    def count(self, documents: Any) -> _Entries:
        """The terms of these documents, with a row's terms in the order of their first use in it."""
        found = [self._terms(document) for document in np.asarray(documents, dtype=object)]
        terms, counts = np.concatenate(found, axis=1)
        rows = np.repeat(np.arange(len(found)), [entry.shape[1] for entry in found])
        return _Entries(rows, terms, counts, len(found))

    def alphabetical(self) -> np.ndarray:
        """The numbers of all terms so far, in the terms' alphabetical order."""
        if len(self._alphabetical) < len(self._numbers):
            self._alphabetical = np.array([self._numbers[term] for term in sorted(self._numbers)])
        return self._alphabetical

    def _terms(self, document: str) -> np.ndarray:
        """Two rows: the numbers of the document's terms, and their counts."""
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
    corpus = _corpus_for(step, memory)
    train, *sets = (corpus.count(documents) for documents in (stage.X, *stage.sets))
    dtype = defaults_of(step.cls)["dtype"]
    kept = _vocabulary(step, corpus.alphabetical(), train.terms, train.counts, train.documents, dtype)
    if not len(kept):
        return None
    columns = np.full(len(corpus.alphabetical()), -1, dtype=np.int32)
    columns[kept] = np.arange(len(kept))
    # A training row lists its terms in the order in which the training set first used them.
    first_use = np.full(len(columns), len(train.terms))
    np.minimum.at(first_use, train.terms, np.arange(len(train.terms)))

    def matrix_of(entries: _Entries, term_order: np.ndarray) -> Any:
        """The counts of the kept terms, with each row's entries sorted by their term's `term_order`."""
        is_kept = columns[entries.terms] >= 0
        rows, terms, counts = (part[is_kept] for part in (entries.rows, entries.terms, entries.counts))
        order = np.argsort(rows * len(train.terms) + term_order[terms])
        starts = np.searchsorted(rows, np.arange(entries.documents + 1)).astype(np.int32)
        values = np.ones(len(order), dtype) if step["binary"] else counts[order].astype(dtype)
        return csr(values, columns[terms[order]], starts, len(kept))

    matrices = [matrix_of(train, first_use), *(matrix_of(entries, columns) for entries in sets)]
    if step.label == "sklearn.TfidfVectorizer":
        weighting = TfidfTransformer(**{name: step[name] for name in _WEIGHTING}).fit(matrices[0])
        matrices = [weighting.transform(matrix, copy=False) for matrix in matrices]
    return stage.holding(*matrices)


def _corpus_for(step: Recipe, memory: dict[str, Any]) -> _Corpus:
    """This process's corpus for the step's way of finding terms. Past the budget, the others are dropped."""
    corpora: dict[str, _Corpus] = memory.setdefault("corpora", {})
    key = digest([step[name] for name in _ANALYSIS])
    if key not in corpora:
        if sum(corpus.size for corpus in corpora.values()) > BUDGET:
            corpora.clear()
        corpora[key] = _Corpus(step.build().build_analyzer())
    return corpora[key]


def _is_text(X: Any) -> bool:
    """Whether `X` is one column of strings, with none missing."""
    cells = np.asarray(X, dtype=object)
    return cells.ndim == 1 and pd.api.types.infer_dtype(cells, skipna=False) == "string"


def _is_ordinary(step: Recipe) -> bool:
    """Whether a text vectorizer has only arguments that `vectorized` mirrors, and none that it warns of."""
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
    """The numbers of the terms that a vectorizer keeps by `min_df`, `max_df` and `max_features`.

    `terms` and `counts` have an entry for each pair of a training document and a term in it. The result is in
    the order of `alphabetical`.
    """
    low, high = (
        step[name] * (1 if isinstance(step[name], int) else documents) for name in ("min_df", "max_df")
    )
    frequency = np.bincount(terms, minlength=len(alphabetical))[alphabetical]
    kept = alphabetical[(frequency > 0) & (frequency >= low) & (frequency <= high)]
    if step["max_features"] is not None and len(kept) > step["max_features"]:
        totals = np.bincount(terms, None if step["binary"] else counts).astype(dtype)
        kept = kept[np.sort((-totals[kept]).argsort()[: step["max_features"]])]
    return kept
