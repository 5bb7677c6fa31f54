"""A panel of monthly sales, and specs that forecast it."""

import numpy as np
import pandas as pd

LAGS = {"recent": "lag(y, 3)", "level": "rolling_mean(recent, 4)", "year_ago": "lag(y, 12)"}
SHOPS = {"a": 1, "b": 40, "c": 700}


def sales(months=60, seed=0):
    """Three shops of very different sizes. Each has a yearly swing, and drifts."""
    random = np.random.default_rng(seed)
    dates = pd.date_range("2018-01-01", periods=months, freq="MS")
    swing = 20 + 4 * np.cos(np.arange(months) * np.pi / 6)
    shops = [
        pd.DataFrame(
            {"shop": shop, "month": dates, "y": size * (swing + random.normal(0, 0.5, months).cumsum())}
        )
        for shop, size in SHOPS.items()
    ]
    return pd.concat(shops, ignore_index=True)


def shifted(frame, steps, column="y"):
    return frame.groupby("shop")[column].shift(steps)


def forecast_spec(model="LinearRegression", data=None, **sections):
    roles = {"target": "y", "time": "month", "groups": "shop", "forecast": {"horizon": 3, "season": 12}}
    keys = roles | {"derive": LAGS, "where": "present(year_ago)"} | (data or {})
    keys = {key: value for key, value in keys.items() if value is not None}
    return {"data": keys, "model": model, "validation": {"n_splits": 2, "test_size": 6}} | sections
