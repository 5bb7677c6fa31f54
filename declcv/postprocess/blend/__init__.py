"""`select: blend`: a winner of several candidates with weights."""
