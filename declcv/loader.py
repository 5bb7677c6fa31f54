"""`declcv.load` and `declcv.from_sklearn`, and the spec that they return."""

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any, TypeAlias

import numpy as np
from pydantic import PrivateAttr
from sklearn.base import BaseEstimator

from declcv.core.locks import one_at_a_time
from declcv.errors import Problem, SpecError
from declcv.formats import SPEC_FORMAT, SpecFile
from declcv.spec.compile.compiler import Compiled
from declcv.spec.compile.param_grid import param_grid
from declcv.spec.models.data import DataSpec
from declcv.spec.objects.document import is_estimator
from declcv.spec.objects.text import spec_text
from declcv.splits.folds import make_folds
from declcv.study.arrays import Arrays
from declcv.study.experiment import layout_of, table_of
from declcv.study.loader import LoadedSpec, load_spec
from declcv.study.origin import Origin, read_document


class Spec(SpecFile):
    """A checked spec. Its methods give scikit-learn's objects, and take `data` as `validate` does."""

    _origin: Origin | None = PrivateAttr(None)

    def __eq__(self, other: object) -> bool:
        """Whether two specs have the same values, whatever files they came from."""
        return isinstance(other, Spec) and vars(self) == vars(other)

    def to_yaml(self) -> str:
        """The text of a spec file. Raises `SpecError` for what has no name to write, such as a lambda."""
        return spec_text(self, self._origin.objects if self._origin else {})

    def load_data(self, data: Any = None) -> tuple[Any, np.ndarray]:
        """The features and the target, as declcv reads them."""
        dataset = loaded_from(self, data=data).read_data(data)
        return dataset.inputs, dataset.y

    def build_pipeline(self, data: Any = None) -> Any:
        """A plain, unfitted `Pipeline`. With several models, its last step is the first, named `model`."""
        compiled = self._compiled(data)
        pipeline = next(iter(compiled.pipelines.values())).build()
        if len(compiled.pipelines) > 1:
            pipeline.steps[-1] = ("model", pipeline.steps[-1][1])
        return pipeline

    def param_grid(self, data: Any = None) -> list[dict[str, list[Any]]]:
        """The candidates, in declcv's order, as `GridSearchCV` takes them for `build_pipeline()`."""
        return param_grid(self._compiled(data))

    def splits(self, data: Any = None) -> list[tuple[np.ndarray, np.ndarray]]:
        """The outer folds, as positions of training and test rows."""
        loaded = loaded_from(self, data=data)
        dataset = loaded.read_data(data)
        with loaded.origin.locating():
            layout = layout_of(dataset, table_of(dataset), self.validation.stratify_by)
            folds = make_folds(loaded.validation, layout, self.seed)
        return [(split.train.index, split.test.index) for split in folds.outer]

    def _compiled(self, data: Any) -> Compiled:
        """The spec's candidates as recipes. The data is read only if the steps need it.

        Without any data, `numeric` and `categorical` select by dtype when the pipeline is fitted.
        """
        loaded = loaded_from(self, data=data)
        compiled = loaded.compile()
        has_data = data is not None or self.data.path or self.data.builtin
        if has_data and compiled.needs_data:
            return loaded.compile(loaded.read_data(data))
        return compiled


SpecLike: TypeAlias = Spec | str | PathLike[str] | Mapping[str, Any] | BaseEstimator


def loaded_from(
    spec: SpecLike,
    allow: str | Iterable[str] = (),
    overrides: Mapping[str, Any] | None = None,
    data: Any = None,
    **roles: Any,
) -> LoadedSpec:
    """Any form of a spec, with its problems listed instead of raised.

    `roles` are keys of the spec's `data`. Those that are arrays go with `data`, row by row.
    """
    earlier = None
    if isinstance(spec, Spec):
        earlier = spec._origin
        spec = spec.model_dump(exclude_unset=True)
    elif is_estimator(spec):
        spec = {"model": spec}
    elif not isinstance(spec, str | PathLike | Mapping):
        message = f"a spec is a path, a dict, an estimator or a search, not a {type(spec).__name__}"
        raise SpecError(Problem(message))
    allowed = (allow,) if isinstance(allow, str) else tuple(allow)
    data_keys, arrays = _divide_roles(roles)
    document, origin = read_document(
        spec, allowed, data_keys | dict(overrides or {}), SPEC_FORMAT.targets.metric_names, earlier
    )
    is_table = not arrays and (data is None or hasattr(data, "columns"))
    return load_spec(SPEC_FORMAT, document, origin, None if is_table else Arrays.of(data, arrays))


def _divide_roles(roles: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The roles given to `validate`, as overrides of the spec's keys and as arrays with a value per row."""
    data_keys = {}
    arrays = {}
    for role, value in roles.items():
        if value is None:
            continue
        if role == "test" or np.isscalar(value):
            data_keys[f"data.{role}"] = value
        else:
            arrays[role] = value
    return data_keys, arrays


@one_at_a_time()
def load(
    spec: SpecLike, *, allow: str | Iterable[str] = (), overrides: Mapping[str, Any] | None = None
) -> Spec:
    """Read and check a spec, from a YAML file or a dict. The data isn't read yet.

    `allow` names modules of your own that the spec may import. `overrides` maps dotted keys to
    values, as `--set` does. Raises `SpecError` with every problem found.
    """
    loaded = loaded_from(spec, allow, overrides)
    loaded.compile()
    fields = vars(loaded.spec)
    given = loaded.spec.model_fields_set
    if "data" in loaded.placeholders:  # The spec has no `data`, and what stood in for it mustn't show.
        fields = fields | {"data": DataSpec.model_construct()}
        given = given - {"data"}
    checked = Spec.model_construct(given, **fields)
    checked._origin = loaded.origin
    return checked


def from_sklearn(estimator: BaseEstimator) -> Spec:
    """A `GridSearchCV`, a `RandomizedSearchCV` or any estimator as a spec, with no data yet.

    It has a search's grid, `cv` and `scoring`, and the arguments that differ from their defaults.
    """
    if not is_estimator(estimator):
        raise SpecError(Problem(f"from_sklearn takes an estimator or a search, not {estimator!r:.60}"))
    return load(estimator)
