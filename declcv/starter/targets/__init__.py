"""The kinds of target that a first spec can be written for. Each has a file here."""

from declcv.starter.targets.base import TargetDraft
from declcv.starter.targets.classes import ClassesDraft
from declcv.starter.targets.event import EventDraft
from declcv.starter.targets.number import NumberDraft
from declcv.starter.targets.several import SeveralLabelsDraft, SeveralNumbersDraft

__all__ = ["TARGET_DRAFTS", "TargetDraft"]

TARGET_DRAFTS: tuple[type[TargetDraft], ...] = (
    ClassesDraft,
    NumberDraft,
    SeveralLabelsDraft,
    SeveralNumbersDraft,
    EventDraft,
)
"""The first that the target looks like is taken, unless the options ask for another."""
