"""What several commands use to load their inputs and write their outputs."""
