"""Bytes to core objects and back: the only code that knows a file layout."""
