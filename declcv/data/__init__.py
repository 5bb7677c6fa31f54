"""The data: reading files and frames, column types, and roles."""

from declcv.data.dataset import Dataset
from declcv.data.features import describe_features, read_features
from declcv.data.load import load_dataset
from declcv.data.table import Table, read_table
from declcv.data.twins import twin_codes

__all__ = [
    "Dataset",
    "Table",
    "describe_features",
    "load_dataset",
    "read_features",
    "read_table",
    "twin_codes",
]
