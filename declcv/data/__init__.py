"""The data: reading files and frames, column types, expressions, and roles."""

from declcv.data.dataset import Dataset
from declcv.data.duplicates import duplicate_codes
from declcv.data.labels import shared_codes
from declcv.data.later import NewData, describe_features, read_features, read_new
from declcv.data.loader import load_dataset
from declcv.data.shaping import Expressions
from declcv.data.typed_table import TypedTable, read_table

__all__ = [
    "Dataset",
    "Expressions",
    "NewData",
    "TypedTable",
    "describe_features",
    "duplicate_codes",
    "load_dataset",
    "read_features",
    "read_new",
    "read_table",
    "shared_codes",
]
