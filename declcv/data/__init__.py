"""The data: reading files and frames, column types, and roles."""

from declcv.data.dataset import Dataset
from declcv.data.duplicates import twin_codes
from declcv.data.features import describe_features, read_features
from declcv.data.loader import load_dataset
from declcv.data.table import TypedTable, read_table

__all__ = [
    "Dataset",
    "TypedTable",
    "describe_features",
    "load_dataset",
    "read_features",
    "read_table",
    "twin_codes",
]
