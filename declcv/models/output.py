"""The files that `fit` and `predict` write: which names they may have, and what they may replace."""

import csv
import re
from pathlib import Path

import pandas as pd

from declcv.files import Content, byte_pieces, check_output, file_error, write_files
from declcv.report.csv_text import csv_pieces, escape_formula

_PARQUET = (".parquet", ".pq")
_FORMAT = re.compile(
    r"""\.(
    csv|parquet|pq|tsv|tab|json|jsonl|ndjson|feather|arrow|ipc|orc|avro|arff|xml|html?|db|sqlite3?|duckdb
    | xls[xmb]?|ods|dta|z?sav|por|sas7bdat|xpt|rds|rda|rdata|mat|np[yz]|h5|hdf5?|ya?ml|pdf|md
    | skops|pkl|pickle|joblib|dill|onnx|pmml|pth?|pb|keras|safetensors|cbm|ubj
    | gz|bz2|xz|zst|zip|tar|tgz|7z
    )""",
    re.VERBOSE,
)
"""The extensions that name a format. Any other, such as `.txt` or `.v2`, promises nothing."""
_RESPONSE = re.compile(r"predicted(_.*)?|probability_.*|lower|upper|risk(_score)?", re.DOTALL)
_ONLY_A_RESPONSE = re.compile(r"predicted(_.*)?|probability_.*", re.DOTALL)
"""The names of responses that a table of data would hardly have, as it may have `risk` or `lower`."""


def refuse_other_formats(path: Path, suffixes: tuple[str, ...], hint: str) -> None:
    """Raise `SpecError` if the path's extension names a format that is not among `suffixes`."""
    suffix = path.suffix.lower()
    if _FORMAT.fullmatch(suffix) and suffix not in suffixes:
        raise file_error(path, f"this command can't write the format that {path.suffix} stands for", hint)


def check_predictions_path(path: Path, *inputs: Path) -> None:
    """Refuse a path that can't be written, is one of the inputs, or names another format."""
    check_output(path, *inputs)
    refuse_other_formats(path, (".csv", *_PARQUET), "end the name with .csv or .parquet")


def write_predictions(table: pd.DataFrame, path: Path, force: bool = False) -> None:
    """Write the table in the format that the extension names.

    Without `force`, it replaces only earlier predictions, or a file that has this very content already.
    """
    is_parquet = path.suffix.lower() in _PARQUET
    content: Content = table.to_parquet(index=False) if is_parquet else csv_pieces(table)
    if check_output(path) and not force and not _are_predictions(_column_names(path), table):
        # Under columns such as `Id,Status`, only the cells can tell a submission from the true labels.
        content = b"".join(byte_pieces(content))
        if content != path.read_bytes():
            message = "the predictions would replace this file, which holds something else"
            raise file_error(path, message, "choose another file with -o, or replace it with --force")
    write_files({path: content})


def _column_names(path: Path) -> list[str]:
    """The columns of a CSV or Parquet file. A file that is neither has none."""
    try:
        if path.suffix.lower() in _PARQUET:
            import pyarrow.parquet

            return pyarrow.parquet.read_schema(path).names
        with path.open(encoding="utf-8", newline="") as file:
            return next(csv.reader(file))
    except (ValueError, csv.Error):
        return []


def _are_predictions(names: list[str], table: pd.DataFrame) -> bool:
    """Whether the `names` of a file's columns show that `predict` wrote it.

    They do if they end with a model's responses, or are this table's and one of them names a response.
    """
    has_same_columns = names in (list(table), list(map(escape_formula, table)))
    if has_same_columns and any(map(_ONLY_A_RESPONSE.fullmatch, names)):
        return True
    first = next((i for i, name in enumerate(names) if re.match(r"predicted($|_)", name)), None)
    if first is None or (names[first] != "predicted" and names[first] not in table):
        return False
    return all(map(_RESPONSE.fullmatch, names[first:]))
