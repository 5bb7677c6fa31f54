"""A spec as the text of a file."""

from collections.abc import Mapping
from typing import Any

from declcv.errors import SpecError
from declcv.spec.models.root import SpecFile
from declcv.spec.objects.names import needs_allow, public_path, references, unnamed_object_problem
from declcv.spec.yaml.plain_values import plain
from declcv.spec.yaml.source import to_yaml

_NO_DATA = "# Name the table and its target, as in data: {path: table.csv, target: outcome}"


def spec_text(spec: SpecFile, objects: Mapping[str, Any]) -> str:
    """YAML with the keys that were given, in short forms. Raises `SpecError` for an object with no name."""
    document = plain(spec.model_dump(exclude_unset=True))
    used = list(references(document, objects))
    problems = [
        unnamed_object_problem(key, objects[name]) for key, name in used if not public_path(objects[name])
    ]
    if problems:
        raise SpecError(*problems)
    modules = sorted({name.rpartition(".")[0] for _, name in used if needs_allow(name, objects[name])})
    comments = []
    if modules:
        comments.append("# Run with " + " ".join(f"--allow {module}" for module in modules))
    if "data" not in document:
        comments.append(_NO_DATA)
    for key in document.keys() & {"pipeline", "model"}:
        document[key] = _short_steps(document[key])
    return "".join(f"{comment}\n" for comment in comments) + to_yaml(document)


def _short_steps(value: Any) -> Any:
    """A step that has only `use` is written as that name, except as an argument, where that would be text."""
    if isinstance(value, list):
        return [_short_steps(item) for item in value]
    if value.keys() == {"use"}:
        return value["use"]
    return value | {key: _short_steps(value[key]) for key in ("steps", "columns") if value.get(key)}
