"""Statistics that know nothing of genomes."""
