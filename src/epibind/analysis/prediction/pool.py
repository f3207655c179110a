"""The labelled bins that training and testing draw on, in bounded memory.

A small genome is held whole. Of a large one, one pass keeps the sites, the bins that a pilot model
mistakes for sites, and a sample of the rest, each with the number of bins that it stands for.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from epibind.analysis.prediction.bins import BIN, partitions
from epibind.analysis.prediction.feature_set import BinFeatures, Classifier, FeatureSet, kind_of
from epibind.analysis.prediction.folds import FOLDS, assayed, with_folds
from epibind.analysis.prediction.labels import SUMMIT, ProfiledCells
from epibind.analysis.prediction.sequence_fit import SequenceFit
from epibind.genome.intervals import overlaps_any
from epibind.genome.placement import left_out
from epibind.genome.tiles import tiles
from epibind.runtime.errors import InputError
from epibind.runtime.jit import Array
from epibind.runtime.parallel import ordered_map
from epibind.runtime.progress import tracked
from epibind.stats.folds import evenly_spaced

_ROWS, _VALUES = 300_000, 40_000_000
"""A pool of this size takes 160 MB, and holds a yeast genome whole."""

_MOST_SITES = 10_000
"""So many sites measure average precision to about 0.005, and more are not trained on."""

_HARD_RATE = 15
"""A bin is sure to be kept once the pilot gives it one chance in this many."""

_RUN = 20
"""So many bins in a row share one random draw. Each keeps its chance, but those kept lie together,
and so share the margins that every other fit must read."""

_PILOT_SITES, _PILOT_PIECE = 1500, 2000
"""A pilot need only be rough: its mistakes are repaired by the weights."""

_ROW_FIELDS = ("features", "labels", "counts", "folds", "cells", "starts", "near_summit")


@dataclass(frozen=True, eq=False)
class Pool:
    names: list[str]
    features: Array
    labels: Array
    counts: Array
    folds: Array
    cells: Array
    starts: Array
    near_summit: Array
    nested: Mapping[str, Array]
    """The learned features, with a column for each fold: by fits that never saw that fold either."""

    @classmethod
    def joined(cls, parts: Sequence[Pool]) -> Pool:
        arrays = {
            field: np.concatenate([getattr(part, field) for part in parts]) for field in _ROW_FIELDS
        }
        nested = {
            name: np.vstack([part.nested[name] for part in parts]) for name in parts[0].nested
        }
        return cls(parts[0].names, **arrays, nested=nested)

    def rows(self, kept: Array) -> Self:
        arrays = {field: getattr(self, field)[kept] for field in _ROW_FIELDS}
        nested = {name: values[kept] for name, values in self.nested.items()}
        return replace(self, **arrays, nested=nested)

    def only(self, wanted: Callable[[str], bool]) -> Self:
        names = list(filter(wanted, self.names))
        features = self.features[:, list(map(self.names.index, names))]
        nested = {name: values for name, values in self.nested.items() if name in names}
        return replace(self, names=names, features=features, nested=nested)

    def of_kinds(self, kinds: Collection[str]) -> Self:
        return self.only(lambda name: kind_of(name) in kinds)

    def fit(
        self, setup: type[Classifier], seed: int, rows: Array, tested: int | None = None
    ) -> Classifier:
        """Train on some `rows`, with features that owe nothing to the `tested` fold."""
        features = self.features[rows]
        if tested is not None:
            for name, by_fold in self.nested.items():
                features[:, self.names.index(name)] = by_fold[rows, tested]
        return setup.fit(self.names, features, self.labels[rows], self.counts[rows], seed)


class _KeptBins(NamedTuple):
    """One block's part of a pool, which is labelled only once it is whole."""

    fold: int
    bins: pl.DataFrame
    counts: Array
    names: list[str]
    features: Array
    nested: Mapping[str, Array]


