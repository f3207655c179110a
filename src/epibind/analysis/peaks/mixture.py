"""MultiGPS's mixture: reads come from noise, or from events through each channel's distribution.

It is written as a Poisson process. Reads of channel c at distance d from event j have the intensity
noise + sum_j weights[j, group of c] * shapes[c, d].  An event has one place for all groups, which
is the inter-experiment prior, and must earn its place, which is the sparse prior.

The kernels keep every pile's intensity up to date as one event at a time changes, so the work grows
with neither the depth nor the number of distant events. They use plain loops and the caller's
arrays, since array expressions would treble the time to compile them. Indices in inner loops are
unsigned, or Numba would check each for wrap-around.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64 as unsigned

from epibind.runtime.jit import Array, kernel

MOST_EVENTS = 24
"""In one region."""

PROFILE = 40
"""Likelihoods are listed this far to either side of an event, and it moves no farther at once."""

_ROUNDS_PER_CHECK, _MOST_ROUNDS = 5, 60
_SETTLED = 0.01
"""A fit has settled when its weights change by this share of their standard errors."""

_LEAST_PROMISE = 0.05
"""A proposal's score understates its gain, as its neighbours have yet to yield, but not so much."""

_BARRED = 100
"""No event is proposed again this near to one that failed."""


class ReadMixture(NamedTuple):
    shapes: Array
    """By channel and distance, the share of a group's event reads; `2 * PROFILE` zeros pad each end."""
    log_shapes: Array
    groups: Array
    """By channel."""
    reach: int


class Piles(NamedTuple):
    """The reads of one channel on one base are a pile. They are sorted by region and place."""

    place: Array
    channel: Array
    height: Array
    noise: Array
    """Background reads per base."""


class FitState(NamedTuple):
    """The state of a fit, which the kernels change."""

    places: Array
    weights: Array
    """By event and group, the reads that it gives rise to."""
    intensity: Array
    """By pile."""


@kernel
def _first_from(places: Array, first: int, last: int, place: int) -> int:
    while first < last:
        middle = (first + last) >> 1
        if places[middle] < place:
            first = middle + 1
        else:
            last = middle
    return first


@kernel
def _add(
    piles: Piles, first: int, last: int, model: ReadMixture, fit: FitState, event: int, sign: float
) -> None:
    """Add an event's part to the intensity of a region's piles, or take it away."""
    place = fit.places[event]
    origin = place - model.shapes.shape[1] // 2
    for pile in range(
        unsigned(_first_from(piles.place, first, last, place - model.reach)), unsigned(last)
    ):
        if piles.place[pile] > place + model.reach:
            break
        channel = unsigned(piles.channel[pile])
        weight = sign * fit.weights[event, unsigned(model.groups[channel])]
        fit.intensity[pile] += weight * model.shapes[channel, unsigned(piles.place[pile] - origin)]


@kernel
def _update(
    piles: Piles,
    first: int,
    last: int,
    model: ReadMixture,
    fit: FitState,
    event: int,
    step: int,
    shares: Array,
    reads: Array,
) -> float:
    """Make one step of expectation maximisation for one event, and return how much it changed.

    The event also climbs to a better place, by `step` bases and then by fewer. `shares` and `reads`
    are scratch space, by pile and by group.
    """
    place = fit.places[event]
    origin = place - model.shapes.shape[1] // 2
    low = _first_from(piles.place, first, last, place - model.reach)
    high = _first_from(piles.place, low, last, place + model.reach + 1)
    for group in range(len(reads)):
        reads[group] = 0.0
    best = 0.0
    for pile in range(unsigned(low), unsigned(high)):
        channel, cell = unsigned(piles.channel[pile]), unsigned(piles.place[pile] - origin)
        part = fit.weights[event, unsigned(model.groups[channel])] * model.shapes[channel, cell]
        shares[pile] = piles.height[pile] * part / fit.intensity[pile]
        fit.intensity[pile] -= part
        reads[unsigned(model.groups[channel])] += shares[pile]
        best += shares[pile] * model.log_shapes[channel, cell]
    moved = 0
    while step != 0:
        tried, value = moved + step, -np.inf
        if abs(tried) <= PROFILE:
            value = 0.0
            for pile in range(unsigned(low), unsigned(high)):
                cell = unsigned(piles.place[pile] - origin - tried)
                value += shares[pile] * model.log_shapes[unsigned(piles.channel[pile]), cell]
        if value > best:
            best, moved = value, tried
        else:
            step = -step if step > 0 else -step // 4
    change = float(abs(moved))
    for group in range(len(reads)):
        change += abs(reads[group] - fit.weights[event, group]) / np.sqrt(reads[group] + 1)
        fit.weights[event, group] = reads[group]
    fit.places[event] += moved
    _add(piles, first, last, model, fit, event, 1.0)
    return change


