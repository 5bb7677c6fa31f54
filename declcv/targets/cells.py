"""The cells of a stored table of predictions, as numbers or as positions among labels."""

import io
from typing import Any

import numpy as np
import pandas as pd


def numbers_in(cells: pd.Series | pd.DataFrame) -> np.ndarray:
    """The numbers in some cells, with NaN for an empty one."""
    return cells.replace("", np.nan).to_numpy(float)


def positions_in(cells: pd.Series, labels: list[Any]) -> np.ndarray:
    """The position among the labels of each cell of a stored `predictions.csv`, which is text.

    The labels are first spelled as that file spells them. Raises `ValueError` for a cell that is none of
    them.
    """
    from declcv.report.csv_text import csv_pieces

    text = "".join(csv_pieces(pd.DataFrame({"label": labels, "other": 0})))
    spellings = pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False)["label"]
    # Up to 0.2.0, labels such as + and - had an apostrophe too.
    position_of = {f"'{spelling}": position for position, spelling in enumerate(spellings)}
    position_of |= {spelling: position for position, spelling in enumerate(spellings)}
    positions = cells.map(position_of)
    if positions.hasnans:
        raise ValueError("a label is not one of the report's classes")
    return positions.to_numpy(int)
