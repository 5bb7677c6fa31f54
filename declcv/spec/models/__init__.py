"""The spec's keys, as frozen pydantic models."""
