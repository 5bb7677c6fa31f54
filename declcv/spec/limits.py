"""Limits on a spec. They are well above real use, and keep a mistake from filling the machine."""

SPEC_BYTES = 1_000_000
NESTING = 50
VALUES = 50_000
"""Values in a spec, with every alias written out."""
STEPS = 5_000
AXIS = 1_000_000
"""Values of one grid key."""
GRID_VALUES = 3_000_000
"""Values of all grid keys together, without ranges of whole numbers, which take no memory."""
CANDIDATES = 100_000
SPLITS = 100_000
"""Training sets, inner ones included."""
SPLIT_ROWS = 10_000_000_000
"""Training sets times rows."""
FITS = 5_000_000
"""Candidates times training sets."""
IMPORTANCE_REPEATS = 1_000
CURVE_SHARES = 100
"""Shares in a learning curve. Its training sets are held to `SPLITS` and `SPLIT_ROWS` too."""
PERMUTATIONS = 100_000


def most_training_sets(rows: int) -> int:
    """How many training sets may be drawn from a table of so many rows."""
    return min(SPLITS, SPLIT_ROWS // rows)


def size_message(depth: int, count: int) -> str | None:
    """The message for a spec that is this deep or has this many values, or `None` within the"""
    if depth > NESTING:
        return f"the spec is nested more than {NESTING} levels deep"
    if count > VALUES:
        return f"the spec holds more than {VALUES:,} values, aliases written out"
    return None
