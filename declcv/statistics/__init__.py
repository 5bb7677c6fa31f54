"""Intervals, paired comparisons and the baseline."""
