"""The JSON Schema of a spec: that of its models, with scikit-learn's estimators and metrics filled in."""

from typing import Any

from declcv.core.recipe import PASSTHROUGH
from declcv.spec.catalogue import arguments_of, estimators, summary_of
from declcv.spec.compile.builder import DROP
from declcv.spec.models.root import SpecFile

Schema = dict[str, Any]

_RANGES = {
    "range": (2, 3, "[start, stop] or [start, stop, step], without the stop, as in Python."),
    "linspace": (3, 3, "[first, last, count]: evenly spaced numbers."),
    "logspace": (3, 3, "[first exponent, last exponent, count]: [-3, 2, 6] runs from 0.001 to 100."),
    "uniform": (2, 2, "[low, high]: a uniform distribution. Not for a grid search."),
    "loguniform": (2, 2, "[low, high]: a log-uniform distribution above 0. Not for a grid search."),
    "randint": (2, 2, "[low, high]: whole numbers without high itself. Not for a grid search."),
    "lograndint": (2, 2, "[low, high]: as randint, but log-uniform and from 1. Not for a grid search."),
}
_NULL = {"type": "null"}


def spec_schema(model: type[SpecFile], metric_names: list[str]) -> Schema:
    """The JSON Schema with which an editor completes and checks a spec of this `model`."""
    schema = _tidied(model.model_json_schema())
    _describe_names_and_arguments(schema)
    _allow_empty_keys(schema)
    _require_keys_unless_extending(schema)
    _add_estimators(schema["$defs"])
    _add_metrics(schema["$defs"], metric_names)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "declcv spec", **schema}


def _describe_names_and_arguments(schema: Schema) -> None:
    """Point the keys that the spec's models leave as any text or value at the definitions of their forms."""
    fields = schema["properties"]
    definitions = schema["$defs"]
    step = definitions["Step"]
    _narrow_strings(fields["model"], "Use")
    _narrow_strings(fields["metrics"], "MetricName")
    for steps in (
        fields["pipeline"],
        step["properties"]["steps"],
        definitions["Branch"]["properties"]["steps"],
    ):
        _narrow_strings(steps, "Use")
    _narrow_strings(step["properties"]["use"], "Use")
    _replace(step["properties"], "with", type=["object", "null"], additionalProperties=_ref("Argument"))
    _replace(fields, "grid", anyOf=[_ref("Grid"), {"type": "array", "items": _ref("Grid")}, _NULL])
    fields["checks"].setdefault("description", definitions["Checks"]["description"])


def _allow_empty_keys(schema: Schema) -> None:
    """Accept null where a key with nothing after it stands for an empty list or mapping."""
    fields = schema["properties"]
    definitions = schema["$defs"]
    optional = [fields[key] for key in ("pipeline", "validation", "metrics", "gates")]
    for owner, key in (("Branch", "steps"), ("DataSpec", "drop"), ("Checks", "mute")):
        optional.append(definitions[owner]["properties"][key])
    for field in optional:
        field["anyOf"].append(_NULL)
    for key in ("search", "checks"):  # In a spec that extends another, null removes the inherited section.
        fields[key]["anyOf"] = [{"$ref": fields[key].pop("$ref")}, _NULL]


def _require_keys_unless_extending(schema: Schema) -> None:
    """Require keys only of a spec without `extends`, since one with it may inherit any."""
    has_target = {"anyOf": [{"required": ["target"]}, {"required": ["builtin"]}]}
    schema["if"] = {"required": ["extends"]}
    schema["else"] = {"required": schema.pop("required"), "properties": {"data": has_target}}


def _add_estimators(definitions: Schema) -> None:
    """Add the names of scikit-learn's classes, and the arguments that a step may give each."""
    classes = estimators()
    step = definitions["Step"]
    step["oneOf"] = [{"required": [key]} for key in ("use", "steps", "columns")]
    step["allOf"] = [_arguments_rule(name, cls) for name, cls in classes.items()]
    names = [name for name in classes if name != "ColumnTransformer"]
    definitions |= _extra_definitions({name: summary_of(classes[name]) for name in names})


