"""A forecast's error by series and over time, beside its baseline's."""
