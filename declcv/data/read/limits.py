"""The limit on how far a file may unpack, so that a small file can't fill the memory."""

from io import BufferedIOBase
from pathlib import Path

from declcv.data.read.source import refusal
from declcv.errors import Place

_RATIO = 300
_ALWAYS = 32 * 10**6
"""This many bytes are allowed whatever the size of the file."""


def check_size(size: int, path: Path, shown: str) -> None:
    if size > (limit := max(_ALWAYS, _RATIO * path.stat().st_size)):
        message = f"the file unpacks to more than {limit / 1e6:,.0f} MB, over {_RATIO} times its own size"
        hint = "if it is meant to be so large, unpack it or save it as plain CSV, which has no limit"
        raise refusal(message, hint, Place(shown))


def read_within_limit(stream: BufferedIOBase, path: Path, shown: str) -> bytes:
    """All of a stream that unpacks the file at `path`."""
    blocks, size = [], 0
    while block := stream.read(2**24):
        blocks.append(block)
        check_size(size := size + len(block), path, shown)
    return b"".join(blocks)
