"""`extends`: a spec that adds to another, read as one document whose keys keep their own files' places."""

import os
from pathlib import Path
from typing import Any

from declcv.errors import Key, Place, Problem, SpecError
from declcv.spec import limits
from declcv.spec.yaml.source import Source

_REPLACED_WHOLE = (("pipeline",), ("model",), ("grid",), ("threshold",))


def read_mapping(path: Path) -> Source:
    """Read a spec's file, and refuse it unless its top level is a mapping."""
    source = Source.read(path)
    if not isinstance(source.value, dict):
        hint = "the smallest spec has 'data' and 'model'; `declcv init DATA --target COLUMN` writes one"
        raise SpecError(Problem("a spec is a mapping of keys to values", hint, place=Place(source.file)))
    return source


def inherit(source: Source, folder: Path, descendants: tuple[Path, ...] = ()) -> None:
    """Merge the spec that the source `extends`, if any, into the source.

    `folder` is where the source's paths start from, and then the inherited ones too. `descendants` are the
    specs that have been extended on the way here.
    """
    extends = source.value.pop("extends", None)
    if extends is None:
        return

    def refusal(message: str, hint: str) -> SpecError:
        """The error for a faulty `extends`, placed at that key in the source."""
        return SpecError(source.locate(Problem(message, hint, ("extends",))))

    if not isinstance(extends, str):
        raise refusal("extends takes the path of one spec", "write it as in extends: base.yaml")
    path = folder / os.path.expanduser(extends)
    if not os.path.isfile(path):
        raise refusal(f"there is no spec {path}", "the path is relative to the file that has it")
    chain = (*descendants, path)
    if any(map(path.samefile, descendants)):
        raise refusal(f"a spec can't extend itself: {' -> '.join(map(str, chain))}", "remove one 'extends'")
    if len(chain) > limits.NESTING:
        raise refusal(f"more than {limits.NESTING} specs extend each other", "merge some of them")
    base = read_mapping(path)
    inherit(base, path.parent, chain)
    base.value.pop("name", None)
    _relocate(base.value.get("data"), Path(os.path.expanduser(extends)).parent)
    if isinstance(base.value.get("validation"), str) and isinstance(source.value.get("validation"), dict):
        base.value["validation"] = {"scheme": base.value["validation"]}
        base.places["validation", "scheme"] = base.places["validation",]
    source.value = _merged(base.value, source.value, base.places, ())
    source.places = base.places | source.places
    source.problems += base.problems
    source.files += base.files


def _relocate(data: Any, folder: Path) -> None:
    """Put `folder` before the paths in an inherited `data` section, so that they still lead to the files."""
    if not isinstance(data, dict):
        return
    for key in ("path", "test"):
        if isinstance(data.get(key), str) and not data[key].startswith("~"):
            data[key] = (folder / data[key]).as_posix()


def _merged(base: dict[str, Any], added: dict[str, Any], places: dict[Key, Any], at: Key) -> dict[str, Any]:
    """The base with the keys of `added` merged in at any depth, where `null` removes a key.

    `at` is the key of both mappings in the spec. The base's `places` lose the keys that are not inherited.
    """
    merged = dict(base)
    for name, value in added.items():
        key = (*at, name)
        if isinstance(value, dict) and isinstance(base.get(name), dict) and key not in _REPLACED_WHOLE:
            merged[name] = _merged(base[name], value, places, key)
            places.pop(key, None)
            continue
        merged[name] = value
        if value is None:
            del merged[name]
        if name in base:
            replaced = [inner for inner in places if inner[: len(key)] == key]
            for inner in replaced:
                del places[inner]
    return merged
