"""scikit-learn's two search classes, on declcv's engine."""

from declcv.searchcv.estimators import GridSearchCV, RandomizedSearchCV

__all__ = ["GridSearchCV", "RandomizedSearchCV"]
