"""The Methyl-score of sites, its benchmark, and a trained score."""
