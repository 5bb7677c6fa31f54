"""The data: reading files and frames, column types, and roles."""

from declcv.data.dataset import Dataset
from declcv.data.duplicates import duplicate_codes
from declcv.data.features import describe_features, read_features
from declcv.data.loader import load_dataset
from declcv.data.table import TypedTable, read_table

__all__ = [
    "Dataset",
    "TypedTable",
    "describe_features",
    "duplicate_codes",
    "load_dataset",
    "read_features",
    "read_table",
]
