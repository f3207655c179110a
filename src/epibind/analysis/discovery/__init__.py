"""Discriminative motif discovery in peaks."""
