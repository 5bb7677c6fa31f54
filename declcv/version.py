"""The version of declcv."""

__version__ = "0.3.0"
