"""From the spec's steps and grids to recipes."""
