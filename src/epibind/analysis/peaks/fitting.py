"""Fit the mixture to one patch: place events, and weigh them."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from epibind.analysis.peaks import mixture
from epibind.analysis.peaks.libraries import membership
from epibind.analysis.peaks.mixture import MOST_EVENTS, PROFILE, FitState, ReadMixture
from epibind.analysis.peaks.regions import MARGIN, Patch
from epibind.analysis.peaks.shapes import ReadShapes
from epibind.runtime.jit import Array

PRICE = 6.0
"""The log likelihood that an event must gain."""

MISFIT = 0.03
"""Real events differ in shape, so splitting one must gain this much log likelihood per read too."""

OFFSETS = np.arange(-PROFILE, PROFILE + 1)
_LEAST_COVERING = 0.05
"""If fewer of the events' fragments cover their sites, an event may well have none."""

_READS_TO_PLACE = 60
"""Beyond so many reads, a real event's own shape leaves its place more unsure than chance does."""


@dataclass(frozen=True, eq=False)
class PatchEvents:
    """The events of one patch, sorted by region and place, with the neighbours just outside."""

    patch: Patch
    regions: Array
    places: Array
    on_motif: Array

    @classmethod
    def of(
        cls, patch: Patch, regions: Array, places: Array, on_motif: Array | bool = False
    ) -> Self:
        """Sort events, merging those that coincide."""
        order = np.lexsort((places, regions))
        kept = order[
            (np.diff(regions[order], prepend=-1) > 0) | (np.diff(places[order], prepend=0) > 0)
        ]
        return cls(patch, regions[kept], places[kept], np.broadcast_to(on_motif, len(places))[kept])

    @property
    def inside(self) -> Array:
        starts, ends = self.patch.starts[self.regions], self.patch.ends[self.regions]
        return (self.places >= starts) & (self.places < ends)

    def pooled(self) -> PatchEvents:
        """Join neighbours that were placed separately, and are too close to be told apart."""
        apart = (np.diff(self.regions, prepend=-1) > 0) | (
            np.diff(self.places, prepend=0) > PROFILE
        )
        owners = apart.cumsum() - 1
        means = np.bincount(owners, self.places) / np.bincount(owners)
        return self.of(self.patch, self.regions[apart], np.rint(means).astype(np.int64))


class Assigned(NamedTuple):
    """What the reads assigned to a patch's events show."""

    tallies: Array
    """By half of the genome, channel and distance."""
    noise_share: Array
    """By event and group, the share of the intensity under it that is noise."""
    profiles: Array
    """By event and group, the log likelihood of each of the `OFFSETS`."""


class Weighed(NamedTuple):
    """The events that lie inside their regions. Arrays are by event, and mostly by condition."""

    places: Array
    on_motif: Array
    reads: Array
    gains: Array
    """The log likelihood lost without the event."""
    noise_share: Array
    noise_rates: Array
    profiles: Array
    counts: Array
    """By event and replicate."""

    def take(self, rows: Array) -> Weighed:
        return Weighed(*(part[rows] for part in self))


def place_events(
    patch: Patch,
    model: ReadMixture,
    *,
    resolution: float,
    price: float,
    misfit: float,
    most: int = MOST_EVENTS,
) -> PatchEvents:
    """Add events to each region while they gain `price`, plus `misfit` for each read nearby."""
    room, groups = most * len(patch.starts) + 1, model.groups.max() + 1
    lows, highs, regions = patch.starts - MARGIN, patch.ends + MARGIN, np.empty(room, np.int64)
    fit, trial = (_fresh_fit(patch, np.zeros(room, np.int64), groups) for _ in range(2))
    count = mixture.find_events(
        patch.piles,
        patch.bounds,
        model,
        lows,
        highs,
        step=int(np.clip(resolution / 2, 3, 20)),
        price=price,
        misfit=misfit,
        most=most,
        fit=fit,
        trial=trial,
        regions=regions,
        barred=np.empty(2 * (highs - lows).max(), np.bool_),
        shares=np.empty(len(patch.piles.place)),
        sums=np.empty(groups),
        squares=np.empty(groups),
    )
    return PatchEvents.of(patch, regions[:count], fit.places[:count])


