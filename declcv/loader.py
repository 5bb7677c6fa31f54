"""`declcv.load`, and the spec that it returns."""

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from pydantic import PrivateAttr

from declcv.errors import Problem, SpecError
from declcv.spec.compile.compiler import Compiled
from declcv.spec.compile.param_grid import param_grid
from declcv.spec.models.root import SpecFile
from declcv.splits.folds import make_folds
from declcv.study.experiment import layout_of, table_of
from declcv.study.loader import LoadedSpec, load_spec
from declcv.study.origin import Origin


class Spec(SpecFile):
    """A checked spec. Its methods give scikit-learn's objects, and take a DataFrame in place of the file."""

    _origin: Origin | None = PrivateAttr(None)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Spec) and vars(self) == vars(other)

    def load_data(self, data: Any = None) -> tuple[pd.DataFrame, np.ndarray]:
        """The features and the target, as declcv reads them."""
        dataset = loaded_from(self).read_data(data)
        return dataset.X, dataset.y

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
        loaded = loaded_from(self)
        dataset = loaded.read_data(data)
        with loaded.origin.locating():
            folds = make_folds(loaded.validation, layout_of(dataset, table_of(dataset)), self.seed)
        return [(split.train.index, split.test.index) for split in folds.outer]

    def _compiled(self, data: Any) -> Compiled:
        """Without any data, `numeric` and `categorical` select by dtype when the pipeline is fitted."""
        loaded = loaded_from(self)
        compiled, has_data = loaded.compile(), data is not None or self.data.path or self.data.builtin
        if has_data and compiled.needs_data:
            return loaded.compile(loaded.read_data(data))
        return compiled


SpecLike = Spec | str | PathLike[str] | Mapping[str, Any]


def loaded_from(
    spec: SpecLike, allow: str | Iterable[str] = (), overrides: Mapping[str, Any] | None = None
) -> LoadedSpec:
    """Any form of a spec, with its problems listed instead of raised."""
    allowed = (allow,) if isinstance(allow, str) else tuple(allow)
    if isinstance(spec, Spec):
        return load_spec(spec.model_dump(exclude_unset=True), allowed, overrides or {}, spec._origin)
    if not isinstance(spec, str | PathLike | Mapping):
        raise SpecError(Problem(f"a spec is given as a path or a dict, not as a {type(spec).__name__}"))
    return load_spec(spec, allowed, overrides or {})


def load(
    spec: SpecLike, *, allow: str | Iterable[str] = (), overrides: Mapping[str, Any] | None = None
) -> Spec:
    """Read and check a spec, from a YAML file or a dict. The data isn't read yet.

    `allow` names modules of your own that the spec may import. `overrides` maps dotted keys to
    values, as `--set` does. Raises `SpecError` with every problem found.
    """
    loaded = loaded_from(spec, allow, overrides)
    loaded.compile()
    checked = Spec.model_construct(loaded.spec.model_fields_set, **vars(loaded.spec))
    checked._origin = loaded.origin
    return checked
