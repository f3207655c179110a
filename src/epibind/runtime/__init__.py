"""Errors, progress, atomic writes, compilation and the parallel map."""
