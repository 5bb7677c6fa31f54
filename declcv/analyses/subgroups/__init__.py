"""The scores of the out-of-fold predictions in the subgroups of a column, and the gaps between them."""
