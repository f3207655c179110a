"""Factor activity across a cohort of methylation arrays."""
