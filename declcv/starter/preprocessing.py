"""The `pipeline` of a first spec: one step that turns every feature into numbers, for all models."""

from typing import Any

from declcv.starter.survey import MOST_LABELS, Survey
from declcv.starter.targets import TargetDraft
from declcv.starter.text import Remarked

_WORDS = 300
"""The most columns that a text becomes."""


def pipeline(survey: Survey, target: TargetDraft) -> list[dict[str, Any]]:
    """The spec's `pipeline`, with a branch for each sort of feature that the table has."""
    branches = []
    if survey.numbers:
        in_table = [name for name in survey.numbers if name not in survey.derived]
        branches.append(_numbers(target.table.frame[in_table].isna().any(axis=None)))
    encoded = _target_encoded(survey, target)
    if survey.labels or survey.many_labels != encoded:
        branches.append(_labels())
    if encoded:
        many = Remarked("many", f"more than {MOST_LABELS} labels")
        branches.append({"name": many, "select": encoded, "steps": ["TargetEncoder", "StandardScaler"]})
    for name, column in _text_branches(survey).items():
        has_spaces = target.table.frame[column].dropna().head(200).str.contains(" ").mean() > 0.5
        branches.append(_text(name, column, has_spaces))
    step: dict[str, Any] = {"name": "prep"}
    if survey.texts:
        step["with"] = Remarked({"sparse_threshold": 0}, "dense, so that any model can follow")
    return [step | {"columns": branches}]


def width(survey: Survey, target: TargetDraft) -> int:
    """The pipeline's output as a number of numeric columns, from which a fit's time is estimated.

    Columns that are mostly zero count for a third.
    """
    encoded = _target_encoded(survey, target)
    one_hot = sum(
        min(count, MOST_LABELS) for name, count in survey.label_counts.items() if name not in encoded
    )
    mostly_zero = one_hot + _WORDS * len(survey.texts)
    return len(survey.numbers) + len(encoded) * target.outputs + mostly_zero // 3


def every_word(survey: Survey) -> dict[str, Any]:
    """The grid keys that give a model all the words of the texts, as a sparse matrix."""
    limits = {f"prep.{name}.words.max_features": [100_000] for name in _text_branches(survey)}
    return {"prep.sparse_threshold": [1], **limits}


def _target_encoded(survey: Survey, target: TargetDraft) -> list[str]:
    """The features that `TargetEncoder` gets: those with many labels, if the target allows it."""
    return survey.many_labels if target.allows_target_encoding else []


def _text_branches(survey: Survey) -> dict[str, str]:
    """The column of each text's branch, by the branch's name."""
    if len(survey.texts) == 1:
        return {"text": survey.texts[0]}
    return {f"text{i}": column for i, column in enumerate(survey.texts, 1)}


def _numbers(have_gaps: bool) -> dict[str, Any]:
    """The branch for numbers."""
    imputing: dict[str, Any] = {"strategy": "median"}
    if have_gaps:
        imputing["add_indicator"] = Remarked(True, "that a value is missing may tell something")
    return {
        "name": Remarked("num", "imputes, in new data too, and scales"),
        "select": "numeric",
        "steps": [{"name": "impute", "use": "SimpleImputer", "with": imputing}, "StandardScaler"],
    }


def _labels() -> dict[str, Any]:
    """The branch that gives each label a column."""
    arguments = {
        "max_categories": Remarked(MOST_LABELS, "rarer labels share a column"),
        "handle_unknown": "infrequent_if_exist",
        "sparse_output": False,
    }
    return {
        "name": Remarked("cat", "labels and booleans; missing is a label too"),
        "select": "categorical",
        "steps": [{"use": "OneHotEncoder", "with": arguments}],
    }


def _text(name: str, column: str, has_spaces: bool) -> dict[str, Any]:
    """The branch for a text: its commonest words or, in a script without spaces, characters."""
    arguments: dict[str, Any] = {"max_features": _WORDS}
    if not has_spaces:
        arguments |= {"analyzer": "char", "ngram_range": [1, 2]}
    steps = [
        {"use": "SimpleImputer", "with": {"strategy": "constant", "fill_value": ""}},
        {"name": "words", "use": "TfidfVectorizer", "with": arguments},
    ]
    return {"name": Remarked(name, "free text"), "select": [column], "steps": steps}
