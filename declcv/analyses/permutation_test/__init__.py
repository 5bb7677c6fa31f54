"""The permutation test: the whole procedure, search included, on shuffled targets."""
