"""The spec with every default written out, as a report keeps it."""

from collections.abc import Sequence
from typing import Any

from declcv.spec.models.root import SpecFile
from declcv.spec.models.steps import Branch, Step, names_of


def resolved(spec: SpecFile) -> dict[str, Any]:
    """The spec as plain values, with its defaults and the name of every step and branch."""
    document = spec.model_dump(exclude_none=True)
    document["pipeline"] = _named_documents(spec.pipeline, names_of(spec.pipeline))
    models = _named_documents([step for _, step in spec.models], [name for name, _ in spec.models])
    document["model"] = models if isinstance(spec.model, tuple) else models[0]
    return dict(_with_lists(document))


def _named_documents(items: Sequence[Step] | Sequence[Branch], names: list[str]) -> list[dict[str, Any]]:
    """Steps or branches as plain values, each with its name, and likewise those inside them."""
    documents = []
    for item, name in zip(items, names, strict=True):
        fields = {"name": name, **item.model_dump(exclude_none=True, exclude={"name", "steps", "columns"})}
        if not fields.get("with"):
            fields.pop("with", None)
        for key in ("steps", "columns"):
            if inner := getattr(item, key, None):
                fields[key] = _named_documents(inner, names_of(inner))
        documents.append(fields)
    return documents


def _with_lists(value: Any) -> Any:
    """The value with every tuple in it turned into a list."""
    if isinstance(value, dict):
        return {key: _with_lists(item) for key, item in value.items()}
    return [_with_lists(item) for item in value] if isinstance(value, list | tuple) else value
