"""The spec: its models, its YAML form, and the estimators that it names."""
