"""The data: reading files and frames, column types, expressions, roles and the schema."""

from declcv.data.dataset import Dataset
from declcv.data.duplicates import duplicate_codes
from declcv.data.new_data import NewData, read_new
from declcv.data.schema.labels import shared_codes
from declcv.data.schema.model import Schema
from declcv.data.spec_expressions import Expressions
from declcv.data.training_table import load_dataset
from declcv.data.typed_table import TypedTable, read_table

__all__ = [
    "Dataset",
    "Expressions",
    "NewData",
    "Schema",
    "TypedTable",
    "duplicate_codes",
    "load_dataset",
    "read_new",
    "read_table",
    "shared_codes",
]
