"""A linear winner as an equation in the table's own units."""
