"""Motif models, and scoring and comparing with them."""
