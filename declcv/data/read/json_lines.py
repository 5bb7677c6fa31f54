"""Reads JSON Lines. pandas' reader can't be used: it makes floats of whole numbers beside a null."""

import json
from typing import Any

import pandas as pd

from declcv.data.read.datafile import DataFile
from declcv.data.read.dataframe import from_frame
from declcv.data.read.raw_table import RawTable, Wanted, refusal
from declcv.data.read.textfile import TextFile
from declcv.data.types.precision import nullable_integers
from declcv.errors import Place
from declcv.spec.models.data import DataSpec


def read_json_lines(file: DataFile, spec: DataSpec, wanted: Wanted) -> RawTable:
    """A file with one object on each line, as a column for each key that any of them has."""
    text = TextFile(file, spec.encoding, wanted.training_file.get("encoding"))
    lines = enumerate(text.lines(), 1)
    rows = [_json_object(line, Place(file.shown, number)) for number, line in lines if line.strip()]
    objects = pd.DataFrame(rows, dtype=object)
    columns = {name: nullable_integers(values).infer_objects() for name, values in objects.items()}
    return from_frame(pd.DataFrame(columns, copy=False), file.shown, "jsonl")


def _json_object(line: str, place: Place) -> dict[str, Any]:
    """The object on a line, or an error at `place` if the line holds anything else."""
    hint = 'each line is one object, such as {"age": 41, "city": "Oslo"}'
    try:
        row = json.loads(line, strict=False)
    except (ValueError, RecursionError) as error:
        raise refusal(f"this is not JSON Lines: {getattr(error, 'msg', error)}", hint, place) from None
    if not isinstance(row, dict):
        raise refusal("this is not JSON Lines: the line holds no object", hint, place)
    return row
