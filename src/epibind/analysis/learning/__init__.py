"""Learning a model of the whole sequence."""
