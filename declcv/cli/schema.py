"""`declcv schema`."""

from declcv.cli import options, streams
from declcv.cli.exit_status import exit_on_error


def schema(debug: options.Debug = False) -> None:
    """Print the JSON Schema of a spec, for editors."""
    with exit_on_error(debug):
        import json

        from declcv.formats import SpecFile
        from declcv.spec.schema import spec_schema
        from declcv.targets import KINDS

        streams.emit(json.dumps(spec_schema(SpecFile, KINDS.metric_names), indent=1, allow_nan=False) + "\n")
