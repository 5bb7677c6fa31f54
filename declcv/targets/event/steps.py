"""The preprocessing steps that can't learn from a time to an event."""

from declcv.core.recipe import Recipe, defaults_of, package_of
from declcv.errors import Key, Problem


def step_problem(step: Recipe, key: Key) -> Problem | None:
    """The problem of a library's step that reads the target, and takes it for classes or a number."""
    if package_of(step.cls) not in ("sklearn", "imblearn") or not _reads_plain_target(step):
        return None
    hint = "remove it; OneHotEncoder encodes labels, and CoxnetSurvivalAnalysis selects features by itself"
    return Problem(f"{step.cls.__name__} can't learn from the time to an event", hint, key)


def _reads_plain_target(step: Recipe) -> bool:
    """Whether a step of scikit-learn or imbalanced-learn reads `y` as classes or as a number."""
    if "score_func" in defaults_of(step.cls):
        return package_of(getattr(step["score_func"], "function", step["score_func"])) == "sklearn"
    if step.is_sampler:
        return step.label != "imblearn.FunctionSampler"
    return step.label in ("sklearn.TargetEncoder", "sklearn.LinearDiscriminantAnalysis")
