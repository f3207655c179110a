"""Motifs that tell two sets of sequences apart: DME (Smith, Sumazin and Zhang 2005)."""
