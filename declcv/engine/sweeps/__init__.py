"""Sweeps answer many values of an argument from one fit. Each is one file, listed here."""

from declcv.engine.sweeps.base import Sweep

SWEEPS: dict[str, Sweep] = {}
