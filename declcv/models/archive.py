"""The file of a saved model: skops' zip archive of a plain `Pipeline`, with more members in JSON."""

import io
import json
import warnings
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import skops.io
from pydantic import ValidationError
from sklearn.exceptions import InconsistentVersionWarning

from declcv.errors import SpecError
from declcv.files import file_error
from declcv.models import trust, upgrade
from declcv.models.card import Card
from declcv.models.indices import has_stray_indices
from declcv.models.model import Model
from declcv.models.probes import Probes

_CARD = "declcv.json"
_PROBES = "probes.json"


def packed(pipeline: Any, card: Card, probes: Probes | None = None) -> bytes:
    """The bytes of a saved model's file: skops' archive of the pipeline, plus its card and probes as JSON."""
    buffer = io.BytesIO(skops.io.dumps(pipeline, compression=ZIP_DEFLATED, compresslevel=1))
    with ZipFile(buffer, "a", ZIP_DEFLATED) as archive:
        archive.writestr(_CARD, card.model_dump_json(indent=2))
        if probes:
            archive.writestr(_PROBES, probes.model_dump_json())
    return buffer.getvalue()


def is_saved_model(path: Path) -> bool:
    """Whether the file is a zip archive with declcv's model card in it. One that can't be read is not."""
    with suppress(Exception), ZipFile(path) as archive:
        return _CARD in archive.namelist()
    return False


def read_model(path: Path, allow: Sequence[str] = ()) -> Model:
    """The model in a file that `declcv fit` wrote. `allow` names further modules whose types are trusted.

    Raises `SpecError` if the file is damaged, holds an untrusted type, or can't be shown to predict as it did
    under the libraries that saved it.
    """
    content = _read_model_file(path)
    try:
        card, probes = _card_and_probes(content, path)
    except SpecError:
        raise
    except Exception as error:
        raise _damaged_error(path, error) from error
    changes = upgrade.changes_since(card.versions)
    if probes is None:
        upgrade.require_same_series(changes, path)
    try:
        pipeline, pipeline_changes = _load_pipeline(content, path, allow)
        changes = pipeline_changes | changes
        model = Model(pipeline, card, card.target_of(pipeline))
    except SpecError:
        raise
    except Exception as error:
        raise _unloadable_error(path, error, changes) from error
    model.notes = upgrade.check(model, probes, changes, path)
    return model


def _read_model_file(path: Path) -> bytes:
    """The bytes of a model's file. A report or a spec in its place gets an error that says how to fit one."""
    report = path if path.is_dir() else path.parent
    if (path.is_dir() or path.stem == "report") and (report / "report.json").is_file():
        hint = (
            f"run `declcv fit {report / 'spec.yaml'} -o model.skops`, then `declcv predict model.skops DATA`"
        )
        raise file_error(path, "this is a report, which holds no model", hint)
    if path.suffix in (".yaml", ".yml") and not is_saved_model(path):
        hint = f"run `declcv fit {path} -o model.skops`, then `declcv predict model.skops DATA`"
        raise file_error(path, "this is a spec, and not a saved model", hint)
    try:
        return path.read_bytes()
    except OSError as error:
        raise file_error(path, f"can't read the model: {error.strerror}") from error


def _card_and_probes(content: bytes, path: Path) -> tuple[Card, Probes | None]:
    """A saved model's card, and its probe rows if it has any, from the bytes of its zip archive.

    A later format raises `SpecError`, and a damaged member `ValueError`.
    """
    with ZipFile(io.BytesIO(content)) as archive:
        if _CARD not in archive.namelist():
            raise ValueError(f"it has no {_CARD}")
        card = _parse_card(json.loads(archive.read(_CARD)), path)
        has_probes = _PROBES in archive.namelist()
        return card, Probes.model_validate_json(archive.read(_PROBES)) if has_probes else None


def _parse_card(fields: Any, path: Path) -> Card:
    """The card with these fields. A later format raises `SpecError`, and a bad field `ValueError`."""
    try:
        return Card.model_validate(fields)
    except ValidationError as error:
        where = ".".join(map(str, error.errors()[0]["loc"]))
        if where == "format":
            message = f"the model has format {fields['format']!r}, which comes from a later declcv"
            raise file_error(path, message, "upgrade declcv") from error
        raise ValueError(f"{_CARD} has no valid {where or 'content'}") from error


def _load_pipeline(content: bytes, path: Path, allow: Sequence[str]) -> tuple[Any, upgrade.Changes]:
    """The pipeline in a saved model's bytes, and any change of scikit-learn's version that it warns of.

    Nothing is built from the file until its types are known to be trusted, or in a module of `allow`.
    """
    types = skops.io.get_untrusted_types(data=content)
    if unknown := trust.refused(types, allow):
        message = f"the model holds types that are not trusted: {', '.join(unknown)}"
        raise file_error(path, message, f"if you trust the file, pass {trust.allow_options(unknown)}")
    with warnings.catch_warnings(record=True, action="always") as caught:
        pipeline = skops.io.loads(content, trusted=types)
    if has_stray_indices(pipeline):
        raise ValueError("a tree or sparse matrix in it points outside itself")
    saved_with = {}
    for warning in caught:
        if isinstance(warning.message, InconsistentVersionWarning):
            saved_with["scikit-learn"] = warning.message.original_sklearn_version
        else:
            warnings.warn(warning.message, stacklevel=2)
    return pipeline, upgrade.changes_since(saved_with)


def _unloadable_error(path: Path, error: Exception, changes: upgrade.Changes) -> SpecError:
    """The error for a saved pipeline that can't be built. It blames an upgrade, an import or damage."""
    is_own_module = isinstance(error, ModuleNotFoundError) and "." not in (error.name or "")
    if changes and not is_own_module:
        return upgrade.refusal(changes, f"these versions can't build it: {str(error)[:200]}", path)
    if isinstance(error, ImportError):
        hint = "install it; a module of your own goes beside the model or in the working directory"
        return file_error(path, f"the model needs code that can't be imported: {error}", hint)
    return _damaged_error(path, error)


def _damaged_error(path: Path, error: Exception) -> SpecError:
    message = f"this is not a saved model, or it is damaged: {str(error)[:200]}"
    return file_error(path, message, "give the file that `declcv fit` wrote, or run `declcv fit` again")
