"""Tables with several targets."""

import numpy as np
import pandas as pd

FEATURES = ["a", "b", "c", "d"]
NUMBERS = ["water", "fat", "protein"]
LABELS = ["sport", "news", "art"]


def _features(rows, seed):
    random = np.random.default_rng(seed)
    return pd.DataFrame(random.normal(size=(rows, 4)), columns=FEATURES), random.normal(size=(3, rows))


def numbers(rows=120, seed=0):
    """Three amounts, of which fat is on a far larger scale and protein is whole."""
    X, noise = _features(rows, seed)
    return X.assign(
        water=X.a + X.b + noise[0],
        fat=100 * (X.b - X.c) + 30 * noise[1],
        protein=(2 * X.d + noise[2]).round().astype(int),
    )


def labels(rows=150, seed=0):
    """Three labels: one of 0 and 1, one of yes and no, and one of true and false."""
    X, noise = _features(rows, seed)
    return X.assign(
        sport=(X.a + noise[0] > 0).astype(int),
        news=np.where(X.b + noise[1] / 2 > 0.5, "yes", "no"),
        art=X.c + noise[2] / 2 > 0.7,
    )


def indicators(frame):
    """The labels as scikit-learn takes them."""
    return frame[LABELS].isin([1, "yes"]).to_numpy(int)


def spec_for(targets, model, data=None, **sections):
    return {"data": {"target": targets, **(data or {})}, "model": model, **sections}
