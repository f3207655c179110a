"""Known motifs in a set of sequences: which are enriched, how they are spaced, and where."""