@dataclass(frozen=True, eq=False)
class Sampler:
    features: FeatureSet
    inner_fits: Mapping[int, Mapping[int, SequenceFit]]
    seed: int
    rate: float = 1.0
    hard_rate: float = 0.0
    pilots: Sequence[tuple[list[str], Classifier]] = ()

    def collect(self, cell: ProfiledCells, number: int, pieces: pl.DataFrame, step: str) -> Pool:
        parts = list(enumerate(partitions(pieces.sort("fold", "chrom", "start"))))
        found = tracked(ordered_map(partial(self._sample, cell, number), parts), step, len(parts))
        if not (kept := [each for part in found for each in part]):
            raise InputError(f"The genome has only N where {cell.name} has peaks. Check its build.")
        bins = pl.concat(each.bins for each in kept)
        return Pool(
            names=kept[0].names,
            features=np.vstack([each.features for each in kept]),
            labels=self.features.setup.labels(cell, bins),
            counts=np.concatenate([each.counts for each in kept]),
            folds=np.concatenate([np.full(len(each.bins), each.fold, np.int8) for each in kept]),
            cells=np.full(len(bins), number, np.int16),
            starts=bins["start"].to_numpy(),
            near_summit=cell.near_summit(bins),
            nested={
                name: np.vstack([each.nested[name] for each in kept]) for name in kept[0].nested
            },
        )

    def _sample(
        self, cell: ProfiledCells, number: int, part: tuple[int, pl.DataFrame]
    ) -> list[_KeptBins]:
        rng, samples = np.random.default_rng([self.seed, number, part[0]]), []
        for found in self.features.of_pieces(cell.evidence, part[1]):
            bins, hardness = found.block.bins, np.zeros(1)
            for names, pilot in self.pilots:
                hardness = np.maximum(hardness, pilot.probabilities(found.matrix(names)))
            chances = np.minimum(self.rate + self.hard_rate * hardness, 1)
            chances = np.where(cell.holds_summit(bins), 1, chances)
            draws = rng.random(len(bins) // _RUN + 1).repeat(_RUN)[: len(bins)]
            if len(kept := np.flatnonzero(found.known & (draws < chances))):
                samples.append(
                    _KeptBins(
                        fold=found.fold,
                        bins=bins[kept],
                        counts=1 / chances[kept],
                        names=list(found.columns),
                        features=np.column_stack(
                            [values[kept] for values in found.columns.values()]
                        ),
                        nested=self._nested(cell, found, kept),
                    )
                )
        return samples

    def _nested(self, cell: ProfiledCells, found: BinFeatures, kept: Array) -> dict[str, Array]:
        if not (fits := self.inner_fits.get(found.fold)):
            return {}
        by_fold = self.features.of_fits(cell.evidence, found.block.bins[kept], fits)
        by_fold[found.fold] = {name: found.columns[name][kept] for name in by_fold[min(fits)]}
        return {
            name: np.column_stack([by_fold[fold][name] for fold in range(FOLDS)])
            for name in by_fold[found.fold]
        }


def collect_pool(cells: Sequence[ProfiledCells], pieces: pl.DataFrame, sampler: Sampler) -> Pool:
    """Sample each cell type's bins from the `pieces`, each of which has a fold."""
    probe = pieces.head(1).with_columns(end=pl.col("start") + 1)
    width = len(next(sampler.features.of_pieces(cells[0].evidence, probe)).columns)
    # At worst every feature is learned, and so is held once more for each fold.
    room = min(_ROWS, _VALUES // (2 * width)) / len(cells) ** 0.5
    pools = []
    for number, cell in enumerate(cells):
        covered = pieces.filter(assayed(pieces, cell.summits))
        sites = overlaps_any(cell.summits, covered).sum()
        if not sites:
            raise InputError(f"No peak of {cell.name} lies in what is trained on. Check its file.")
        chosen = _holding_enough_sites(covered, sites)
        summits = cell.summits.filter(overlaps_any(cell.summits, chosen))
        bins, thinned = int((chosen["end"] - chosen["start"]).sum()) / BIN, sampler
        if bins > room:
            thinned = replace(
                sampler,
                rate=room / bins / 2,
                hard_rate=min(room / 2 / len(summits), _HARD_RATE),
                pilots=_pilots(cell, chosen, bins, replace(sampler, inner_fits={})),
            )
        step = f"Computing features of {cell.name}" if len(cells) > 1 else "Computing features"
        pool = thinned.collect(cell, number, chosen, step)
        seen = (pool.labels == SUMMIT).sum()
        distinct = summits.select("chrom", pl.col("start") // BIN).n_unique()
        left_out(distinct - seen, distinct, "summits", "lie where the genome has only N")
        pools.append(replace(pool, counts=pool.counts * sites / len(summits)))
    return Pool.joined(pools)


def _holding_enough_sites(pieces: pl.DataFrame, sites: int) -> pl.DataFrame:
    """Keep an even share of each fold's pieces."""
    parts, share = pieces.partition_by("fold"), _MOST_SITES / sites
    return pl.concat(
        part[evenly_spaced(len(part), int(np.ceil(share * len(part))))] for part in parts
    )


def _pilots(
    cell: ProfiledCells, pieces: pl.DataFrame, bins: float, sampler: Sampler
) -> list[tuple[list[str], Classifier]]:
    """Train rough models on a few summits and stretches; the baselines have other hard cases."""
    start, summits = pl.col("start") // BIN * BIN, cell.summits
    summits = summits.filter(overlaps_any(summits, pieces))
    at_sites = summits[evenly_spaced(len(summits), _PILOT_SITES)].select(
        "chrom", start=start, end=start + BIN
    )
    anywhere = tiles(pieces, _PILOT_PIECE)
    anywhere = anywhere[evenly_spaced(len(anywhere), _PILOT_SITES)]
    sites, others = (
        sampler.collect(
            cell, 0, with_folds(part, sampler.features.fits.layout), "Training a pilot model"
        )
        for part in (at_sites, anywhere)
    )
    others = others.rows(others.labels != SUMMIT)
    pool = Pool.joined(
        [
            replace(part, counts=part.counts * total / len(part.counts))
            for part, total in ((sites, len(summits)), (others, bins))
        ]
    )
    views = [pool, pool.of_kinds(["motif"]), pool.of_kinds(["accessibility"])]
    rows = np.ones(len(pool.labels), bool)
    setup = sampler.features.setup
    return [(view.names, view.fit(setup, sampler.seed, rows)) for view in views if view.names]
