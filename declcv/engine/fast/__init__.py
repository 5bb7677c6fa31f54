"""All code that mirrors a library's arithmetic in order to do less work."""
