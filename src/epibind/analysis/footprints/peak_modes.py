"""Whether each ChIP peak is bound directly, and which other factors go with either mode."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from epibind.analysis.footprints.cut_ratio import Footprint
from epibind.analysis.footprints.model import BATCH
from epibind.analysis.footprints.sites import MOTIF, CutMap
from epibind.analysis.footprints.training import Trained, TrainingSites
from epibind.genome.intervals import on_one_axis, overlaps_any
from epibind.genome.source import Genome
from epibind.motifs.background import Background
from epibind.motifs.motif import Motif, count_letters
from epibind.motifs.scanning.scanner import Scanner
from epibind.motifs.scanning.territory import Territory
from epibind.runtime.jit import Array
from epibind.runtime.parallel import ordered_map
from epibind.stats.ranges import range_statistics
from epibind.stats.ranks import ks_p_value

RELAXED_P_VALUE = 0.01
_CLEAR_FLR = np.log(3)
_LEAST_PEAKS = 5
_PLACE = ("chrom", "start", "end", "strand", "score")


def peak_modes(
    peaks: pl.DataFrame,
    sites: pl.DataFrame,
    examples: TrainingSites,
    trained: Trained,
    cut_map: CutMap,
) -> pl.DataFrame:
    """Find each peak's best FLR among its matches, by the model of the peak's `fold`."""
    genome = cut_map.genome
    model, given = trained.final, sites.filter(overlaps_any(sites, peaks)).select(_PLACE)
    relaxed = [] if genome is None else _relaxed_matches(peaks, examples, genome)
    matches = pl.concat([given, *relaxed]).unique(_PLACE[:4]).sort(_PLACE[:4])

    def by_fold(batch: pl.DataFrame) -> Array:
        seen = cut_map.at(batch, model.width, model.bias)
        return np.array([held_out.flr(seen) for held_out in trained.by_fold])

    flr = np.hstack(list(ordered_map(by_fold, matches.iter_slices(BATCH))))
    (starts, ends), (firsts, _) = on_one_axis(peaks, matches)
    first, last = np.searchsorted(firsts, [starts - model.width + 1, ends])
    best = np.choose(peaks["fold"], [range_statistics(row, first, last, "max") for row in flr])
    signal = "score" if peaks["signal"].max() in (None, 0, -1) else "signal"
    table = peaks.select("chrom", "start", "end", "name", signal=signal).with_columns(
        has_site=overlaps_any(peaks, sites),
        matches=last - first,
        flr=pl.Series(best.round(4), nan_to_null=True),
    )
    # The best of many matches has had as many chances.
    evidence = pl.col("flr") - pl.col("matches").log()
    against = (evidence < -_CLEAR_FLR) & (pl.col("flr") < 0)
    binding = (
        pl.when(pl.Series(~cut_map.cuts.covers(peaks)))
        .then(pl.lit("undetermined"))
        .when(pl.col("matches") == 0)
        .then(pl.lit("indirect"))
        .when(not trained.footprint.is_seen)  # a shape that is no footprint tells nothing
        .then(pl.lit("undetermined"))
        .when(evidence > _CLEAR_FLR)
        .then(pl.lit("direct"))
        .when(against)
        .then(pl.lit("indirect"))
        .otherwise(pl.lit("undetermined"))
    )
    return table.with_columns(binding=binding)


def cobinder_tests(
    peaks: pl.DataFrame, others: Mapping[str, pl.DataFrame], footprint: Footprint
) -> pl.DataFrame:
    """Among peaks with a site, test the FLR of those that another factor shares against the rest."""
    peaks, rows = peaks.filter("has_site").drop_nulls("flr"), []
    flr = peaks["flr"].to_numpy()
    for name, other in others.items():
        shared, p_values = overlaps_any(peaks, other), [1.0, 1.0]
        if min(shared.sum(), (~shared).sum()) >= _LEAST_PEAKS:
            p_values = [
                ks_p_value(flr[side], flr[~side], one_sided=True) for side in (shared, ~shared)
            ]
        direct, indirect = np.minimum(np.array(p_values) * 2 * len(others), 1).tolist()
        mode = "none"
        if footprint.is_seen and min(direct, indirect) < 0.05:
            mode = "direct" if direct < indirect else "indirect"
        rows.append((name, int(shared.sum()), direct, indirect, mode))
    columns = ["factor", "shared_peaks", "p_direct", "p_indirect", "association"]
    return pl.DataFrame(rows, columns, orient="row").sort(
        pl.min_horizontal("p_direct", "p_indirect")
    )


def _relaxed_matches(
    peaks: pl.DataFrame, examples: TrainingSites, genome: Genome
) -> list[pl.DataFrame]:
    """Scan for the motif that the bound sites spell, which is in register with them."""
    counts = count_letters(examples.sites.letters[examples.start][:, MOTIF], 4) + 0.01
    territory = Territory.of_genome(genome, peaks, None)
    motifs = [Motif.from_counts("sites", "", counts)]
    scanner = Scanner.of_motifs(motifs, Background(), RELAXED_P_VALUE)
    return [batch.select(_PLACE) for batch in scanner.batches(territory)]
