"""The spec with every default written out, as a report keeps it."""

from collections.abc import Sequence
from typing import Any

from declcv.spec.models.root import SpecFile
from declcv.spec.models.steps import Branch, Step, names_of


def resolved(spec: SpecFile) -> dict[str, Any]:
    document = spec.model_dump(exclude_none=True)
    document["pipeline"] = _named(spec.pipeline, names_of(spec.pipeline))
    models = _named([step for _, step in spec.models], [name for name, _ in spec.models])
    document["model"] = models if isinstance(spec.model, tuple) else models[0]
    return dict(_listed(document))


def _named(items: Sequence[Step] | Sequence[Branch], names: list[str]) -> list[dict[str, Any]]:
    written = []
    for item, name in zip(items, names, strict=True):
        fields = {"name": name, **item.model_dump(exclude_none=True, exclude={"name", "steps", "columns"})}
        if not fields.get("with"):
            fields.pop("with", None)
        for key in ("steps", "columns"):
            if inner := getattr(item, key, None):
                fields[key] = _named(inner, names_of(inner))
        written.append(fields)
    return written


def _listed(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _listed(item) for key, item in value.items()}
    return [_listed(item) for item in value] if isinstance(value, list | tuple) else value
