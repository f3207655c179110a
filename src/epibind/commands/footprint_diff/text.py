"""Differences in footprints, in plain words."""

import polars as pl

from epibind.analysis.footprints.differential import FootprintDifferences
from epibind.genome.contigs import first_few

_UNEVEN = 0.1
"""Samples whose shares of background differ by less are alike in quality."""


def group_leaders(found: FootprintDifferences) -> pl.DataFrame:
    """Keep of each group of similar motifs the clearest significant one, for each pair."""
    groups = found.significant.group_by("group", "a", "b", maintain_order=True)
    return groups.agg(pl.all().first(), others=pl.col("motif").slice(1))


def differences_headline(found: FootprintDifferences) -> str:
    names, count = list(found.panel.conditions), found.significant["group"].n_unique()
    between = f"between {' and '.join(names)}" if len(names) == 2 else f"among {first_few(names)}"
    if not count:
        return f"No motif clearly differs {between}"
    if count == 1:
        return f"{found.significant['motif'][0]} differs {between}"
    return f"{count} groups of motifs differ {between}"


def differences_lead(found: FootprintDifferences) -> list[str]:
    sentences = []
    for row in group_leaders(found).head(3).to_dicts():
        more, less = (row["a"], row["b"]) if row["effect"] > 0 else (row["b"], row["a"])
        sentences.append(f"{row['motif']} is more bound in {more} than in {less}.")
    sentences.append(
        f"{len(found.motifs):,} motifs were compared in {len(found.panel.territory.stretches):,} "
        f"regions and {len(found.panel.samples)} samples."
    )
    shares = found.samples["background_share"].to_numpy()
    if shares.max() - shares.min() >= _UNEVEN:
        sentences.append(
            f"The samples differ in quality: background makes up {shares.min():.0%} to "
            f"{shares.max():.0%} of their cuts in the regions, which the tests allow for."
        )
    return sentences
