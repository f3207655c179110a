"""What alleles do to binding."""
