"""Sweeps answer many values of an argument from one fit. Each is one file, listed in the registry."""
