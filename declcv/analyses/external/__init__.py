"""External validation: the refitted winner on the test table, which nothing was chosen on."""
