"""The version of declcv."""

__version__ = "0.1.0"
