"""A paper's first table: each feature by outcome and by table."""
