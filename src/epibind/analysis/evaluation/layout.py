"""Who is in which fold: peaks, genomic negatives, and negatives matched on regional methylation."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from epibind.genome.background import Tiles, match_strata, sample_genome
from epibind.genome.experiment import Experiment
from epibind.genome.folds import overlap_folds
from epibind.genome.methylome import with_methylome
from epibind.genome.regions import SHORTEST_SEQUENCE, Regions, peak_windows
from epibind.genome.source import Genome
from epibind.runtime.errors import InputError

GENOMIC_NEGATIVES = 100_000
"""Peaks are rare in a genome, so precision must be measured against many windows."""

_PEAKS_PER_FOLD = 5
"""An area under a curve of fewer peaks says nothing."""

_PARTNERS = 3
"""More would leave many unmethylated peaks without, as such windows are rare."""

_LEVEL_BINS = 20
"""Partners then differ in level by under 0.05."""

_SAMPLE_LETTERS = 100_000_000
"""Five times the genomic negatives, so that rare levels find partners too."""


@dataclass(frozen=True, eq=False)
class FoldLayout:
    """An experiment's windows, each with a `fold`."""

    experiment: Experiment
    genome: Genome
    peaks: pl.DataFrame
    skipped: int
    negatives: pl.DataFrame
    matched: pl.DataFrame | None
    """Peaks and their partners of like regional methylation, told apart by `bound`."""

    def fetched(self) -> FetchedDataset:
        """Read the sequences once, for all folds: scattered windows cost a pass over the genome."""
        step = f"Reading the windows of {self.experiment.name}"
        fetch = partial(Regions.from_windows, genome=self.genome, step=step)
        matched = None if self.matched is None else fetch(self.matched)
        return FetchedDataset(self.experiment, fetch(self.peaks), fetch(self.negatives), matched)


@dataclass(frozen=True, eq=False)
class FetchedDataset:
    experiment: Experiment
    peaks: Regions
    negatives: Regions
    matched: Regions | None


def draw_tiles(
    genome: Genome, experiments: list[Experiment], length: int, folds: int, seed: int
) -> pl.DataFrame:
    """Draw disjoint windows clear of every factor's peaks, in random order, each with a fold."""
    rng = np.random.default_rng([seed, 0])
    avoid = pl.concat(_extent(experiment.peaks, length) for experiment in experiments)
    avoid = avoid.filter(pl.col("chrom").is_in(list(genome.lengths)))
    tiles = Tiles(sample_genome(genome, avoid, _SAMPLE_LETTERS, rng), length).windows
    if len(tiles) < 20 * folds:
        raise InputError(
            f"Only {len(tiles)} windows of the genome lie outside the peaks. Give the whole genome."
        )
    return tiles[rng.permutation(len(tiles))].with_columns(fold=pl.int_range(pl.len()) % folds)


def lay_out(
    experiments: list[Experiment],
    genome: Genome,
    tiles: pl.DataFrame,
    length: int,
    folds: int,
    seed: int,
) -> list[FoldLayout]:
    """Split one factor's experiments. A place that several bind is in one fold for all."""
    rng = np.random.default_rng([seed, 1])
    extents = pl.concat(_extent(experiment.peaks, length) for experiment in experiments)
    sizes = np.cumsum([len(experiment.peaks) for experiment in experiments])
    assigned = np.split(overlap_folds(extents, folds, rng), sizes[:-1])
    datasets = []
    for experiment, peak_folds in zip(experiments, assigned, strict=True):
        label = f"{experiment.factor} in {experiment.name}"
        windows = peak_windows(experiment.peaks, length).with_columns(fold=peak_folds)
        regions = Regions.from_windows(windows, genome, f"Checking the peaks of {label}")
        peaks = regions.usable(SHORTEST_SEQUENCE, label).table
        if len(peaks) < max(_PEAKS_PER_FOLD * folds, 30) or peaks["fold"].n_unique() < folds:
            raise InputError(
                f"{len(peaks)} usable peaks are too few for {folds} folds. Lower --folds, or drop "
                "the row.",
                label,
            )
        datasets.append(
            FoldLayout(
                experiment=experiment,
                genome=with_methylome(genome, experiment.methylome),
                peaks=peaks,
                skipped=len(windows) - len(peaks),
                negatives=tiles.head(GENOMIC_NEGATIVES),
                matched=_matched(experiment, peaks, tiles, folds, rng),
            )
        )
    return datasets


def _extent(peaks: pl.DataFrame, length: int) -> pl.DataFrame:
    """Span each peak together with its window."""
    windows = peak_windows(peaks, length)
    start, end = (
        pl.min_horizontal("start", windows["start"]),
        pl.max_horizontal("end", windows["end"]),
    )
    return peaks.select("chrom", start=start, end=end)


def _matched(
    experiment: Experiment,
    peaks: pl.DataFrame,
    tiles: pl.DataFrame,
    folds: int,
    rng: np.random.Generator,
) -> pl.DataFrame | None:
    """Every peak gets the same number of partners or is left out, so level alone predicts nothing."""
    if (methylome := experiment.methylome) is None:
        return None
    wanted, offered = (
        np.nan_to_num(methylome.mean_levels(table) * _LEVEL_BINS, nan=-1).astype(int) * folds
        + table["fold"].to_numpy()
        for table in (peaks, tiles)
    )
    # Teams of partners are formed first, so that a shortage drops whole peaks.
    order = np.argsort(offered, kind="stable")
    teams = order[: len(order) // _PARTNERS * _PARTNERS].reshape(-1, _PARTNERS)
    teams = teams[offered[teams[:, 0]] == offered[teams[:, -1]]]
    chosen = match_strata(wanted, offered[teams[:, 0]], rng)
    columns = "chrom", "start", "end", "fold"
    bound = peaks.filter(chosen >= 0).select(*columns, bound=True)
    if bound["fold"].n_unique() < folds:
        return None
    return pl.concat(
        [bound, tiles[teams[chosen[chosen >= 0]].ravel()].select(*columns, bound=False)]
    )
