"""From outcomes to conclusions: selection, intervals, comparisons, checks and gates."""
