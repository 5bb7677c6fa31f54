"""The file of a saved model: skops' zip archive of a plain `Pipeline`, with one more member in JSON."""

import io
import json
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import sklearn
import skops.io
from pydantic import Field, ValidationError
from sklearn.exceptions import InconsistentVersionWarning

from declcv.core.recipe import LIBRARIES
from declcv.core.target import StoredTarget, Target
from declcv.data import Schema
from declcv.engine.provenance import versions
from declcv.errors import SpecError
from declcv.files import file_error
from declcv.models import trust
from declcv.models.indices import has_stray_indices
from declcv.statistics.records import Record
from declcv.targets import KINDS

MEMBER = "declcv.json"
_REFIT = "run `declcv fit` again"


class Card(Record):
    """What travels with the pipeline. Every later declcv must read it, so a new field needs a default."""

    format: Literal[1] = 1
    name: str
    target: str
    features: Schema
    """The schema of the training table, which reads new data."""
    threads: int = Field(ge=1)
    versions: dict[str, str]
    data_hash: str
    """The `data.hash` of a report on the training data."""
    metrics: list[str] = []
    """The spec's metrics that have a name of their own, to score new data that has the target."""
    classes: list[Any] | None = None
    positive: int | None = None
    """The position of the positive class in `classes`."""
    task: str | None = None
    """The kind of target. Models of 0.2.0 and before don't say, and are classifiers or regressors."""

    def target_of(self, pipeline: Any) -> Target:
        """The target that the saved pipeline predicts."""
        classes = self.classes
        if self.task is None and hasattr(pipeline, "classes_"):  # The cards of 0.1.0 list no classes.
            classes = np.asarray(pipeline.classes_).tolist()
        kind = self.task or ("classification" if classes else "regression")
        positive = None if classes is None or self.positive is None else classes[self.positive]
        return KINDS.restore(
            StoredTarget(kind, self.target, self.features.data.get("target"), classes, positive)
        )


def packed(pipeline: Any, card: Card) -> bytes:
    """The content of a saved model's file."""
    buffer = io.BytesIO(skops.io.dumps(pipeline, compression=ZIP_DEFLATED, compresslevel=1))
    with ZipFile(buffer, "a", ZIP_DEFLATED) as archive:
        archive.writestr(MEMBER, card.model_dump_json(indent=2))
    return buffer.getvalue()


def is_saved_model(path: Path) -> bool:
    """Whether the file is a zip archive with a card. One that can't be read is not."""
    with suppress(Exception), ZipFile(path) as archive:
        return MEMBER in archive.namelist()
    return False


def load_model(path: Path, allow: Sequence[str] = ()) -> tuple[Any, Card]:
    """The pipeline and its card. Nothing is built from the file until its version and types have passed."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise file_error(path, f"can't read the model: {error.strerror}") from error
    try:
        card = _card(content, path)
        if (version := card.versions["scikit-learn"]) != sklearn.__version__:
            raise _other_version(path, version)
        types = skops.io.get_untrusted_types(data=content)
        if unknown := trust.refused(types, allow):
            message = f"the model holds types that are not trusted: {', '.join(unknown)}"
            raise file_error(path, message, f"if you trust the file, pass {trust.allow_options(unknown)}")
        with warnings.catch_warnings(action="error", category=InconsistentVersionWarning):
            pipeline = skops.io.loads(content, trusted=types)
        if has_stray_indices(pipeline):
            raise ValueError("a tree or sparse matrix in it points outside itself")
    except SpecError:
        raise
    except InconsistentVersionWarning as warning:
        raise _other_version(path, warning.original_sklearn_version) from warning
    except ImportError as error:
        hint = "install it; a module of your own goes beside the model or in the working directory"
        raise file_error(path, f"the model needs code that can't be imported: {error}", hint) from error
    except Exception as error:
        message = f"this is not a saved model, or it is damaged: {str(error)[:200]}"
        raise file_error(path, message, f"give the file that `declcv fit` wrote, or {_REFIT}") from error
    return pipeline, card


def version_notes(card: Card) -> list[str]:
    """A note for each library of a loaded model that has changed since it was saved."""
    installed = versions(name for name in sorted(LIBRARIES) if name in sys.modules)
    return [
        f"the model was saved with {name} {card.versions[name]}, and this is {version}"
        for name, version in installed.items()
        if name != "python" and card.versions.get(name, version) != version
    ]


def _card(content: bytes, path: Path) -> Card:
    """The card in a model's bytes. A later format raises `SpecError`, and a damaged card `ValueError`."""
    with ZipFile(io.BytesIO(content)) as archive:
        if MEMBER not in archive.namelist():
            raise ValueError(f"it has no {MEMBER}")
        fields = json.loads(archive.read(MEMBER))
    try:
        return Card.model_validate(fields)
    except ValidationError as error:
        where = ".".join(map(str, error.errors()[0]["loc"]))
        if where == "format":
            message = f"the model has format {fields['format']!r}, which comes from a later declcv"
            raise file_error(path, message, "upgrade declcv") from error
        raise ValueError(f"{MEMBER} has no valid {where or 'content'}") from error


def _other_version(path: Path, version: str) -> SpecError:
    message = f"the model was saved with scikit-learn {version}, and this is {sklearn.__version__}"
    return file_error(path, message, f"install scikit-learn=={version}, or {_REFIT}")
