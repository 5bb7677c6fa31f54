"""A fitted pipeline with all that it takes to apply it to new data."""

import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import sklearn
from threadpoolctl import ThreadpoolController

from declcv.core.fit_warnings import one_line
from declcv.core.locks import one_at_a_time
from declcv.core.responses import Fitted
from declcv.core.target import Target
from declcv.data import NewData, read_new
from declcv.data.single_row import RowReader
from declcv.engine.setting import fitting
from declcv.errors import Place, Problem, SpecError
from declcv.models.card import Card
from declcv.models.columns import Choice, chosen_columns, entries_of, possible_sources
from declcv.models.predictions import prediction_columns, responding
from declcv.models.scores import Scores, score
from declcv.phrases import counted
from declcv.reading_options import reading_keys
from declcv.report.tables import id_names


@dataclass(frozen=True)
class Application:
    """What came of applying a model to a table."""

    table: pd.DataFrame
    notes: list[str]
    """What was taken for granted in reading the data, and which rows have no prediction."""
    scores: Scores | None = None


class Model:
    """A fitted `pipeline` that reads new data as its training table was read. Threads may share it."""

    def __init__(self, pipeline: Any, card: Card, target: Target) -> None:
        self.pipeline = pipeline
        self.card = card
        self.target = target
        self.notes: list[str] = []
        """Which libraries have changed since the model was saved."""
        self._thread_pools = ThreadpoolController()
        self._row_reader = RowReader(card.features)

    def __repr__(self) -> str:
        features = counted(len(self.card.features.columns), "feature")
        return f"<Model {self.card.name!r}: predicts {self.card.target} from {features}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """Leave out the handles on native libraries, which are each process's own."""
        return Model, (self.pipeline, self.card, self.target), {"notes": self.notes}

    def predict(
        self,
        data: Any,
        keep: str | Sequence[str] = (),
        *,
        columns: Choice | None = None,
        test_derive: bool = False,
        history: Any = None,
        **reading: Any,
    ) -> pd.DataFrame:
        """The table that `declcv predict` writes, for a path, a DataFrame, or one or more rows as dicts.

        `keep` names columns to copy, and `columns` chooses and renames all of them. `test_derive` applies
        the spec's `data.test_derive`. `history` has the rows before a forecast's `data`. `reading` takes the
        keys of a spec's `data`, such as `encoding`.
        """
        is_plain = not (keep or test_derive or reading) and columns is None and history is None
        table = self._predict_single_row(data) if is_plain else None
        if table is None:
            kept = [keep] if isinstance(keep, str) else keep
            application = self.apply(data, kept, columns, test_derive, reading, history=history, scored=False)
            for note in application.notes:
                warnings.warn(note, stacklevel=2)
            table = application.table
        if isinstance(data, pd.DataFrame):
            table.index = data.index
        return table

    def score(self, data: Any, *, test_derive: bool = False, **reading: Any) -> dict[str, float]:
        """The spec's metrics on data that has the target. Raises `SpecError` if there are none to give."""
        scores = self.apply(data, (), None, test_derive, reading).scores
        if scores is None:
            raise SpecError(Problem("too few rows have the target, or the model has no metric by name"))
        if not scores.values:
            raise SpecError(Problem(" ".join(scores.lines())))
        return scores.values | dict.fromkeys(scores.failures, np.nan)

    def apply(
        self,
        data: Any,
        keep: Sequence[str],
        columns: Choice | None,
        test_derive: bool,
        reading: Mapping[str, Any],
        *,
        history: Any = None,
        scored: bool = True,
    ) -> Application:
        """Read new data and predict it. Returns the table, notes for the user and, if `scored`, any scores.

        `keep` names columns to copy, and `columns` chooses and renames all of them. `test_derive` applies the
        spec's `data.test_derive`. `reading` has the file's options, such as `encoding`. `history` has the
        rows before a forecast's `data`.
        """
        if test_derive and not self.card.test_derive:
            raise SpecError(Problem("the model's spec has no data.test_derive", "predict without it"))
        entries = [] if columns is None else entries_of(columns)
        options = reading_keys(reading) if reading else {}
        if test_derive:
            options["test_derive"] = self.card.test_derive
        source = _as_source(data)
        with self.running():
            new = read_new(
                self.card.features, source, keep, possible_sources(entries), _as_source(history), **options
            )
            rows, fitted, table, notes = self._predict_table(new, source)
            scores = score(fitted, rows, new, self.target, self.card.metrics) if scored else None
        if columns is not None:
            also_kept = [name for name in keep if name not in entries]
            table = chosen_columns([*also_kept, *entries], table, new.kept)
        elif len(new.kept.columns):
            kept = new.kept.rename(columns=id_names(list(new.kept), taken=list(table)))
            table = pd.concat([kept, table], axis=1)
        return Application(table, [*new.notes, *notes], scores)

    @contextmanager
    def running(self) -> Iterator[None]:
        """A block in which to predict, with as many native threads as in training.

        Python threads take turns in it, since limits on native threads are global.
        """
        with one_at_a_time(), fitting(self.card.threads, sklearn.get_config(), self._thread_pools):
            yield

    def predict_features(self, features: Any) -> tuple[Fitted, pd.DataFrame]:
        """The responses to features that need no reading, and their table. Call it within `running`."""
        fitted = responding(self.pipeline, features)
        return fitted, pd.DataFrame(prediction_columns(fitted, self.target), copy=False)

    def _predict_single_row(self, data: Any) -> pd.DataFrame | None:
        """A quick way to predict one row of plain values, or `None` if the data needs the full `apply`."""
        with self.running():
            row = self._row_reader.read(data)
            if row is None:
                return None
            try:
                columns = prediction_columns(responding(self.pipeline, row.X), self.target)
            except Exception:  # `apply` meets the same error, and explains it.
                return None
        renamed = id_names(row.ids, taken=columns)
        ids = {renamed[name]: cell for name, cell in row.ids.items()}
        return pd.DataFrame(ids | columns, copy=False)

    def _predict_table(self, new: NewData, source: Any) -> tuple[np.ndarray, Fitted, pd.DataFrame, list[str]]:
        """A mask of the rows that were predicted, their responses, a table with every row, and notes.

        The model never saw rows like those that the spec's `where` leaves out, such as ones with a missing
        value. If it fails, it is tried again without them, and they stay empty.
        """
        try:
            return new.predictable, *self._predict_rows(new.X, new.predictable), []
        except Exception as error:
            rows = new.predictable if new.selected is None else new.predictable & new.selected
            left_out = int((new.predictable & ~rows).sum())
            if not left_out or not rows.any():
                raise _prediction_error(error, new.X[new.predictable], source) from error
            reason = one_line(error)[:100]
            note = f"No predictions for the {counted(left_out, 'row')} outside data.where: {reason}"
        try:
            return rows, *self._predict_rows(new.X, rows), [note]
        except Exception as error:
            raise _prediction_error(error, new.X[rows], source) from error

    def _predict_rows(self, features: pd.DataFrame, rows: np.ndarray) -> tuple[Fitted, pd.DataFrame]:
        """The responses to the rows that a mask selects, and a table in which the other rows are empty."""
        if rows.all():
            return self.predict_features(features)
        fitted, table = self.predict_features(features[rows].reset_index(drop=True))
        return fitted, table.set_axis(features.index[rows]).reindex(features.index)


