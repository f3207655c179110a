"""Footprints in plain words."""

import polars as pl

from epibind.analysis.footprints.correction import Correction
from epibind.analysis.footprints.differential import Differences
from epibind.analysis.footprints.study import FootprintStudy

ASSAY_NAMES = {"dnase": "DNase", "atac": "ATAC"}


def study_headline(study: FootprintStudy) -> str:
    count = f"{study.summary()['likely_bound']:,} of {len(study.sites):,} sites are likely bound"
    if study.has_footprint:
        return count
    return (
        f"No footprint found, but {count}"
        if study.model.classifier.supervised
        else "No footprint found"
    )


def study_lead(study: FootprintStudy) -> list[str]:
    if study.has_footprint:
        sentences = [
            f"At a footprint, the motif is cut {1 - study.protection:.0%} less than at an unbound "
            "site, relative to its flanks."
        ]
    else:
        sentences = ["The cuts around these sites show no protection that holds on held-out sites."]
    if not study.model.classifier.supervised:
        return [
            *sentences,
            "Training was unsupervised: the probability is that of a footprint, and was not "
            "checked against ChIP peaks.",
        ]
    precision = {
        row["score"]: row["average_precision"] for row in study.performance if row["sites"] == "all"
    }
    sentences.append(
        "Cross-validated average precision against the ChIP peaks is "
        f"{precision['probability']:.2f}; by FLR alone {precision['flr']:.2f}, and by D-s alone "
        f"{precision['ds']:.2f}."
    )
    return sentences


def correction_lead(correction: Correction) -> list[str]:
    summary = correction.summary()
    return [
        f"{summary['open_regions']:,} open regions hold {summary['share_of_cuts_in_regions']:.0%} "
        f"of the {summary['cuts']:,} {ASSAY_NAMES[correction.cuts.assay]} cuts.",
        f"The tracks cover {summary['bases_covered']:,} bp.",
    ]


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
