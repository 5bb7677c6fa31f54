"""The terms that every other package speaks in: recipes, rows, responses and metrics."""
