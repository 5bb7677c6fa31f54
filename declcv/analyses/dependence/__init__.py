"""How the final model's mean prediction changes with one column."""