@kernel
def _proposal(
    piles: Piles,
    first: int,
    last: int,
    model: ReadMixture,
    intensity: Array,
    low: int,
    high: int,
    step: int,
    barred: Array,
    sums: Array,
    squares: Array,
) -> tuple[int, float]:
    """Find where one more event would explain the most, by the score statistic of each group."""
    best, where = 0.0, low
    for place in range(low, high, step):
        if barred[place - low]:
            continue
        for group in range(len(sums)):
            sums[group], squares[group] = -1.0, 1e-9
        origin = place - model.shapes.shape[1] // 2
        while first < last and piles.place[first] < place - model.reach:
            first += 1
        for pile in range(unsigned(first), unsigned(last)):
            if piles.place[pile] > place + model.reach:
                break
            channel = unsigned(piles.channel[pile])
            ratio = model.shapes[channel, unsigned(piles.place[pile] - origin)] / intensity[pile]
            own, share = unsigned(model.groups[channel]), piles.height[pile] * ratio
            sums[own] += share
            squares[own] += share * ratio
        gain = 0.0
        for group in range(len(sums)):
            if sums[group] > 0:
                # The first factor keeps a far tail, where every ratio is tiny, from looking decisive.
                gain += min(sums[group], 1.0) * sums[group] * sums[group] / squares[group]
        if gain > best:
            best, where = gain, place
    return where, best


@kernel
def _copy(source: FitState, target: FitState, first: int, last: int, events: int, end: int) -> None:
    """Copy the state of a region's piles, and of its events from `events` to `end`."""
    for pile in range(first, last):
        target.intensity[pile] = source.intensity[pile]
    for event in range(events, end):
        target.places[event] = source.places[event]
        for group in range(source.weights.shape[1]):
            target.weights[event, group] = source.weights[event, group]


@kernel
def _gain(
    piles: Piles, first: int, last: int, new: FitState, old: FitState, events: int, end: int
) -> float:
    """Return by how much a region's log likelihood is higher in the new state."""
    gain = 0.0
    for pile in range(first, last):
        if new.intensity[pile] != old.intensity[pile]:
            gain += piles.height[pile] * np.log(new.intensity[pile] / old.intensity[pile])
    for event in range(events, end):
        for group in range(new.weights.shape[1]):
            gain -= new.weights[event, group] - old.weights[event, group]
    return gain


@kernel
def _settle(
    piles: Piles,
    first: int,
    last: int,
    model: ReadMixture,
    trial: FitState,
    fit: FitState,
    events: int,
    new: int,
    needed: float,
    shares: Array,
    reads: Array,
) -> float:
    """Refit a new event and its neighbours, and return the trial's gain over the fit.

    Give up once the gain rises too slowly to reach what is `needed`.
    """
    place, gain = trial.places[new], -np.inf
    _add(piles, first, last, model, trial, new, 1.0)
    for turn in range(_MOST_ROUNDS):
        change, step = 0.0, 16 if turn < 2 else 1
        for event in range(events, new + 1):
            if event == new or abs(fit.places[event] - place) < model.reach:
                change += _update(piles, first, last, model, trial, event, step, shares, reads)
        if change < _SETTLED or (turn + 1) % _ROUNDS_PER_CHECK == 0:
            before, gain = gain, _gain(piles, first, last, trial, fit, events, new + 1)
            if change < _SETTLED or gain + 4 * (gain - before) < needed:
                break
    return gain


@kernel
def find_events(
    piles: Piles,
    bounds: Array,
    model: ReadMixture,
    lows: Array,
    highs: Array,
    step: int,
    price: float,
    misfit: float,
    most: int,
    fit: FitState,
    trial: FitState,
    regions: Array,
    barred: Array,
    shares: Array,
    sums: Array,
    squares: Array,
) -> int:
    """Add events while each raises the log likelihood by `price`, plus `misfit` per read nearby.

    Fill in `fit` and each event's region, and return their number. The other arrays are scratch.
    """
    count = int(np.int64(0))  # a literal would have the callees compiled twice
    for region in range(len(lows)):
        first, last, low = bounds[region], bounds[region + 1], lows[region]
        events, failures = count, 0
        for at in range(highs[region] - low):
            barred[at] = False
        while count - events < most and failures < 2:
            place, promise = _proposal(
                piles,
                first,
                last,
                model,
                fit.intensity,
                low,
                highs[region],
                step,
                barred,
                sums,
                squares,
            )
            _copy(fit, trial, first, last, events, count)
            trial.places[count], needed = place, price
            for group in range(len(sums)):
                nearby = 0.0
                for event in range(events, count):
                    if abs(fit.places[event] - place) < 2 * model.reach // 3:
                        nearby += fit.weights[event, group]
                trial.weights[count, group], fit.weights[count, group] = 2 + nearby / 4, 0.0
                needed += misfit * nearby
            if promise < _LEAST_PROMISE * needed:
                break
            gain = _settle(
                piles, first, last, model, trial, fit, events, count, needed, shares, sums
            )
            if gain > needed:
                regions[count] = region
                count, failures = count + 1, 0
                _copy(trial, fit, first, last, events, count)
            else:
                for at in range(max(place - low - _BARRED, 0), place - low + _BARRED):
                    barred[at] = True
                failures += 1
    return count


