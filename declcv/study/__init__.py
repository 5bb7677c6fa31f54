"""A spec joined with its data and folds, and the search that it asks for."""
