"""The kinds of target. Each is a folder with a subclass of `Target`, and is listed here.

A worker process imports a kind to score with it, so a kind imports its reading and figures only on demand.
"""

from declcv.core.target import TargetKinds
from declcv.targets.classes import Classes
from declcv.targets.event import TimeToEvent
from declcv.targets.number import Number
from declcv.targets.several import SeveralLabels, SeveralNumbers

KINDS = TargetKinds([TimeToEvent, SeveralNumbers, SeveralLabels, Number, Classes])
