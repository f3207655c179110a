"""Fit the mixture to patches: learn the read distributions, place events, and weigh them."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from epibind.analysis.peaks import mixture
from epibind.analysis.peaks.libraries import SWELL
from epibind.analysis.peaks.mixture import PROFILE, Model, Own
from epibind.analysis.peaks.regions import MARGIN, Patch
from epibind.analysis.peaks.shapes import learned_shapes, model_of, resolution
from epibind.runtime.jit import Array
from epibind.runtime.parallel import ordered_map
from epibind.runtime.progress import announce

PRICE = 6.0
MISFIT = 0.03
"""Real events differ in shape, so splitting one must gain this much log likelihood per read too."""

OFFSETS = np.arange(-PROFILE, PROFILE + 1)
_READS_BY_ROUND = (10_000, 10_000, 20_000, 150_000)
_LEARNING_READS = 10
_MOST_TELLING = 200
"""An event counts for at most this many reads, or a few towers would set the shape."""


@dataclass(frozen=True, eq=False)
class Events:
    """Those of one patch, sorted by region, with the neighbours just outside."""

    patch: Patch
    regions: Array
    positions: Array

    @property
    def inside(self) -> Array:
        return (self.positions >= self.patch.starts[self.regions]) & (
            self.positions < self.patch.ends[self.regions]
        )

    def arguments(self, model: Model) -> tuple[Array, Own, Model, Array, Array]:
        bounds = np.searchsorted(self.regions, np.arange(len(self.patch.starts) + 1))
        return self.patch.reads.bounds, Own(*self.patch.reads[1:]), model, bounds, self.positions

    def moved(self, positions: Array) -> "Events":
        """Events that come to coincide merge."""
        keys = np.unique(self.regions << 32 | positions.clip(0))
        return replace(self, regions=keys >> 32, positions=keys & 0xFFFFFFFF)

    def pooled(self) -> "Events":
        """Of events that were placed separately, neighbours too close to be told apart become one."""
        ordered = self.moved(self.positions)
        apart = (np.diff(ordered.regions, prepend=-1) > 0) | (
            np.diff(ordered.positions, prepend=0) > PROFILE
        )
        owners = apart.cumsum() - 1
        means = np.bincount(owners, ordered.positions) / np.bincount(owners)
        return Events(self.patch, ordered.regions[apart], np.rint(means).astype(np.int64))


class Weighed(NamedTuple):
    """By event and condition, except for the counts, which are by replicate."""

    reads: Array
    gains: Array
    noise_share: Array
    background: Array
    """The noise reads expected in a `SWELL`."""
    profiles: Array
    counts: Array


def place_events(model: Model, price: float, misfit: float, most: int, patch: Patch) -> Events:
    step = int(np.clip(resolution(np.exp(model.log_shapes)) / 2, 3, 20))
    reads, lows, highs = Own(*patch.reads[1:]), patch.starts - MARGIN, patch.ends + MARGIN
    return Events(
        patch,
        *mixture.find_events(
            patch.reads.bounds, reads, model, lows, highs, step, price, misfit, most
        ),
    )


class Shapes(NamedTuple):
    """By replicate: its distribution, and its reads in events."""

    densities: Array
    signal: Array

    def model(self, groups: Array) -> Model:
        return model_of(self.densities, groups, self.signal)


def learn_shapes(patches: list[Patch], starting: Array, groups: Array) -> Shapes:
    """Events are hardly split meanwhile, or a shape that is too narrow would stay so."""
    samples = np.concatenate([patch.reads.sample for patch in patches])
    shapes = Shapes(starting, np.bincount(samples, minlength=len(groups)) + 1.0)
    richest = sorted(patches, key=_telling_reads, reverse=True)
    sizes = np.cumsum([_telling_reads(patch) for patch in richest])
    announce("Learning the read distributions")
    for budget in _READS_BY_ROUND:
        model = shapes.model(groups)
        placed = ordered_map(
            partial(_main_events, model), richest[: np.searchsorted(sizes, budget) + 1]
        )
        shapes = shapes_around(list(placed), model, starting)
    return shapes


def shapes_around(events: list[Events], model: Model, starting: Array) -> Shapes:
    tallies = np.sum(list(ordered_map(partial(_tally, model), events)), axis=0)
    return Shapes(learned_shapes(tallies, starting), tallies.sum(axis=(0, 2)) + 1)


def _telling_reads(patch: Patch) -> int:
    return int(np.minimum(np.diff(patch.reads.bounds), _MOST_TELLING).sum())


def _main_events(model: Model, patch: Patch) -> Events:
    return _centred(model, place_events(model, 2 * PRICE, 10 * MISFIT, 4, patch))


def _tally(model: Model, events: Events) -> Array:
    weights, _ = mixture.weigh_events(*events.arguments(model), False)
    totals = weights.sum(axis=1)
    dominant = totals > 0.8 * np.bincount(events.regions, totals)[events.regions]
    counted = events.inside & dominant & (totals >= _LEARNING_READS)
    influence = counted * _MOST_TELLING / np.maximum(totals, _MOST_TELLING)
    return mixture.tally_distances(*events.arguments(model), weights, influence)[:, :, 1:-1]


def position_evidence(model: Model, events: Events) -> Array:
    """By event, the log likelihood of each of the `OFFSETS`."""
    weights, _ = mixture.weigh_events(*events.arguments(model), False)
    return tempered(
        mixture.describe_events(*events.arguments(model), weights)[0].sum(axis=1),
        weights.sum(axis=1),
    )


def tempered(profiles: Array, reads: Array) -> Array:
    """However many reads a real event has, its own shape leaves its position a few bases unsure."""
    return profiles / (1 + reads[..., None] / 60)


def _centred(model: Model, events: Events) -> Events:
    """At the posterior mean, which is steadier than the maximum."""
    means = (
        softmax(position_evidence(model, events), axis=1) @ OFFSETS if len(events.positions) else 0
    )
    return events.moved(events.positions + np.rint(means).astype(np.int64))


def weigh(by_condition: Model, by_replicate: Model, events: Events) -> Weighed:
    reads, gains = mixture.weigh_events(*events.arguments(by_condition), True)
    profiles, noise = mixture.describe_events(*events.arguments(by_condition), reads)
    counts, _ = mixture.weigh_events(*events.arguments(by_replicate), False)
    parts = (
        reads,
        gains,
        noise / np.maximum(reads, 1e-9),
        _background(events.patch, by_condition.groups)[events.regions],
        tempered(profiles, reads).astype(np.float32),
        counts,
    )
    return Weighed(*(part[events.inside] for part in parts))


def _background(patch: Patch, groups: Array) -> Array:
    """By region and group."""
    reads, shape = patch.reads, (len(patch.starts), len(groups))
    cells = np.repeat(np.arange(shape[0]) * shape[1], np.diff(reads.bounds)) + reads.sample
    sums, counts = (np.bincount(cells, each, shape[0] * shape[1]) for each in (reads.noise, None))
    rates = (sums / np.maximum(counts, 1)).reshape(shape)
    return 2 * SWELL * rates @ (groups[:, None] == np.unique(groups))
