"""What a forecast knows of the target's earlier values in each row's series."""

from dataclasses import dataclass, replace

import numpy as np


@dataclass(frozen=True, eq=False)
class Past:
    """The earlier values of a table's target. They may be those of rows that `where` leaves out."""

    truth: np.ndarray
    """Every known value of the target. The arrays below hold a position in it for each row, or -1."""
    naive: dict[str, np.ndarray]
    """The naive forecasts, by their descriptions: the earlier value that each predicts."""
    season_ago: np.ndarray
    """The value one season earlier or, without a season, one step."""
    step_ago: np.ndarray

    def of_rows(self, rows: np.ndarray) -> "Past":
        """The past of the rows at these positions."""
        naive = {words: positions[rows] for words, positions in self.naive.items()}
        return replace(self, naive=naive, season_ago=self.season_ago[rows], step_ago=self.step_ago[rows])
