"""The spec as text."""
