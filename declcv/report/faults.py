"""Faults in the parts of a report that only present it: its text, tables and figures."""

from collections.abc import Iterator
from contextlib import contextmanager

from declcv.core.fit_warnings import one_line
from declcv.errors import DeclcvError, Place, Problem, RunError
from declcv.files import WriteError


class Faults:
    """Collects the errors of single parts, so that the other parts are still written."""

    def __init__(self) -> None:
        self._errors: dict[str, Exception] = {}

    @contextmanager
    def guard(self, part: str) -> Iterator[None]:
        """Note an error of the block under the part's name, such as "report.md", and go on after it."""
        try:
            yield
        except WriteError:
            raise  # With a full disk, the earlier report is better than half of a new one.
        except Exception as error:
            self._errors.setdefault(part, error)

    def raise_any(self, opening: str, place: Place | None = None) -> None:
        """Raise one error that names the faulty parts after `opening`. Its cause has their tracebacks."""
        if not self._errors:
            return
        message = f"{opening} {', '.join(self._errors)}"
        problems = [Problem(message, place=place)]
        for part, error in self._errors.items():
            if isinstance(error, DeclcvError):
                problems += error.problems
            else:
                problems.append(Problem(f"{part}: {one_line(error)}", "--debug shows where"))
        raise RunError(*problems) from ExceptionGroup(message, list(self._errors.values()))
