"""MultiGPS's mixture: reads come from noise, or from events through each replicate's distribution.

It is written as a Poisson process. A read of replicate s at signed distance d from event j has the
intensity  noise + sum_j reads[j, group of s] * shapes[s, d].  An event has one position for all
groups, which is the inter-experiment prior, and must earn its place, which is the sparse prior.
"""

from typing import NamedTuple

import numpy as np

from epibind.runtime.jit import Array, kernel

MOST_EVENTS = 24
PROFILE = 40
"""Likelihoods are listed this far to either side of an event."""


class Model(NamedTuple):
    shapes: Array
    """By replicate and distance (from the middle), the share of a group's event reads per strand."""
    log_shapes: Array
    groups: Array
    """By replicate."""


class Own(NamedTuple):
    """One region's reads."""

    position: Array
    sign: Array
    sample: Array
    noise: Array


@kernel
def _span(own: Own, model: Model, position: int, slack: int) -> tuple[int, int]:
    reach = model.shapes.shape[1] // 2 + slack
    first = np.searchsorted(own.position, position - reach)
    return int(first), int(np.searchsorted(own.position, position + reach + 1))


@kernel
def _cell(own: Own, model: Model, read: int, position: int) -> int:
    """Both end cells of a shape are empty, and stand for anything farther."""
    last = model.shapes.shape[1] - 1
    return min(max(own.sign[read] * (own.position[read] - position) + last // 2, 0), last)


@kernel
def _intensities(own: Own, model: Model, positions: Array, weights: Array) -> Array:
    total = own.noise.copy()
    for event, position in enumerate(positions):
        first, last = _span(own, model, position, 0)
        for read in range(first, last):
            sample = own.sample[read]
            total[read] += (
                weights[event, model.groups[sample]]
                * model.shapes[sample, _cell(own, model, read, position)]
            )
    return total


@kernel
def _likelihoods(own: Own, model: Model, positions: Array, weights: Array) -> Array:
    """By group, over that of noise alone."""
    total, logs = _intensities(own, model, positions, weights), -weights.sum(axis=0)
    for read in range(len(total)):
        if total[read] > own.noise[read]:
            logs[model.groups[own.sample[read]]] += np.log(total[read] / own.noise[read])
    return logs


@kernel
def _expected_log(
    own: Own, model: Model, shares: Array, first: int, last: int, position: int
) -> float:
    total = 0.0
    for read in range(first, last):
        total += (
            shares[read] * model.log_shapes[own.sample[read], _cell(own, model, read, position)]
        )
    return total


@kernel
def _maximise(
    own: Own, model: Model, positions: Array, weights: Array, rounds: int, moving: Array
) -> None:
    """Expectation maximisation, in place. The `moving` events also climb to better positions."""
    shares = np.empty(len(own.position))
    for _ in range(rounds):
        total, change = _intensities(own, model, positions, weights), 0.0
        for event in range(len(positions)):
            position, updated = positions[event], np.zeros(weights.shape[1])
            first, last = _span(own, model, position, 0)
            for read in range(first, last):
                sample = own.sample[read]
                group = model.groups[sample]
                shares[read] = (
                    weights[event, group]
                    * model.shapes[sample, _cell(own, model, read, position)]
                    / total[read]
                )
                updated[group] += shares[read]
            for group in range(len(updated)):
                change = max(change, abs(updated[group] - weights[event, group]))
                weights[event, group] = updated[group]
            if moving[event]:
                best = _expected_log(own, model, shares, first, last, position)
                for step in (16, -16, 4, -4, 1, -1):
                    while True:
                        value = _expected_log(
                            own, model, shares, first, last, positions[event] + step
                        )
                        if value <= best:
                            break
                        best, change = value, 1.0
                        positions[event] += step
        if change < 0.02:
            return


@kernel
def _proposal(
    own: Own, model: Model, total: Array, low: int, high: int, step: int, barred: Array
) -> tuple[int, float]:
    """Where one more event would explain the most, by the score statistic of its best group or all."""
    groups = model.groups.max() + 1
    best, where, sums, squares = 0.0, low, np.empty(groups), np.empty(groups)
    for position in range(low, high, step):
        if barred[position - low]:
            continue
        sums[:], squares[:] = -1.0, 1e-9
        first, last = _span(own, model, position, 0)
        for read in range(first, last):
            sample = own.sample[read]
            ratio = model.shapes[sample, _cell(own, model, read, position)] / total[read]
            sums[model.groups[sample]] += ratio
            squares[model.groups[sample]] += ratio * ratio
        gain = 0.0
        for group in range(groups):
            # The first factor keeps a far tail, where every ratio is tiny, from looking decisive.
            gain += min(max(sums[group], 0.0), 1.0) * max(sums[group], 0.0) ** 2 / squares[group]
        if gain > best:
            best, where = gain, position
    return where, best


@kernel
def _fit_region(
    own: Own, model: Model, low: int, high: int, step: int, price: float, misfit: float, most: int
) -> Array:
    """Add events while each raises the log likelihood by `price`, plus `misfit` per read nearby."""
    positions, weights = np.empty(0, np.int64), np.empty((0, model.groups.max() + 1))
    barred, reached, failures = np.zeros(high - low, np.bool_), 0.0, 0
    while len(positions) < most and failures < 2:
        position, promise = _proposal(
            own, model, _intensities(own, model, positions, weights), low, high, step, barred
        )
        if promise < 0.02:
            break
        near = np.abs(positions - position) < model.shapes.shape[1] // 3
        nearby = weights[near].sum(axis=0)
        tried, shares = (
            np.append(positions, position),
            np.vstack((weights + 0.1, (2 + nearby / 4).reshape(1, -1))),
        )
        _maximise(own, model, tried, shares, 30, np.append(near, True))
        likelihood = _likelihoods(own, model, tried, shares).sum()
        if likelihood - reached > price + misfit * nearby.sum():
            positions, weights, reached, failures = tried, shares, likelihood, 0
        else:
            barred[max(position - low - 100, 0) : position - low + 100] = True
            failures += 1
    return np.sort(positions)


@kernel
def _own(bounds: Array, reads: Own, region: int) -> Own:
    first, last = bounds[region], bounds[region + 1]
    return Own(
        reads.position[first:last],
        reads.sign[first:last],
        reads.sample[first:last],
        reads.noise[first:last],
    )


@kernel
def find_events(
    bounds: Array,
    reads: Own,
    model: Model,
    lows: Array,
    highs: Array,
    step: int,
    price: float,
    misfit: float,
    most: int,
) -> tuple[Array, Array]:
    """Each event's region and position."""
    regions, positions, count = (
        np.empty(most * len(lows), np.int64),
        np.empty(most * len(lows), np.int64),
        0,
    )
    for region in range(len(lows)):
        for position in _fit_region(
            _own(bounds, reads, region),
            model,
            lows[region],
            highs[region],
            step,
            price,
            misfit,
            most,
        ):
            regions[count], positions[count] = region, position
            count += 1
    return regions[:count], positions[:count]


@kernel
def weigh_events(
    bounds: Array, reads: Own, model: Model, event_bounds: Array, positions: Array, test: bool
) -> tuple[Array, Array]:
    """By event and group: its reads and, with `test`, the log likelihood lost without it."""
    weights = np.full((len(positions), model.groups.max() + 1), 5.0)
    gains = np.zeros(weights.shape)
    for region in range(len(bounds) - 1):
        first, last = event_bounds[region], event_bounds[region + 1]
        own, places, fixed = (
            _own(bounds, reads, region),
            positions[first:last],
            np.zeros(last - first, np.bool_),
        )
        _maximise(own, model, places, weights[first:last], 200, fixed)
        full = _likelihoods(own, model, places, weights[first:last])
        for event in range(last - first if test else 0):
            rest = weights[first:last] + 0.1
            rest[event] = 0
            _maximise(own, model, places, rest, 50, fixed)
            gains[first + event] = np.maximum(full - _likelihoods(own, model, places, rest), 0)
    return weights, gains


@kernel
def describe_events(
    bounds: Array, reads: Own, model: Model, event_bounds: Array, positions: Array, weights: Array
) -> tuple[Array, Array]:
    """By event and group, the log likelihood of each nearby position; by event, the noise under it."""
    profiles, noise = (
        np.zeros((len(positions), weights.shape[1], 2 * PROFILE + 1)),
        np.zeros(weights.shape),
    )
    for region in range(len(bounds) - 1):
        own, events = (
            _own(bounds, reads, region),
            slice(event_bounds[region], event_bounds[region + 1]),
        )
        total = _intensities(own, model, positions[events], weights[events])
        for event in range(events.start, events.stop):
            products = np.ones((weights.shape[1], 2 * PROFILE + 1))
            first, last = _span(own, model, positions[event], PROFILE)
            for read in range(first, last):
                sample = own.sample[read]
                group = model.groups[sample]
                scale, shape = weights[event, group] / total[read], model.shapes[sample]
                share = scale * shape[_cell(own, model, read, positions[event])]
                noise[event, group] += share * own.noise[read] / total[read]
                for at in range(2 * PROFILE + 1):
                    products[group, at] *= (
                        max(1 - share, 1e-9)
                        + scale * shape[_cell(own, model, read, positions[event] + at - PROFILE)]
                    )
                if read % 16 == 0:  # before the products can overflow
                    profiles[event] += np.log(products)
                    products[:] = 1
            profiles[event] += np.log(products)
    return profiles, noise


@kernel
def tally_distances(
    bounds: Array,
    reads: Own,
    model: Model,
    event_bounds: Array,
    positions: Array,
    weights: Array,
    influence: Array,
) -> Array:
    """By half of the events, replicate and distance: the reads assigned to events, times their `influence`."""
    tallies = np.zeros((2, model.shapes.shape[0], model.shapes.shape[1]))
    for region in range(len(bounds) - 1):
        own, events = (
            _own(bounds, reads, region),
            slice(event_bounds[region], event_bounds[region + 1]),
        )
        total = _intensities(own, model, positions[events], weights[events])
        for event in range(events.start, events.stop):
            first, last = _span(own, model, positions[event], 0)
            for read in range(first, last if influence[event] else first):
                sample, cell = own.sample[read], _cell(own, model, read, positions[event])
                tallies[region % 2, sample, cell] += influence[event] * (
                    weights[event, model.groups[sample]] * model.shapes[sample, cell] / total[read]
                )
    return tallies
