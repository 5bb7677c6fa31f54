"""Re-exports for the modules that don't yet import these from their own files."""

from declcv.engine.job import Job
from declcv.engine.outcome import Outcome
from declcv.engine.setting import Setting, fitting

__all__ = ["Job", "Outcome", "Setting", "fitting"]
