"""The expressions of `where` and `derive`: a small part of Python that sees one row at a time."""