def _add_metrics(definitions: Schema, names: list[str]) -> None:
    """Add the built-in metrics' names to the JSON Schema, for `metrics` to check and gates to suggest."""
    definitions["MetricName"] = {
        "description": "A scikit-learn scorer, or one of declcv's metrics.",
        "enum": names,
    }
    definitions["Gate"]["properties"]["metric"]["examples"] = names


def _ref(name: str) -> Schema:
    """A JSON Schema that points at the definition of this name."""
    return {"$ref": f"#/$defs/{name}"}


def _tidied(value: Any) -> Any:
    """A schema without pydantic's titles, and with `anyOf` for `oneOf`, as a value's forms may overlap."""
    if isinstance(value, dict):
        kept = {key: _tidied(item) for key, item in value.items() if key != "title"}
        return {"anyOf" if key == "oneOf" else key: item for key, item in kept.items()}
    return [_tidied(item) for item in value] if isinstance(value, list) else value


def _narrow_strings(field: Schema, definition: str) -> None:
    """Where a field, or an item of it, may be any text, make it one of a definition's names."""
    if field.get("type") == "string":
        del field["type"]
        field |= _ref(definition)
    for alternative in field.get("anyOf", ()):
        _narrow_strings(alternative, definition)
    if "items" in field:
        _narrow_strings(field["items"], definition)


def _replace(fields: Schema, key: str, **schema: Any) -> None:
    """Give a field another schema, but keep its description."""
    fields[key] = {"description": fields[key]["description"], **schema}


def _closed(properties: Schema, **more: Any) -> Schema:
    """The schema of a mapping that may have these keys and no others."""
    return {"type": "object", "properties": properties, "additionalProperties": False, **more}


def _arguments_rule(name: str, cls: type) -> Schema:
    """The rule that a step which uses this class has only the class's arguments under `with`."""
    arguments = _closed(arguments_of(cls), type=["object", "null"])
    for argument in arguments["properties"].values():
        argument["allOf"] = [_ref("Argument")]
    dotted = f"{cls.__module__.partition('._')[0]}.{name}"
    used = {
        "properties": {"use": {"enum": [name, dotted], "description": summary_of(cls)}},
        "required": ["use"],
    }
    return {
        "if": {"required": ["columns"]} if name == "ColumnTransformer" else used,
        "then": {"properties": {"with": {"description": f"The arguments of {name}.", **arguments}}},
    }


def _extra_definitions(summaries: dict[str, str]) -> Schema:
    """The definitions that pydantic can't derive. `summaries` describes each class that `use` may name."""
    summaries = {PASSTHROUGH: "The step that does nothing.", DROP: "Leaves this part out.", **summaries}
    ranges = {
        form: {
            "description": description,
            "type": "array",
            "items": {"type": "number"},
            "minItems": least,
            "maxItems": most,
        }
        for form, (least, most, description) in _RANGES.items()
    }
    function = {
        "ref": {
            "description": "The function's dotted path. Your own module needs `--allow`.",
            "type": "string",
        },
        "with": {"description": "Keyword arguments of the function.", "type": "object"},
    }
    is_step = {"type": "object", "anyOf": [{"required": [key]} for key in ("use", "steps", "columns")]}
    values = {"type": "array", "minItems": 1, "items": _ref("Argument")}
    return {
        "Use": {
            "description": "The class name of a scikit-learn estimator, a dotted path, or `passthrough`.",
            "type": "string",
            "anyOf": [
                {"enum": list(summaries), "enumDescriptions": list(summaries.values())},
                {"pattern": r"^[^.\s]+(\.[^.\s]+)+$"},
            ],
        },
        "Argument": {
            "items": _ref("Argument"),
            "allOf": [
                {"if": is_step, "then": _ref("Step")},
                {"if": {"type": "object", "required": ["ref"]}, "then": _closed(function)},
            ],
        },
        "Grid": {
            "description": "The values to try for each dotted path of step names.",
            "type": "object",
            "additionalProperties": {"anyOf": [values, _closed(ranges, minProperties=1, maxProperties=1)]},
        },
    }
