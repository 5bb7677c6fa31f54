"""What `--mlflow` does in the commands that have it."""

from collections.abc import Callable

from declcv.cli import streams


def log_in_mlflow(log: Callable[[], str], quiet: bool, debug: bool) -> None:
    """Call `log`, which returns what it has logged. Its failure is told, and changes no exit status."""
    from declcv.core.fit_warnings import one_line, quietly

    try:
        with streams.output_to_stderr(), quietly():
            logged = log()
    except Exception as error:
        if debug:
            import traceback

            traceback.print_exception(error)
        streams.say(f"Not logged in MLflow: {one_line(error)[:300]}")
    else:
        if not quiet:
            streams.say(f"Logged in MLflow as {logged}")
