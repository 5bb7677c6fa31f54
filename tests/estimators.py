"""Estimators and metrics that count, fail, crash or misbehave on demand. Specs name them with `allow`."""

import os
import signal
import time
import warnings
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

CALLS = Counter()
SEEN = []


class Scaler(TransformerMixin, BaseEstimator):
    def __init__(self, tag="scaler", factor=1):
        self.tag = tag
        self.factor = factor

    def fit(self, X, y=None):
        CALLS[self.tag] += 1
        self.scaler_ = StandardScaler().fit(X)
        return self

    def transform(self, X):
        return self.scaler_.transform(X) * self.factor


class Model(LogisticRegression):
    """`does` is what goes wrong in `fit`. With `marker`, a file, it goes wrong only once."""

    def __init__(self, C=1.0, does=None, marker=None, seconds=0):
        super().__init__(C=C)
        self.does = does
        self.marker = marker
        self.seconds = seconds

    def fit(self, X, y, sample_weight=None):
        CALLS["model"] += 1
        time.sleep(self.seconds)
        if self.does and not (self.marker and Path(self.marker).exists()):
            if self.marker:
                Path(self.marker).touch()
            self._misbehave(X)
        self.inner_ = LogisticRegression(C=self.C).fit(X, y, sample_weight)
        self.classes_ = self.inner_.classes_
        return self

    def _misbehave(self, X):
        match self.does:
            case "fail":
                raise ValueError("told to fail")
            case "exhaust":
                raise MemoryError
            case "crash":
                os.kill(os.getpid(), signal.SIGKILL)
            case "swallow":
                with suppress(KeyboardInterrupt):
                    signal.raise_signal(signal.SIGINT)
            case "warn":
                warnings.warn(f"a grumble about {len(X)} rows", stacklevel=1)
            case "print":
                os.write(1, b"chatter\n")
            case "scribble":
                X[:] = 0
            case "spy":
                SEEN.append(np.asarray(X)[:, 0].copy())

    def predict(self, X):
        CALLS["predict"] += 1
        return self.inner_.predict(X)

    def predict_proba(self, X):
        CALLS["predict_proba"] += 1
        return self.inner_.predict_proba(X)

    def decision_function(self, X):
        return self.inner_.decision_function(X)


def scores(X, y):
    CALLS["scores"] += 1
    return np.abs(np.corrcoef(np.asarray(X).T, y)[-1, :-1])


def profit(y_true, y_predicted, gain=1, sample_weight=None):
    return np.average(np.where(y_true == y_predicted, gain, -1), weights=sample_weight)


def mean_probability(y_true, probability):
    return probability.mean()


def not_a_number(y_true, y_predicted):
    return np.nan
