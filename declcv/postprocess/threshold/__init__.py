"""The threshold: the score from which a row is called positive, fixed or tuned for a goal."""
