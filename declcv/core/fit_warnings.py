"""Collecting the warnings of a fit, so that they can be counted instead of repeated."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def caught_warnings() -> Iterator[list[str]]:
    """A list that holds the block's distinct warnings, one line each, once the block has ended."""
    texts: list[str] = []
    with warnings.catch_warnings(record=True) as records:
        warnings.simplefilter("always")
        try:
            yield texts
        finally:
            lines = (" ".join(f"{record.category.__name__}: {record.message}".split()) for record in records)
            texts.extend(dict.fromkeys(line[:400] for line in lines))


@contextmanager
def quietly() -> Iterator[None]:
    """For building estimators only to look at them. What they warn of is counted when they are fitted."""
    with warnings.catch_warnings(action="ignore"):
        yield
