"""Splitting rows: the schemes, the inner folds of a nested search, and the audit of both."""
