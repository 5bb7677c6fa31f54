"""Saving the winner, loading it and predicting with it."""
