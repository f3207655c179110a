"""Binding across the genome from all the evidence, and what determines it."""
