"""What each base of some regions contributes to a model's score."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from epibind.analysis.learning.attribution import Attribution
from epibind.genome.alphabet import PLAIN, decode_rows, strand_signs
from epibind.genome.edits import cutoff_of
from epibind.genome.regions import Regions
from epibind.motifs.background import Background
from epibind.motifs.motif import Motif
from epibind.motifs.p_values import score_tail
from epibind.motifs.scanning.overlaps import best_of_overlapping
from epibind.motifs.sequence_model import SequenceModel
from epibind.motifs.sequence_model.best_windows import best_window_table
from epibind.runtime.jit import Array
from epibind.runtime.parallel import ordered_map
from epibind.runtime.progress import tracked
from epibind.runtime.results import Result

SUBSTITUTIONS = tuple(f"to_{letter}" for letter in PLAIN.letters)

MATCH_P_VALUE = 3e-4
"""The best site of a motif of six letters just reaches this."""

_ROUNDING = 1e-3
"""Scores from tables may fall this far short of exact ones."""

_DIGITS = 6
"""Enough for a window's rounded contributions to add up to its rounded score."""

_MATCH_SCHEMA = {
    "chrom": pl.String,
    "start": pl.Int64,
    "end": pl.Int64,
    "motif": pl.String,
    "score": pl.Float64,
    "strand": pl.String,
    "contribution": pl.Float64,
    "name": pl.String,
    "region": pl.Int64,
}


@dataclass(frozen=True, eq=False, repr=False)
class Contributions(Result, package="contributions"):
    model: SequenceModel
    regions: Regions
    scores: pl.DataFrame
    """Each region's best window, as `score` gives it."""
    bases: pl.DataFrame
    """A row for each base of each region. `region` is the row of `scores`."""
    matches: pl.DataFrame

    def summary(self) -> dict[str, Any]:
        counts = {"regions": self.scores, "bases": self.bases, "matches": self.matches}
        return {"model": self.model.name} | {name: len(table) for name, table in counts.items()}

    def __repr__(self) -> str:
        return f"<Contributions to {self.model.name} in {len(self.regions):,} regions>"


def explain_regions(
    model: SequenceModel, regions: Regions, motifs: Sequence[Motif]
) -> Contributions:
    """Explain each region's score, and mark the matches of the `motifs`."""
    sequences, scores = regions.sequences, best_window_table(model, regions)
    firsts = (scores["start"] - regions.table["start"]).fill_null(0).to_numpy()
    explain = partial(_explain, Attribution(model), regions, firsts)
    parts = tracked(ordered_map(explain, range(len(regions))), "Explaining", len(regions))
    values = np.vstack(list(parts))
    rows = np.arange(len(regions)).repeat(sequences.lengths)
    places = np.arange(len(rows)) + rows  # one separator follows each sequence
    position = pl.col("start") + (places - sequences.starts[rows])
    bases = regions.table["name", "chrom", "start"][rows].select(
        "chrom",
        start=position,
        end=position + 1,
        base=decode_rows(sequences.letters[places, None]),
        **{
            name: pl.Series(column.round(_DIGITS), nan_to_null=True)
            for name, column in zip(("contribution", *SUBSTITUTIONS), values.T, strict=True)
        },
        name="name",
        region=rows,
    )
    tables = [_matches(motif, regions, values[:, 0]) for motif in motifs]
    matches = pl.concat([pl.DataFrame(schema=_MATCH_SCHEMA), *tables]).sort("region", "start")
    return Contributions(model, regions, scores, bases, matches)


def _explain(attribution: Attribution, regions: Regions, firsts: Array, row: int) -> Array:
    """Give each base's contribution, which is zero outside the best window, and substitutions."""
    rows, first = np.array([row]), firsts[row]
    region = regions.sequences.take(rows)
    window = regions.sequences.crop(rows, first, firsts[rows] + attribution.model.window)
    contributions = np.zeros(region.lengths[0])
    contributions[first : first + window.lengths[0]] = attribution.contributions(window)
    effects = attribution.substitutions(region, cutoff_of(regions.genome))
    return np.column_stack([contributions, effects])


def _matches(motif: Motif, regions: Regions, contributions: Array) -> pl.DataFrame:
    """Find the matches, keeping the best of those that mostly overlap."""
    scorer, sequences = motif.scorer(), regions.sequences
    background = Background(methylated_cpgs=0.5) if scorer.reads_methylation else Background()
    least = score_tail(scorer, background, MATCH_P_VALUE).threshold(MATCH_P_VALUE)
    by_strand = scorer.score_sequences(sequences)
    scores = by_strand.max(axis=1)
    places = np.flatnonzero(scores >= least - _ROUNDING)
    places = places[best_of_overlapping(places, scores[places], motif.width // 2)]
    rows = sequences.bounds.searchsorted(places, "right") - 1
    summed = np.append(0, contributions.cumsum())
    start = pl.col("start") + (places - sequences.starts[rows])
    return regions.table[rows].select(
        "chrom",
        start=start,
        end=start + motif.width,
        motif=pl.Series([motif.label] * len(rows), dtype=pl.String),
        score=scores[places].astype(float).round(4),
        strand=strand_signs(by_strand[places].argmax(axis=1)),
        contribution=(summed[places - rows + motif.width] - summed[places - rows]).round(4),
        name="name",
        region=rows,
    )