@kernel
def weigh_events(
    piles: Piles,
    bounds: Array,
    model: ReadMixture,
    event_bounds: Array,
    fit: FitState,
    without: FitState,
    gains: Array,
    shares: Array,
    reads: Array,
) -> None:
    """Fit the weights of events that stay in place.

    If `gains` has rows, fill in by event and group the log likelihood lost without the event.
    """
    still = int(np.int64(0))
    for region in range(len(bounds) - 1):
        first, last = bounds[region], bounds[region + 1]
        events, end = event_bounds[region], event_bounds[region + 1]
        for event in range(events, end):
            _add(piles, first, last, model, fit, event, 1.0)
        for _ in range(200):
            change = 0.0
            for event in range(events, end):
                change += _update(piles, first, last, model, fit, event, still, shares, reads)
            if change < _SETTLED / 3 * (end - events):
                break
        for tested in range(events, min(end, len(gains))):
            _copy(fit, without, first, last, events, end)
            _add(piles, first, last, model, without, tested, -1.0)
            for group in range(len(reads)):
                without.weights[tested, group] = 0.0
            for _ in range(50):
                change = 0.0
                for event in range(events, end):
                    if (
                        event != tested
                        and abs(fit.places[event] - fit.places[tested]) < model.reach
                    ):
                        change += _update(
                            piles, first, last, model, without, event, still, shares, reads
                        )
                if change < 2 * _SETTLED:
                    break
            for pile in range(first, last):
                if fit.intensity[pile] != without.intensity[pile]:
                    ratio = fit.intensity[pile] / without.intensity[pile]
                    group = model.groups[piles.channel[pile]]
                    gains[tested, group] += piles.height[pile] * np.log(ratio)
            for event in range(events, end):
                for group in range(len(reads)):
                    gains[tested, group] -= (
                        fit.weights[event, group] - without.weights[event, group]
                    )


@kernel
def describe_events(
    piles: Piles,
    bounds: Array,
    model: ReadMixture,
    regions: Array,
    fit: FitState,
    influence: Array,
    tallies: Array,
    noise: Array,
    profiles: Array,
    products: Array,
) -> None:
    """Add up the reads assigned to each event.

    `tallies` are by half of the genome (alternate blocks of 2 kb), channel and distance, and take
    each event's `influence`. `noise` is by event and group. So are `profiles`, the log likelihood of
    each nearby place, which may have no rows; `products` is scratch space for one event's, all ones.
    """
    for event in range(len(regions)):
        region, place = regions[event], fit.places[event]
        origin = place - model.shapes.shape[1] // 2
        low = _first_from(
            piles.place, bounds[region], bounds[region + 1], place - model.reach - PROFILE
        )
        high = _first_from(piles.place, low, bounds[region + 1], place + model.reach + PROFILE + 1)
        for pile in range(unsigned(low), unsigned(high)):
            channel, cell = unsigned(piles.channel[pile]), unsigned(piles.place[pile] - origin)
            group, count = unsigned(model.groups[channel]), piles.height[pile]
            scale = fit.weights[event, group] / fit.intensity[pile]
            share = scale * model.shapes[channel, cell]
            tallies[(place >> 11) & 1, channel, cell] += influence[event] * count * share
            noise[event, group] += count * share * piles.noise[pile] / fit.intensity[pile]
            if not len(profiles):
                continue
            rest = max(1 - share, 1e-9)
            for at in range(2 * PROFILE + 1):
                ratio = rest + scale * model.shapes[channel, cell + unsigned(PROFILE - at)]
                if count == 1:  # most piles, for which logarithms would take most of the time
                    products[group, at] *= ratio
                else:
                    profiles[event, group, at] += count * np.log(ratio)
            if pile % 24 == 0 or pile == high - 1:  # before the products can overflow
                for each in range(len(products)):
                    for at in range(2 * PROFILE + 1):
                        profiles[event, each, at] += np.log(products[each, at])
                        products[each, at] = 1.0
