"""Comparing reports, and running one again."""
