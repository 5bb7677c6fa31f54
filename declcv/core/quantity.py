"""`Quantity`: one number that a model predicts for each row, whatever the kind of target."""

from typing import Any, Literal, NamedTuple

import numpy as np

Scale = Literal["amount", "probability", "risk", "score"]
"""An amount is in the target's unit. A risk is the probability of an event by a time. A score only ranks."""


class Quantity(NamedTuple):
    """What a reader takes as a model's prediction, such as the probability of one class."""

    name: str
    """Such as "probability" or "predicted price". Quantities with the same name can share an axis."""
    values: np.ndarray
    scale: Scale
    label: Any = None
    """The class or the label that it is for, if its name doesn't say."""
