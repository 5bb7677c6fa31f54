"""`prediction_interval`: bounds for each row that hold its actual value with a given probability."""
