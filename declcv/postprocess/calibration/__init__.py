"""`calibrate`: probabilities that mean what they say, from any classifier's scores."""
