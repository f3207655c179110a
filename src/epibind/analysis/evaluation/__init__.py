"""Cross-validated comparison of model kinds."""
