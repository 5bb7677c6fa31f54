"""Finished work on disk, and the keys that it is stored under."""
