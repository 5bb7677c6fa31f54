"""`declcv diff` over reports on different tables: which models do best across data sets."""
