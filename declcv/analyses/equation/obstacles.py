"""What rules out an equation, as far as a pipeline shows it before it is fitted."""

from collections.abc import Iterator
from typing import Any

from declcv.analyses.importance.coefficients import is_linear
from declcv.core.candidate import Candidate
from declcv.core.recipe import Recipe
from declcv.data import Dataset
from declcv.study.experiment import table_of
from declcv.study.suitability import features_used

_MOST_FEATURES = 1000
_WRAPPERS = ("OneVsRestClassifier", "FixedThresholdClassifier", "TunedThresholdClassifierCV")
_SURVIVAL = ("CoxPHSurvivalAnalysis", "CoxnetSurvivalAnalysis", "FastSurvivalSVM", "IPCRidge")
_STEPS = {
    "bends the numbers in a way that has no short formula": ("PowerTransformer", "QuantileTransformer"),
    "cuts numbers into bands, which data.derive can do with limits that you set": (
        "KBinsDiscretizer",
        "Binarizer",
    ),
    "makes each column's effect depend on the other columns": (
        *("Normalizer", "Nystroem", "RBFSampler", "PolynomialCountSketch", "RandomTreesEmbedding"),
        *("Isomap", "KMeans", "MiniBatchKMeans", "NMF"),
    ),
    "reads free text": ("CountVectorizer", "TfidfVectorizer", "HashingVectorizer"),
}
_IMPUTERS = ("KNNImputer", "IterativeImputer")


def obstacle(candidate: Candidate, data: Dataset) -> str | None:
    """Why a candidate can't be written as an equation, in words that follow "since".

    `None` means that its recipe shows no obstacle, though its fit still may.
    """
    recipe = candidate.recipe
    model = recipe.chain[-1]
    if not _is_linear(model, data):
        return f"{model.cls.__name__} is not a linear model"
    features = features_used([candidate], data)
    if len(features) > _MOST_FEATURES:
        return f"the model gets {len(features):,} features, and an equation can have {_MOST_FEATURES:,}"
    for step in _steps(recipe):
        name = step.cls.__name__
        for cause, names in _STEPS.items():
            if name in names:
                return f"{name} {cause}"
        if name in _IMPUTERS and data.X[features].isna().any(axis=None):
            return f"{name} imputes each row from its other columns, where SimpleImputer has one value"
    first = recipe.chain[0]
    if first.cls.__name__ == "PolynomialFeatures" and first["degree"] != 1 and len(features) > 1:
        return (
            "PolynomialFeatures multiplies columns, whose products data.derive can make under their own names"
        )
    return None


def _is_linear(model: Recipe, data: Dataset) -> bool:
    """Whether a model's predictions follow from a sum of its inputs, for each class or target."""
    name = model.cls.__name__
    if name in _WRAPPERS and isinstance(model["estimator"], Recipe):
        return _is_linear(model["estimator"].chain[-1], data)
    return name in _SURVIVAL or is_linear(model, table_of(data))


def _steps(value: Any) -> Iterator[Recipe]:
    """The recipes at any depth of a recipe or an argument, but for those that transform the target."""
    if isinstance(value, Recipe):
        yield value
        for name, argument in value.args.items():
            if name != "transformer":
                yield from _steps(argument)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _steps(item)
