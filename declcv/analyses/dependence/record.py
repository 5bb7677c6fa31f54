"""What `report.json` holds of the partial dependence."""

from declcv.analyses.labels import Label
from declcv.statistics.records import Real, Record


class Dependence(Record):
    """One curve. A column has one for each class of more than two, and for each of several targets."""

    column: str
    values: list[Label]
    """Values that the column has in the training table. Dates are text."""
    mean: list[Real]
    """The mean prediction with the column set to each value."""
    quantity: str
    """What is predicted, such as "probability"."""
    label: Label | None = None
    """The class or the label that the quantity is for."""
    kind: str
    """`numeric`, `datetime` or `categorical`."""
    rows: int
    """How many rows the mean is over. Those of a large table are a sample."""
    derived: list[str] = []
    """The derived features that were computed anew from each value."""


class DependenceRecord(Record):
    dependence: list[Dependence] = []
