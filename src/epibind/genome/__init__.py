"""Letters, sequences, intervals and methylomes. Coordinates are 0-based and half-open."""
