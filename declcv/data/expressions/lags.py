"""`lag` and the rolling functions, which read the earlier rows of a row's series."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial, reduce

import numpy as np
import pandas as pd
import pyarrow as pa

from declcv.data.expressions.operations import with_integers
from declcv.data.expressions.timeline import Timeline
from declcv.data.expressions.values import Misuse, Value, as_type, from_series, to_series

Window = Sequence[np.ndarray]
"""An array for each time step of a window, oldest first, with an item for each window."""


def _mean(window: Window) -> np.ndarray:
    """The mean of each rolling window, given an array for each time step in it."""
    return reduce(np.add, window) / len(window)


def _standard_deviation(window: Window) -> np.ndarray:
    """The sample standard deviation of each rolling window, given an array for each time step in it."""
    mean = _mean(window)
    return np.sqrt(reduce(np.add, ((values - mean) ** 2 for values in window)) / (len(window) - 1))


# Each window is computed afresh. A running sum would carry rounding errors from one series into the next.
_ROLLING: dict[str, Callable[[Window], np.ndarray]] = {
    "rolling_mean": _mean,
    "rolling_sum": partial(reduce, np.add),
    "rolling_min": partial(reduce, np.minimum),
    "rolling_max": partial(reduce, np.maximum),
    "rolling_std": _standard_deviation,
}
FEWEST_STEPS = {"lag": 1, **dict.fromkeys(_ROLLING, 1), "rolling_std": 2}
"""The functions that look back, each with the least number of steps that it takes."""


class Lags:
    """Evaluates the functions that look back, on all the rows of one table.

    A table may continue another. Its `timeline` then starts with that one's `earlier_rows`, and
    `earlier_arguments` are that one's `arguments`.
    """

    def __init__(
        self,
        timeline: Timeline,
        earlier_rows: int = 0,
        earlier_arguments: Mapping[Hashable, Value] | None = None,
    ) -> None:
        self.timeline = timeline
        self.earlier_rows = earlier_rows
        self._earlier_arguments = earlier_arguments or {}
        self.arguments: dict[Hashable, Value] = {}
        """The column that each call has been given, by the call's place in the spec."""
        self._last_array = np.empty(0)
        self._last_by_slot = np.empty(0)

    def apply(self, call: Hashable, function: str, value: Value, steps: int) -> Value:
        """Evaluate `lag` or a rolling `function` of a column over so many time steps, for the table's rows.

        `call` identifies the call in the spec, so that a table which continues this one finds the same
        column.
        """
        if isinstance(value.data, pa.Scalar | np.generic):
            raise Misuse(f"{function} needs a column, and gets a constant")
        self.arguments[call] = value
        # A lag is taken last, so that it needs no row at the steps that it only passes through.
        source, lag = value.lag_of or (self._with_earlier_rows(call, value), 0)
        if function == "lag":
            lag += steps
        else:
            source = Value("number", self._rolled(_ROLLING[function], as_type(source, "number"), steps))
        result = self._lagged(source, lag)
        return result._replace(lag_of=(source, lag))

    def _with_earlier_rows(self, call: Hashable, value: Value) -> Value:
        """The column that a `call` was given, preceded by its rows in the table that this one continues."""
        if not self.earlier_rows:
            return value
        earlier = to_series(self._earlier_arguments[call], self.earlier_rows)
        later = to_series(value, len(self.timeline) - self.earlier_rows)
        return from_series(pd.concat([earlier, later], ignore_index=True))

    def _rolled(
        self, statistic: Callable[[Window], np.ndarray], numbers: np.ndarray, steps: int
    ) -> np.ndarray:
        """For each row, the statistic of its series' last so many time steps, or NaN if one is absent."""
        timeline = self.timeline
        result = np.full(len(timeline), np.nan)
        if steps > min(timeline.steps, len(timeline.order)):
            return result
        in_order = numbers[timeline.order].astype(np.float64)
        count = len(in_order) - steps + 1
        values = statistic([in_order[start : start + count] for start in range(steps)])
        result[timeline.order[steps - 1 :]] = np.where(timeline.whole_windows(steps), values, np.nan)
        return result

    def _lagged(self, value: Value, steps: int) -> Value:
        """For each of the table's rows, a column's value so many time steps earlier in the row's series.

        `value` also has the rows of any table that this one continues.
        """
        if value.type == "text":
            rows = self.timeline.earlier(steps)[self.earlier_rows :]
            return Value("text", value.data.take(pa.array(rows, mask=rows < 0)))
        lagged = partial(self._lagged_array, steps)
        if value.type == "date":
            gap = np.datetime64("NaT", "us")
            return value._replace(data=lagged(value.data, gap), instants=lagged(value.instants, gap))
        value = with_integers(value)
        numbers = np.asarray(as_type(value, "number"), np.float64)
        return value._replace(data=lagged(numbers, np.nan), integers=lagged(value.integers, 1))

    def _lagged_array(self, steps: int, array: np.ndarray | None, gap: object) -> np.ndarray | None:
        """For each of the table's rows, the array's item so many time steps earlier, or else `gap`.

        The last array's layout is kept, since several lags of one column usually follow each other.
        """
        if array is None:
            return None
        if array is not self._last_array:
            self._last_array = array
            self._last_by_slot = self.timeline.by_slot(array, gap)
        return self.timeline.lagged(self._last_by_slot, steps, gap)[self.earlier_rows :]