def _as_source(data: Any) -> Any:
    """The data as a `Path` or a DataFrame. A dict holds one row's cells, or else whole columns."""
    if isinstance(data, str | os.PathLike):
        return Path(data)
    if isinstance(data, Mapping | pd.Series):
        has_columns = all(pd.api.types.is_list_like(cell) for _, cell in data.items())
        return pd.DataFrame(data if has_columns else [dict(data)])
    if isinstance(data, list) and all(isinstance(row, Mapping) for row in data):
        return pd.DataFrame(data)
    return data


def _prediction_error(error: Exception, features: pd.DataFrame, source: Any) -> SpecError:
    """The error to show when a pipeline fails on new data, with a remedy for gaps and unseen labels."""
    reason = str(error).partition("\n")[0][:300]
    hint = None
    incomplete = features.columns[features.isna().any()].tolist()
    if incomplete and "nan" in reason.lower():
        names = ", ".join(map(repr, incomplete[:8]))
        hint = f"values are missing in {names}: fill them in, or fit a spec that has a SimpleImputer"
    elif "unknown categor" in reason:
        hint = "correct the cells, or fit a spec that sets the encoder's handle_unknown"
    place = Place(str(source)) if isinstance(source, Path) else None
    return SpecError(Problem(f"the model can't take this data: {reason}", hint, place=place))
