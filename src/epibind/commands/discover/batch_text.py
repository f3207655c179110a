"""A sheet's discoveries in plain words, for the report and the terminal."""

import polars as pl

from epibind.analysis.discovery.batch import BatchDiscovery
from epibind.commands.shared.known_text import listed

EFFECTS = {
    "inhibits": "inhibits binding in {}",
    "promotes": "promotes binding in {}",
    "mixed": "does both, at different positions, in {}",
    "avoids": "is rare at bound sites, without being shown to block them, in {}",
    "none": "does not prevent binding in {}",
    "undetermined": "cannot be judged in {}",
}
PRESENCES = {
    "found": "found",
    "enriched": "enriched",
    "absent": "not enriched",
    "undetermined": "cannot tell",
    "not_in_library": "none is known",
}
_MOST_NAMED = 6


def headline(batch: BatchDiscovery) -> str:
    datasets = batch.datasets
    factors = datasets["factor"].n_unique()
    return f"Motifs of {_counted(factors, 'factor')} in {_counted(len(datasets), 'data set')}"


def lead(batch: BatchDiscovery) -> list[str]:
    datasets = batch.datasets
    with_motif = (datasets["motifs"] > 0).sum()
    sentences = [f"A motif was found in {with_motif:,} of {_counted(len(datasets), 'data set')}."]
    sentences += _factor_sentences(datasets)
    counts = dict(datasets["methylation_effect"].value_counts().rows())
    if parts := [text.format(f"{counts[key]:,}") for key, text in EFFECTS.items() if key in counts]:
        sentences.append(f"Methylation of the main motif's site {listed(parts)}.")
    return sentences


def _factor_sentences(datasets: pl.DataFrame) -> list[str]:
    presence = pl.col("factor_motif")
    if not len(checked := datasets.filter(presence != "not_in_library")):
        return []
    there = checked.filter(presence.is_in(["found", "enriched"]))
    sentences = [
        f"The factor's known motif is there in {len(there):,} of the {len(checked):,} whose factor "
        "has one."
    ]
    if names := checked.filter(presence == "absent")["name"].to_list():
        more = [f"{len(names) - _MOST_NAMED} more"] if names[_MOST_NAMED:] else []
        sentences.append(f"It is not enriched in {listed([*names[:_MOST_NAMED], *more])}.")
    return sentences


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
