"""Differences in footprints, in plain words."""

import polars as pl

from epibind.analysis.footprints.differential import Differences


def group_leaders(found: Differences) -> pl.DataFrame:
    """Of each group of similar motifs, the clearest significant one for each pair of conditions."""
    groups = found.significant.group_by("group", "a", "b", maintain_order=True)
    return groups.agg(pl.all().first(), others=pl.col("motif").slice(1))


def differences_headline(found: Differences) -> str:
    count = found.significant["group"].n_unique()
    if not count:
        return "No factor differs between the conditions"
    return "One group of motifs differs" if count == 1 else f"{count} groups of motifs differ"


def differences_lead(found: Differences) -> list[str]:
    sentences = [
        f"{len(found.motifs):,} motifs were compared in {len(found.panel.territory.stretches):,} "
        f"regions and {len(found.panel.samples)} samples."
    ]
    for row in group_leaders(found).head(3).to_dicts():
        more, less = (row["a"], row["b"]) if row["effect"] > 0 else (row["b"], row["a"])
        sentences.append(f"{row['motif']} is more bound in {more} than in {less}.")
    return sentences
