"""Footprints in DNase and ATAC cuts."""
