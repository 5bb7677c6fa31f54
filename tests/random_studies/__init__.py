"""Whole studies drawn at random, and what must hold for each. They find faults where features meet.

    python -m tests.random_studies FIRST_SEED COUNT

prints each seed that fails, with its spec.
"""
