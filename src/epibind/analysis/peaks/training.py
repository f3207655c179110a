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
from epibind.analysis.peaks.mixture import Fit, Mixture
from epibind.analysis.peaks.regions import Patch
from epibind.analysis.peaks.shapes import ReadShapes
from epibind.genome.reads import ReadKind
from epibind.runtime.jit import Array
from epibind.runtime.parallel import ordered_map

_BUDGETS = (10_000, 20_000, 150_000)
"""The reads to learn from: early rounds need only a rough shape."""

_STRICT_MISFIT = 10 * MISFIT
_NARROWER = 0.85
"""Chance and events' own variety narrow a shape by less."""

_MISFITS = (MISFIT, MISFIT / 3, MISFIT / 10, MISFIT / 30)
_STEADY = 1.1
_DEEP_READS, _LEAST_DEEP_EVENTS = 1000, 8
"""With fewer reads, the fixed price of an event outweighs its misfit anyway."""

_LEAST_READS = 10
_MOST_TELLING = 200
"""An event counts for at most this many reads, or a few towers would set the shape."""


def learn_shapes(patches: list[Patch], channels: Channels) -> ReadShapes:
    """Learn from the richest patches, at first hardly splitting events, lest a shape stay too narrow.

    Short fragments alone place the first events, since longer ones may be nucleosomes beside them.
    """
    reads = [
        np.bincount(each.piles.channel, each.piles.count, len(channels.kinds)) for each in patches
    ]
    shapes = ReadShapes.starting(channels, np.sum(reads, axis=0) + 1.0)
    few, some, many = (_richest(patches, budget) for budget in _BUDGETS)
    if (channels.kinds == ReadKind.SHORT_PAIR).any():
        shapes = _relearned(some, shapes, _STRICT_MISFIT, channels.kinds <= ReadKind.SHORT_PAIR)
    for chosen in (few, few, some):
        shapes = _relearned(chosen, shapes, _STRICT_MISFIT)
    # If most events are close pairs, this is the shape of a pair. Deep reads can tell, given a start.
    if _deep_events(few, shapes, _STRICT_MISFIT) >= _LEAST_DEEP_EVENTS:
        rival = shapes.halved()
        for misfit in (3 * MISFIT, 3 * MISFIT, MISFIT, MISFIT):
            rival = _relearned(few, rival, misfit)
        if rival.width < _NARROWER * shapes.width and _merit(few, rival) > _merit(few, shapes):
            return _relearned(many, rival, MISFIT)
    return _relearned(many, shapes, _STRICT_MISFIT)


def learn_misfit(patches: list[Patch], shapes: ReadShapes) -> float:
    """Lower the price of splitting if deep events show that they share one shape closely.

    They do if a still lower price hardly splits more of them.
    """
    few = _richest(patches, _BUDGETS[0])
    if (count := _deep_events(few, shapes, MISFIT)) < _LEAST_DEEP_EVENTS:
        return MISFIT
    counts = [count, *(_deep_events(few, shapes, misfit) for misfit in _MISFITS[1:])]
    steady = [at for at in range(len(counts) - 1) if counts[at + 1] <= _STEADY * counts[at]]
    return _MISFITS[max(steady, default=0)]


def _fitted(shapes: ReadShapes, misfit: float, patch: Patch) -> tuple[Fit, Array, Array]:
    """Fit a patch, and return also each region's number of events and their reads."""
    model, size = shapes.mixture(shapes.channels.conditions), len(patch.starts)
    events = place_events(patch, model, resolution=shapes.resolution, price=PRICE, misfit=misfit)
    fit, _ = fit_weights(events, model)
    reads = np.bincount(events.regions, fit.weights.sum(axis=1), size)
    return fit, np.bincount(events.regions, minlength=size), reads


def _deep_events(patches: list[Patch], shapes: ReadShapes, misfit: float) -> int:
    """Count the events in the regions that are rich in their reads."""
    depths = [np.diff(np.append(0, each.piles.count.cumsum())[each.bounds]) for each in patches]
    if sum((reads >= _DEEP_READS).sum() for reads in depths) < _LEAST_DEEP_EVENTS:
        return 0
    fits = ordered_map(partial(_fitted, shapes, misfit), patches)
    return int(sum(counts[reads >= _DEEP_READS].sum() for _, counts, reads in fits))


def _merit(patches: list[Patch], shapes: ReadShapes) -> float:
    """Return the log likelihood under these shapes, less the prices of the events."""
    merit, fits = 0.0, ordered_map(partial(_fitted, shapes, MISFIT), patches)
    for patch, (fit, counts, reads) in zip(patches, fits, strict=True):
        merit += patch.piles.count @ np.log(fit.intensity) - reads.sum()
        merit -= PRICE * counts.sum() + MISFIT * reads @ (counts - 1)
    return merit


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


def _main_events(model: Mixture, resolution: float, misfit: float, patch: Patch) -> PatchEvents:
    """Place events at their posterior means, which are steadier than the maxima."""
    events = place_events(
        patch, model, resolution=resolution, price=2 * PRICE, misfit=misfit, most=4
    )
    shifts = np.rint(place_probabilities(events, model) @ OFFSETS).astype(np.int64)
    return PatchEvents.of(patch, events.regions, events.places + shifts)


def _tally(model: Mixture, events: PatchEvents) -> Array:
    fit, _ = fit_weights(events, model)
    totals = fit.weights.sum(axis=1)
    dominant = totals > 0.8 * np.bincount(events.regions, totals)[events.regions]
    counted = events.inside & (totals >= _LEAST_READS)
    if totals @ (counted & dominant) >= totals @ counted / 2:
        counted &= dominant
    influence = counted * _MOST_TELLING / np.maximum(totals, _MOST_TELLING)
    return assign_reads(events, model, fit, influence).tallies
