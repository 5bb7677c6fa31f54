"""The text of a first spec for a table."""

import math
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from declcv.data import TypedTable, read_table
from declcv.data.expressions.expression import quoted_name
from declcv.data.names import Names
from declcv.errors import DataError, Problem, suggest
from declcv.files import file_error, in_terms_of_options, reading_keys
from declcv.loader import loaded_from
from declcv.phrases import counted, wrapped
from declcv.spec.models.data import DataSpec
from declcv.spec.yaml.source import Source, to_yaml
from declcv.starter.survey import MOST_LABELS, Survey, has_classes, logarithm_for, survey
from declcv.study.experiment import prepare

_BOOSTING_ROWS = 2_000
"""From this many rows, histogram boosting is quicker than a forest."""
_RACING_ROWS = 1_000
"""From this many rows, a race makes a wider grid affordable."""


def starter_spec(
    data: Path, target: str, task: str | None, reading: Mapping[str, Any], folder: Path | None = None
) -> tuple[str, list[str]]:
    """A spec that has been checked against the data, and notes. Its path is relative to `folder`."""
    with in_terms_of_options():
        keys = reading_keys(reading)
        table = read_table(DataSpec(path=str(data), target=target, **keys), folder=Path())
        if (name := Names(table.kinds)(target)) is None:
            raise file_error(data, f"there is no column {target!r}", suggest(target, table.kinds))
        if name in table.problems:
            raise DataError(*table.problems[name])
        unlabelled = int(table.frame[name].isna().sum())
        if 0 < unlabelled < len(table.frame):
            keys["where"] = f"present({quoted_name(name)})"
            table = read_table(DataSpec(path=str(data), target=name, **keys), folder=Path())
        found = survey(table, name)
        if not found.features:
            hint = "; ".join(f"{column!r}: {why}" for column, why in list(found.dropped.items())[:5])
            raise file_error(data, "no column can be a feature", hint or "the table has only the target")
        classifies = has_classes(table.frame[name]) if task is None else task == "classification"
        path = data if folder is None else Path(os.path.relpath(data.resolve(), folder.resolve()))
        draft = _Draft(table, name, classifies, found, unlabelled)
        text = draft.text({"path": path.as_posix(), "target": name, **keys})
        draft.check_classes()
        document: Any = Source(text, "the new spec").value
        prepare(loaded_from(document, overrides={"data.path": str(data)}))
    flawed = [column for column in found.dropped if column in table.problems]
    notes = [f"{column!r} is dropped: it {found.dropped[column]}" for column in flawed]
    notes += [note for note in table.notes if "is read as labels" in note]
    if unlabelled:
        notes.append(f"data.where leaves out the {counted(unlabelled, 'row')} without a target")
    return text, notes


def _scalar(value: Any) -> str:
    """A value on one line, such that it reads back the same anywhere in the spec."""
    text = to_yaml([value]).strip()[1:-1] if not isinstance(value, list) else to_yaml(value).strip()
    if text.isprintable():
        return text
    quoted = yaml.safe_dump(value, default_style='"', default_flow_style=True, width=math.inf)
    return str(quoted).strip()


def _comment(text: str, indent: int = 0) -> Iterator[str]:
    return (f"{' ' * indent}# {line}" for line in wrapped(text, 78 - indent))


def _remarked(line: str, remark: str) -> Iterator[str]:
    """The line with a comment: beside it if that fits, or else above."""
    if len(both := f"{line}  # {remark}") <= 80 and remark.isprintable():
        yield both
    else:
        yield from (*_comment(remark, len(line) - len(line.lstrip())), line)


