"""Which candidates are fitted on which folds, and which of them wins."""
