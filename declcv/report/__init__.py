"""The report: its model, and the forms in which people read it."""
