"""Finding every match of many motifs in long sequences."""