def fit_weights(
    events: PatchEvents, model: ReadMixture, *, test: bool = False
) -> tuple[FitState, Array]:
    """Return the fit and, with `test`, each event's gain in log likelihood by group."""
    patch, groups = events.patch, model.groups.max() + 1
    fit, without = (_fresh_fit(patch, events.places.copy(), groups) for _ in range(2))
    gains = np.zeros((len(events.places) if test else 0, groups))
    mixture.weigh_events(
        patch.piles,
        patch.bounds,
        model,
        event_bounds=np.searchsorted(events.regions, np.arange(len(patch.starts) + 1)),
        fit=fit,
        without=without,
        gains=gains,
        shares=np.empty(len(patch.piles.place)),
        reads=np.empty(groups),
    )
    return fit, gains


def assign_reads(
    events: PatchEvents, model: ReadMixture, fit: FitState, influence: Array | None = None
) -> Assigned:
    """Tally the reads with each event's `influence`, or else profile the events' places."""
    count, groups = fit.weights.shape
    tallies, noise = np.zeros((2, *model.shapes.shape)), np.zeros((count, groups))
    profiles = np.zeros((count if influence is None else 0, groups, len(OFFSETS)))
    mixture.describe_events(
        events.patch.piles,
        events.patch.bounds,
        model,
        events.regions,
        fit,
        influence=np.zeros(count) if influence is None else influence,
        tallies=tallies,
        noise=noise,
        profiles=profiles,
        products=np.ones((groups, len(OFFSETS))),
    )
    unpadded = tallies[:, :, 2 * PROFILE : -2 * PROFILE]
    return Assigned(unpadded, noise / np.maximum(fit.weights, 1e-9), profiles)


def place_probabilities(events: PatchEvents, model: ReadMixture) -> Array:
    """Return by event the probability of each of the `OFFSETS`, from the reads alone."""
    fit, _ = fit_weights(events, model)
    profiles = assign_reads(events, model, fit).profiles
    logs = _tempered(profiles.sum(axis=1), fit.weights.sum(axis=1))
    odds = np.exp(logs - logs.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def weigh(shapes: ReadShapes, events: PatchEvents) -> Weighed:
    """Fit and test the events by condition, and count their reads by replicate."""
    channels = shapes.channels
    model, by_condition = shapes.mixture(channels.conditions), membership(channels.conditions)
    fit, gains = fit_weights(events, model, test=True)
    assigned = assign_reads(events, model, fit)
    return Weighed(
        places=events.places,
        on_motif=events.on_motif,
        reads=fit.weights,
        gains=np.maximum(gains, 0) * _covered(shapes, events, fit.weights)[:, None],
        noise_share=assigned.noise_share,
        noise_rates=(_noise_rates(events.patch, len(by_condition)) @ by_condition)[events.regions],
        profiles=_tempered(assigned.profiles, fit.weights).astype(np.float32),
        counts=fit_weights(events, shapes.mixture(channels.replicates))[0].weights,
    ).take(events.inside)


def _covered(shapes: ReadShapes, events: PatchEvents, reads: Array) -> Array:
    """Say whether fragments cover each event, which is otherwise only a nucleosome's neighbour.

    They must be convincing alone, or be half as many as the event's `reads` lead one to expect.
    """
    covering = ~shapes.flanking
    share = shapes.signal[covering].sum() / shapes.signal.sum()
    if covering.all() or share < _LEAST_COVERING:
        return np.ones(len(reads), bool)
    fit, gains = fit_weights(
        events, shapes.mixture(shapes.channels.conditions, covering), test=True
    )
    enough = fit.weights.sum(axis=1) >= share * reads.sum(axis=1) / 2
    return enough | (gains.sum(axis=1) >= 3 * PRICE)


def _fresh_fit(patch: Patch, places: Array, groups: int) -> FitState:
    return FitState(places, np.full((len(places), groups), 5.0), patch.piles.noise.copy())


def _tempered(profiles: Array, reads: Array) -> Array:
    return profiles / (1 + reads[..., None] / _READS_TO_PLACE)


def _noise_rates(patch: Patch, channels: int) -> Array:
    """Return the mean noise under the reads, by region and channel."""
    piles, size = patch.piles, len(patch.starts) * channels
    cells = patch.owners * channels + piles.channel
    sums, counts = (np.bincount(cells, piles.height * each, size) for each in (piles.noise, 1))
    return (sums / np.maximum(counts, 1)).reshape(-1, channels)
