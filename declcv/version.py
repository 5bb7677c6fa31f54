"""The version of declcv."""

__version__ = "0.2.0"
