"""The setting: the tables, threads and limits under which all of a run's fits are made."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any

import joblib
import sklearn
from threadpoolctl import ThreadpoolController

from declcv.core.table import Table


@dataclass(frozen=True, eq=False)
class Setting:
    """What holds for all of an evaluator's work. It goes to each worker once."""

    tables: Mapping[str, Table]
    """The tables that views may name, by key."""
    threads: int | None = 1
    """Native threads per fit, with no parallelism below it. `None` leaves both as the caller has them."""
    reference: bool = False
    """Whether to share nothing, and fit one plain `Pipeline` for each outcome."""
    config: dict[str, Any] = field(default_factory=sklearn.get_config)
    """scikit-learn's global configuration, which a worker would otherwise lack."""
    fit_seconds: float | None = None
    """A fit that takes longer is stopped, and fails."""


def _limit_threads(threads: int | None, native: ThreadpoolController) -> AbstractContextManager[Any]:
    """Fixes the native threads, and leaves alone the libraries that already have that many.

    After a fork, setting any number makes OpenBLAS start all its threads again, and they spin for a while.
    """
    others = [library["filepath"] for library in native.info() if library["num_threads"] != threads]
    return native.select(filepath=others).limit(limits=threads)


@contextmanager
def fitting(threads: int | None, config: dict[str, Any], native: ThreadpoolController) -> Iterator[None]:
    """The setting of every fit and prediction: fixed native threads and no parallelism below it."""
    sequential = joblib.parallel_config("sequential") if threads else nullcontext()
    with sequential, _limit_threads(threads, native), sklearn.config_context(**config):
        yield
