"""How the replicates' copy numbers differ at each event, from reads that binding does not move."""

from typing import NamedTuple

import numpy as np

from epibind.analysis.peaks.libraries import ChipLibrary
from epibind.analysis.peaks.noise import Noise
from epibind.genome.reads import Reads
from epibind.runtime.jit import Array, kernel

_READS_PER_BIN = 30
"""In each library. So many place a twofold step to within a bin or two."""

_CLEARANCE = 1000
"""Reads this near to an event, such as those of its nucleosomes, are not background."""

_LOG_RATIOS = np.arange(-4.5, 4.51, 0.15)
_PRICE = 12.0
"""The log likelihood that a change of level must gain. Chance does not give it in a whole genome."""

_MEDIAN_CHI_SQUARE = 0.455


class CopyNumbers(NamedTuple):
    """Levels are 1 where the replicates compare as they do over most of the genome."""

    levels: Array
    """By event and replicate."""
    variances: Array
    """Of the log levels, by event."""
    background: Array
    """By replicate, its background reads at a level of 1."""
    from_controls: bool


def copy_numbers(replicates: list[ChipLibrary], noise: Noise, places: Array) -> CopyNumbers:
    """Cut the genome into segments in which the libraries keep their ratios, and measure those.

    The libraries are the controls, if they can tell the replicates apart, and else the replicates'
    reads away from the events, whose sorted `places` are given.
    """
    controls = list(dict.fromkeys(each.control for each in replicates if each.control))
    from_controls = len(controls) > 1 and all(each.control for each in replicates)
    rates = noise.control_rates.sum(axis=1) if from_controls else noise.rates
    starts, ends, _ = noise.readable.bins(int(max(_READS_PER_BIN / rates.mean(), _CLEARANCE)))
    background = np.array([_count_apart(each.reads, starts, ends, places) for each in replicates])
    counts, sources = background, list(range(len(replicates)))
    if from_controls:
        counts = np.array([control.count(starts, ends) for control in controls])
        sources = [controls.index(each.control) for each in replicates if each.control]
    filled = counts.any(axis=0)
    if filled.sum() < 2:
        level = np.ones((len(places), len(replicates)))
        return CopyNumbers(level, np.zeros(len(places)), noise.rates, from_controls)
    counts, background = counts[:, filled], background[:, filled]
    segments, logs, variances = _segment(counts)
    # An event within two bins of a step may lie on either side of it.
    bins = np.searchsorted(starts[filled], places, "right") - 1
    before, here, after = (
        segments[(bins + step).clip(0, len(segments) - 1)] for step in (-2, 0, 2)
    )
    steps = np.maximum(
        np.ptp(logs[before] - logs[here], axis=1), np.ptp(logs[after] - logs[here], axis=1)
    )
    levels = np.exp(logs[:, sources])
    # The replicates that share a control share its error too, so that does not average out.
    sharing = len(replicates) / len(counts)
    return CopyNumbers(
        levels=levels[here],
        variances=sharing * variances[here] + (steps / 2) ** 2,
        background=_typical_sums(background / levels[segments].T) + noise.rates * _CLEARANCE,
        from_controls=from_controls,
    )


def _count_apart(reads: Reads, starts: Array, ends: Array, places: Array) -> Array:
    """Count each bin's reads that are clear of the events."""
    limits = np.sort(np.concatenate([starts, ends, places - _CLEARANCE, places + _CLEARANCE]))
    first, last = limits[:-1], limits[1:]
    near = np.searchsorted(places, first + _CLEARANCE, "right") > np.searchsorted(
        places, first - _CLEARANCE, "right"
    )
    bins = np.searchsorted(starts, first, "right") - 1
    kept = ~near & (bins >= 0) & (first < last) & (last <= ends[bins])
    return np.bincount(bins[kept], reads.count(first[kept], last[kept]), len(starts))


def _segment(counts: Array) -> tuple[Array, Array, Array]:
    """Return each bin's segment, and each segment's log levels by library, with their variance."""
    totals, changes = counts.sum(axis=0).astype(float), np.zeros(counts.shape[1], bool)
    scatters = []
    for reads in counts.astype(float):
        log_odds = _LOG_RATIOS + np.log((reads.sum() + 1) / ((totals - reads).sum() + 1))
        scatters.append(_scatter(reads, totals))
        origins = np.empty(len(totals), np.int64)
        costs, begun = np.zeros(len(log_odds)), np.zeros(len(log_odds), np.int64)
        _best_origins(
            reads,
            totals,
            log_odds,
            np.logaddexp(0, log_odds),
            _PRICE * scatters[-1],
            costs,
            begun,
            origins,
        )
        end = len(totals)
        while end := origins[end - 1]:
            changes[end] = True
    segments = changes.cumsum()
    sums = np.array([np.bincount(segments, reads) for reads in counts]).T + 0.5
    logs = np.log(sums) - np.log(sums).mean(axis=1, keepdims=True)
    # Weighting by the poorest library keeps both amplicons and unmappable stretches from setting 1.
    weights = np.broadcast_to((sums / sums.sum(axis=0)).min(axis=1, keepdims=True), logs.shape)
    logs -= np.quantile(logs, 0.5, axis=0, weights=weights, method="inverted_cdf")
    return segments, logs, (np.array(scatters) / sums).mean(axis=1)


def _scatter(reads: Array, totals: Array) -> float:
    """Return how many times more a library's share varies from bin to bin than chance would have it."""
    shares = (reads[1:] + reads[:-1] + 0.5) / (totals[1:] + totals[:-1] + 1)
    variances = shares * (1 - shares) * (1 / totals[1:] + 1 / totals[:-1])
    return max(float(np.median(np.diff(reads / totals) ** 2 / variances)) / _MEDIAN_CHI_SQUARE, 1.0)


def _typical_sums(counts: Array) -> Array:
    """Sum each library's bins, without the pile-ups."""
    totals = counts.sum(axis=0)
    return counts[:, totals <= 2 * np.median(totals) + _READS_PER_BIN].sum(axis=1)


@kernel
def _best_origins(
    reads: Array,
    totals: Array,
    log_odds: Array,
    normalisers: Array,
    price: float,
    costs: Array,
    begun: Array,
    origins: Array,
) -> None:
    """Run Viterbi's algorithm on binomial counts, whose odds may change at a price.

    Fill in, for each bin, where the last segment of the best path up to it begins. `costs` and
    `begun` hold the same for each level, and start at zero.
    """
    least = 0.0
    for at in range(len(reads)):
        changed, least = least + price, np.inf
        for level in range(len(log_odds)):
            if costs[level] > changed:
                costs[level], begun[level] = changed, at
            costs[level] += totals[at] * normalisers[level] - reads[at] * log_odds[level]
            if costs[level] < least:
                least, origins[at] = costs[level], begun[level]
