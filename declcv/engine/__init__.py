"""Fits candidates on rows and scores them. It knows nothing of YAML, the terminal or reports."""
