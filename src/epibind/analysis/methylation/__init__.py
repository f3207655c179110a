"""Methylomes from calls, and what methylation does to binding."""
