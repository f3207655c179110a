"""The labelled bins that training and testing draw on, in bounded memory.

A small genome is held whole. Of a large one, one pass keeps the sites, the bins that a pilot model
mistakes for sites, and a sample of the rest, each with the number of bins that it stands for.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Self

import numpy as np
import polars as pl

from epibind.analysis.prediction.bins import BIN, partitions
from epibind.analysis.prediction.labels import SUMMIT, CellType
from epibind.analysis.prediction.model import Classifier, block_features, kind_of
from epibind.motifs.scoring import Scorer
from epibind.runtime.jit import Array
from epibind.runtime.parallel import ordered_map
from epibind.runtime.progress import tracked
from epibind.stats.folds import evenly_spaced

_ROWS, _VALUES = 300_000, 40_000_000
_PILOT_SITES, _PILOT_PIECE = 1500, 2000


@dataclass(frozen=True, eq=False)
class Pool:
    names: list[str]
    features: Array
    labels: Array
    counts: Array
    folds: Array
    cells: Array

    @classmethod
    def joined(cls, parts: Sequence["Pool"]) -> "Pool":
        arrays = (
            np.concatenate([getattr(own, field.name) for own in parts]) for field in fields(cls)[1:]
        )
        return cls(parts[0].names, *arrays)

    def rows(self, kept: Array) -> Self:
        return type(self)(
            self.names, *(getattr(self, field.name)[kept] for field in fields(self)[1:])
        )

    def only(self, wanted: Callable[[str], bool]) -> Self:
        columns = [index for index, name in enumerate(self.names) if wanted(name)]
        return replace(
            self, names=[self.names[at] for at in columns], features=self.features[:, columns]
        )

    def of_kinds(self, kinds: Collection[str]) -> Self:
        return self.only(lambda name: kind_of(name) in kinds)

    def fit(self, setup: type[Classifier], seed: int) -> Classifier:
        return setup.fit(self.names, self.features, self.labels, self.counts, seed)


@dataclass(frozen=True, eq=False)
class Sampler:
    setup: type[Classifier]
    scorers: Mapping[str, Scorer]
    seed: int
    rate: float = 1.0
    site_rate: float = 1.0
    hard_rate: float = 0.0
    pilots: Sequence[tuple[list[str], Classifier]] = ()

    def collect(self, cell: CellType, number: int, pieces: pl.DataFrame, step: str) -> Pool:
        parts = list(enumerate(partitions(pieces)))
        found = ordered_map(partial(self._sample, cell, number), parts)
        return Pool.joined(list(tracked(found, step, len(parts))))

    def _sample(self, cell: CellType, number: int, part: tuple[int, pl.DataFrame]) -> Pool:
        block, columns, known = block_features(self.setup, cell.evidence, self.scorers, part[1])
        labels, hardness = self.setup.labels(cell, block.bins), np.zeros(len(known))
        for names, pilot in self.pilots:
            hardness = np.maximum(
                hardness, pilot.probabilities(np.column_stack([columns[name] for name in names]))
            )
        chances = np.where(
            labels == SUMMIT, self.site_rate, np.minimum(self.rate + self.hard_rate * hardness, 1)
        )
        kept = known & (
            np.random.default_rng([self.seed, number, part[0]]).random(len(known)) < chances
        )
        features = np.column_stack([values[kept] for values in columns.values()])
        folds = part[1]["fold"].to_numpy()[block.owners[kept]]
        return Pool(
            list(columns),
            features,
            labels[kept],
            1 / chances[kept],
            folds,
            np.full(len(folds), number, np.int16),
        )


def collect_pool(cells: Sequence[CellType], pieces: pl.DataFrame, sampler: Sampler) -> Pool:
    """`pieces` are what may be trained or tested on, each with its fold."""
    first = sampler.collect(
        cells[0], 0, pieces.head(1).with_columns(end=pl.col("start") + 1), "Computing features"
    )
    budget = min(_ROWS, _VALUES // len(first.names))
    pools = []
    for number, cell in enumerate(cells):
        # A contig without any peak was most likely left out of the peak file.
        own = pieces.filter(pl.col("chrom").is_in(cell.peaks["chrom"].unique().implode()))
        bins, room = int((own["end"] - own["start"]).sum()) / BIN, budget / len(cells) ** 0.5
        if bins > room:
            sites = min(room / 8 / len(cell.peaks), 1)
            pilots = _pilots(cell, own, bins, sampler)
            hard = min(room / 2 / len(cell.peaks), 30)
            chosen = replace(
                sampler, rate=room / bins, site_rate=sites, hard_rate=hard, pilots=pilots
            )
        else:
            chosen = sampler
        step = f"Computing features of {cell.name}" if len(cells) > 1 else "Computing features"
        pools.append(chosen.collect(cell, number, own, step))
    return Pool.joined(pools)


def _pilots(
    cell: CellType, pieces: pl.DataFrame, bins: float, sampler: Sampler
) -> list[tuple[list[str], Classifier]]:
    """Rough models from a few summits and stretches; the baselines have other hard cases."""
    summits = cell.summits.filter(pl.col("chrom").is_in(pieces["chrom"].unique().implode()))
    start = pl.col("start") // BIN * BIN
    at_sites = summits[evenly_spaced(len(summits), _PILOT_SITES)].with_columns(
        start=start, end=start + BIN
    )
    anywhere = pieces.with_columns(start=pl.int_ranges("start", "end", _PILOT_PIECE)).explode(
        "start"
    )
    anywhere = anywhere[evenly_spaced(len(anywhere), _PILOT_SITES)].select(
        "chrom", "start", end=pl.min_horizontal(pl.col("start") + _PILOT_PIECE, "end")
    )
    sites, others = (
        sampler.collect(
            cell, 0, own.with_columns(fold=0).sort("chrom", "start"), "Training a pilot model"
        )
        for own in (at_sites, anywhere)
    )
    others = others.rows(others.labels != SUMMIT)
    if not len(sites.labels) or not len(others.labels):
        return []
    pool = Pool.joined(
        [
            replace(own, counts=own.counts * total / len(own.counts))
            for own, total in ((sites, len(summits)), (others, bins))
        ]
    )
    views = [pool, pool.of_kinds(["motif"]), pool.of_kinds(["accessibility"])]
    return [(view.names, view.fit(sampler.setup, sampler.seed)) for view in views if view.names]
