"""Permutation importance of the features, and a linear winner's coefficients."""