@dataclass(frozen=True)
class _Draft:
    table: TypedTable
    target: str
    classifies: bool
    found: Survey
    unlabelled: int
    """How many rows have no target."""

    @cached_property
    def counts(self) -> pd.Series:
        """The rows of each class, commonest first."""
        counts = self.table.frame[self.target].value_counts()
        return counts[counts > 0]

    @property
    def rows(self) -> int:
        return len(self.table.frame)

    @property
    def searches(self) -> bool:
        """Whether every inner training set of a nested search will have something to learn from."""
        if not self.classifies or len(self.counts) < 2:
            return self.rows >= 10
        return bool(self.counts.iloc[0] >= 5 and self.counts.iloc[1] >= 3)

    @property
    def folds(self) -> int:
        if not self.searches:
            return 2
        return 4 if self.classifies and self.counts.min() < 5 else 5

    def check_classes(self) -> None:
        if not self.classifies or len(self.counts) < 2:
            return
        numbers = self.table.kinds[self.target] == "numeric"
        if self.counts.iloc[1] < 2 or (len(self.counts) > max(20, self.rows / 2)):
            sizes = f"{len(self.counts):,} classes in {self.rows:,} rows"
            message = f"the target {self.target!r} has too few rows per class: {sizes}"
            hint = (
                "pass --task regression" if numbers else "name a column whose values repeat, or a numeric one"
            )
            raise DataError(Problem(message, hint))

    def text(self, keys: Mapping[str, Any]) -> str:
        task = f"Classification ({len(self.counts):,} classes)" if self.classifies else "Regression"
        opening = f"{task} on {self.rows:,} rows. `declcv init --task` changes that."
        parts = (_comment(opening), self._data(keys), self._pipeline(), self._models(), self._validation())
        return "\n\n".join("\n".join(lines) for lines in parts) + "\n"

    def _data(self, keys: Mapping[str, Any]) -> Iterator[str]:
        yield "data:"
        remarks = {
            "path": "relative to this file",
            "where": f"no target in {counted(self.unlabelled, 'row')}",
        }
        for key, value in keys.items():
            line = f"  {key}: {_scalar(value)}"
            yield from _remarked(line, remarks[key]) if key in remarks else [line]
        if derived := self.found.derived:
            yield "  derive:"
            yield from (f"    {_scalar(name)}: {_scalar(text)}" for name, text in derived.items())
        labels = self.counts.index
        has_fractions = self.classifies and labels.dtype.kind == "f" and bool((labels % 1 != 0).any())
        if as_labels := [self.target] * has_fractions + [
            name for name in self.found.labels if name in derived
        ]:
            yield "  types:  # their numbers are labels"
            yield from (f"    {_scalar(name)}: categorical" for name in as_labels)
        if self.classifies and not has_fractions and len(labels) == 2 and set(labels) != {0, 1}:
            yield from _remarked(
                f"  # positive: {_scalar(labels.tolist()[1])}", "for f1, precision and recall"
            )
        hints = (
            (
                "groups",
                self.found.groups,
                "If rows that share a value here are related, keep them in one fold:",
            ),
            (
                "time",
                self.found.times,
                "If the model is to predict later rows from earlier ones, split in time:",
            ),
        )
        for role, names, advice in hints:
            if names:
                yield from _comment(advice, 2)
                yield from (f"  # {role}: {_scalar(name)}" for name in names[:3])
        if self.found.dropped:
            yield "  drop:"
        for name, reason in self.found.dropped.items():
            yield from _remarked(f"    - {_scalar(name)}", reason)

    def _pipeline(self) -> Iterator[str]:
        found = self.found
        # Target encoding splits its own rows, and makes a column per class.
        encodes = self.rows >= 100 and (
            not self.classifies or (self.counts.min() >= 10 and len(self.counts) <= 10)
        )
        yield from ("pipeline:", "  - name: prep")
        if found.texts:
            yield "    with: {sparse_threshold: 0}  # dense, so that any model can follow"
        yield "    columns:"
        if found.numbers:
            yield from _branch("num", "numeric", "imputes, in new data too, and scales")
            yield "          - {name: impute, use: SimpleImputer, with: {strategy: median}}"
            yield "          - StandardScaler"
        if found.labels or (found.many_labels and not encodes):
            yield from _branch("cat", "categorical", "labels and booleans; missing is a label too")
            yield from ("          - use: OneHotEncoder", "            with:")
            yield f"              max_categories: {MOST_LABELS}  # rarer labels share a column"
            yield "              handle_unknown: infrequent_if_exist"
            yield "              sparse_output: false"
        if found.many_labels and encodes:
            yield from _branch("many", found.many_labels, f"more than {MOST_LABELS} labels")
            yield "          - TargetEncoder"
            yield "          - StandardScaler"
        for i, name in enumerate(found.texts, 1):
            yield from _branch("text" if len(found.texts) == 1 else f"text{i}", [name], "free text")
            yield from (
                "          - use: SimpleImputer",
                '            with: {strategy: constant, fill_value: ""}',
            )
            spaced = self.table.frame[name].dropna().head(200).str.contains(" ").mean() > 0.5
            terms = "" if spaced else ", analyzer: char, ngram_range: [1, 2]"
            yield from ("          - use: TfidfVectorizer", f"            with: {{max_features: 300{terms}}}")

    def _models(self) -> Iterator[str]:
        kind = "Classifier" if self.classifies else "Regressor"
        if self.classifies:
            linear, grid = "use: LogisticRegression, with: {max_iter: 1000}", ["linear.C: [0.1, 1, 10]"]
        else:
            linear, grid = "use: Ridge", ["linear.alpha: [0.1, 1, 10, 100]"]
        if not self.searches:
            yield from ("# There are too few rows to choose between models.", f"model: {{{linear}}}")
            return
        yield from ("model:  # compared on the same folds", f"  - {{name: linear, {linear}}}")
        if logarithm := not self.classifies and logarithm_for(self.table.frame[self.target]):
            yield from (
                "  - name: log_linear  # the target is skewed; scores stay in its own units",
                "    use: TransformedTargetRegressor",
                "    with:",
                "      regressor: {use: Ridge}",
                f"      func: {{ref: numpy.{logarithm[0]}}}",
                f"      inverse_func: {{ref: numpy.{logarithm[1]}}}",
            )
            grid.append("log_linear.regressor.alpha: [0.1, 1, 10, 100]")
        races = self.rows >= _RACING_ROWS
        if self.rows >= _BOOSTING_ROWS and not (self.classifies and len(self.counts) > 10):
            name, use, arguments = "boosting", f"HistGradientBoosting{kind}", "early_stopping: false"
            grid += ["boosting.max_leaf_nodes: [4, 8, 16, 32]", "boosting.learning_rate: [0.05, 0.15]"]
        else:
            name, use, arguments = "forest", f"RandomForest{kind}", "n_estimators: 50"
            arguments += "" if self.classifies or races else ", max_features: 0.33"
            grid.append(f"forest.min_samples_leaf: {[1, 3, 10, 30] if races else [1, 5]}")
            grid += ["forest.max_features: [sqrt, 0.33]"] * races
        yield from (f"  - name: {name}", f"    use: {use}", f"    with: {{{arguments}}}", "")
        yield "grid:  # each fold picks its winner on its own training rows"
        yield from (f"  {key}" for key in grid)
        if races:
            yield from ("", "search: {race: true}  # candidates that are clearly behind get no more folds")

    def _validation(self) -> Iterator[str]:
        rarest = int(self.counts.min()) if self.classifies and len(self.counts) else self.rows
        yield "validation:  # the scheme follows the task, and any groups or time"
        yield f"  n_splits: {self.folds}" + (f"  # the rarest class has only {rarest}" if rarest < 5 else "")
        if not self.classifies:
            metrics = "rmse, mae, r2"
        elif rarest < self.folds:
            metrics = "accuracy, balanced_accuracy"
        else:
            metrics = f"{'roc_auc, ' * (len(self.counts) == 2)}balanced_accuracy, accuracy"
        yield from ("", f"metrics: [{metrics}]  # the first one selects")


def _branch(name: str, select: str | list[str], remark: str) -> Iterator[str]:
    yield f"      - name: {name}  # {remark}"
    if isinstance(select, str):
        yield f"        select: {select}"
    elif len(line := f"        select: [{', '.join(map(_scalar, select))}]") <= 80:
        yield line
    else:
        yield from ("        select:", *(f"          - {_scalar(column)}" for column in select))
    yield "        steps:"
