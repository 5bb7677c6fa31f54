"""How an error becomes a message and an exit status."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from declcv.cli.streams import say
from declcv.errors import DeclcvError, printable

_RESUMING = (
    " Finished fits are cached, so the same command resumes."
    " For a report on the candidates that are finished, add --set search.time_limit=1s"
)


@contextmanager
def exit_on_error(debug: bool, resumes: bool = False) -> Iterator[None]:
    """Turn whatever goes wrong into a message and an exit status.

    With `resumes`, the message for Ctrl-C says how to go on from the cached fits.
    """
    try:
        yield
    except typer.Exit:
        raise
    except KeyboardInterrupt:
        say(f"Interrupted.{_RESUMING}" if resumes else "Interrupted.")
        raise typer.Exit(130) from None
    except Exception as error:
        raise typer.Exit(explain(error, debug)) from None


def explain(error: Exception, debug: bool, prefix: str = "") -> int:
    """Print an error's message, after its traceback with `debug`. Returns its exit status."""
    if debug:
        import traceback

        traceback.print_exception(error)
    if isinstance(error, DeclcvError):
        print(f"{printable(prefix)}{error}", file=sys.stderr)
        return error.exit_status
    say(f"{prefix}declcv failed: {type(error).__name__}: {error}")
    if not debug:
        say("  --debug shows where")
    return 3


class ExitStatus:
    """The exit status of a command that goes on after an error."""

    def __init__(self, debug: bool) -> None:
        self.value = 0
        self._debug = debug

    def raise_to(self, status: int) -> None:
        """Make the exit status at least this one."""
        self.value = max(self.value, status)

    @contextmanager
    def guard(self, prefix: str = "") -> Iterator[None]:
        """Explain an error of the block, count it, and go on after the block."""
        try:
            yield
        except Exception as error:
            self.raise_to(explain(error, self._debug, prefix))
