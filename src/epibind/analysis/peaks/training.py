"""Learn the read distributions, by placing events and tallying their reads in turn."""

from functools import partial

import numpy as np

from epibind.analysis.peaks.fitting import (
    MISFIT,
    OFFSETS,
    PRICE,
    PatchEvents,
    assign_reads,
    fit_weights,
    place_events,
    place_probabilities,
)
from epibind.analysis.peaks.libraries import Channels
from epibind.analysis.peaks.mixture import ReadMixture
from epibind.analysis.peaks.regions import Patch
from epibind.analysis.peaks.shapes import ReadShapes
from epibind.genome.reads import ReadKind
from epibind.runtime.jit import Array
from epibind.runtime.parallel import ordered_map
from epibind.stats.folds import evenly_spaced

_BUDGETS = (10_000, 20_000, 150_000)
"""The reads to learn from: early rounds need only a rough shape."""

_STRICT_MISFIT = 10 * MISFIT
_NARROWER = 0.85
"""Chance and events' own variety narrow a shape by less."""

_MISFITS = (MISFIT, MISFIT / 3, MISFIT / 10, MISFIT / 30)
_STEADY, _MOSTLY_DEEP = 1.1, 0.25
_DEEP_READS, _LEAST_DEEP, _MOST_DEEP = 1000, 8, 20
"""With fewer reads, the fixed price of an event outweighs its misfit anyway."""

_LEAST_READS = 10
_MOST_TELLING = 200
"""An event counts for at most this many reads, or a few towers would set the shape."""


def learn_shapes(patches: list[Patch], channels: Channels) -> ReadShapes:
    """Learn from the richest patches, at first hardly splitting events, lest a shape stay too narrow.

    Short fragments alone place the first events, since longer ones may be nucleosomes beside them.
    """
    reads = [
        np.bincount(each.piles.channel, each.piles.height, len(channels.kinds)) for each in patches
    ]
    shapes = ReadShapes.starting(channels, np.sum(reads, axis=0) + 1.0)
    few, some, many = (_richest(patches, budget) for budget in _BUDGETS)
    if (channels.kinds == ReadKind.SHORT_PAIR).any():
        shapes = _relearned(some, shapes, _STRICT_MISFIT, channels.kinds <= ReadKind.SHORT_PAIR)
    for chosen in (few, few, some):
        shapes = _relearned(chosen, shapes, _STRICT_MISFIT)
    # If most events are close pairs, this is the shape of a pair. Deep reads can tell, given a start.
    if deep := _deep_regions(patches, least_share=_MOSTLY_DEEP):
        rival = shapes.halved()
        for misfit in (3 * MISFIT, 3 * MISFIT, MISFIT, MISFIT):
            rival = _relearned(deep, rival, misfit)
        if rival.width < _NARROWER * shapes.width and _merit(few, rival) > _merit(few, shapes):
            return _relearned(many, rival, MISFIT)
    return _relearned(many, shapes, _STRICT_MISFIT)


def learn_misfit(patches: list[Patch], shapes: ReadShapes) -> float:
    """Lower the price of splitting if deep events show that they share one shape closely.

    They do if a still lower price hardly splits more of them.
    """
    if not (deep := _deep_regions(patches)):
        return MISFIT
    model, counts = shapes.mixture(shapes.channels.conditions), []
    for misfit in _MISFITS:
        place = partial(
            place_events, model=model, resolution=shapes.resolution, price=PRICE, misfit=misfit
        )
        counts.append(sum(len(events.places) for events in ordered_map(place, deep)))
    steady = [at for at in range(len(counts) - 1) if 0 < counts[at + 1] <= _STEADY * counts[at]]
    return _MISFITS[max(steady, default=0)]


def _deep_regions(patches: list[Patch], least_share: float = 0) -> list[Patch]:
    """Return a sample of the regions that stand apart and are rich in reads.

    Return none if they are few, or under `least_share` of those that count fully for the shapes.
    """
    found, telling = [], 0
    for patch in patches:
        piles, joined = patch.piles, patch.starts[1:] == patch.ends[:-1]
        reads = np.bincount(patch.owners, piles.height - piles.noise, len(patch.starts))
        deep = (reads >= _DEEP_READS) & ~np.append(joined, False) & ~np.append(False, joined)
        found += [(patch, region) for region in np.flatnonzero(deep)]
        telling += int((reads >= _MOST_TELLING).sum())
    if len(found) < max(_LEAST_DEEP, least_share * telling):
        return []
    chosen = (found[at] for at in evenly_spaced(len(found), _MOST_DEEP))
    return [patch.take(np.array([region])) for patch, region in chosen]


def _merit(patches: list[Patch], shapes: ReadShapes) -> float:
    """Return the log likelihood under these shapes, less the events' prices, with towers capped."""
    model, merit = shapes.mixture(shapes.channels.conditions), 0.0
    for patch in patches:
        events = place_events(
            patch, model, resolution=shapes.resolution, price=PRICE, misfit=MISFIT
        )
        fit, size = fit_weights(events, model)[0], len(patch.starts)
        counts = np.bincount(events.regions, minlength=size)
        reads = np.bincount(events.regions, fit.weights.sum(axis=1), size)
        logs = np.bincount(patch.owners, patch.piles.height * np.log(fit.intensity), size)
        merits = logs - reads - PRICE * counts - MISFIT * reads * (counts - 1)
        merit += float(merits @ _influence(np.bincount(patch.owners, patch.piles.height, size)))
    return merit


def _influence(reads: Array) -> Array:
    return _MOST_TELLING / np.maximum(reads, _MOST_TELLING)


def _relearned(
    patches: list[Patch], shapes: ReadShapes, misfit: float, used: Array | bool = True
) -> ReadShapes:
    model = shapes.mixture(shapes.channels.conditions, used)
    placed = ordered_map(partial(_main_events, model, shapes.resolution, misfit), patches)
    return shapes_around(list(placed), shapes)


def shapes_around(events: list[PatchEvents], shapes: ReadShapes) -> ReadShapes:
    """Learn the distributions again, from the events that stand nearly alone if most do."""
    tally = partial(_tally, shapes.mixture(shapes.channels.conditions))
    return shapes.learned(np.sum(list(ordered_map(tally, events)), axis=0))


def _richest(patches: list[Patch], budget: int) -> list[Patch]:
    """Return the fewest patches that hold this many telling reads."""
    reads = np.array([np.minimum(np.diff(patch.bounds), _MOST_TELLING).sum() for patch in patches])
    order = np.argsort(-reads, kind="stable")
    return [patches[at] for at in order[: np.searchsorted(reads[order].cumsum(), budget) + 1]]


def _main_events(model: ReadMixture, resolution: float, misfit: float, patch: Patch) -> PatchEvents:
    """Place events at their posterior means, which are steadier than the maxima."""
    events = place_events(
        patch, model, resolution=resolution, price=2 * PRICE, misfit=misfit, most=4
    )
    shifts = np.rint(place_probabilities(events, model) @ OFFSETS).astype(np.int64)
    return PatchEvents.of(patch, events.regions, events.places + shifts)


def _tally(model: ReadMixture, events: PatchEvents) -> Array:
    fit, _ = fit_weights(events, model)
    totals = fit.weights.sum(axis=1)
    dominant = totals > 0.8 * np.bincount(events.regions, totals)[events.regions]
    counted = events.inside & (totals >= _LEAST_READS)
    if totals @ (counted & dominant) >= totals @ counted / 2:
        counted &= dominant
    influence = counted * _influence(totals)
    return assign_reads(events, model, fit, influence).tallies
