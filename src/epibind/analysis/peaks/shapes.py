"""Each channel's distribution of reads around an event."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from epibind.analysis.peaks.libraries import Channels, membership
from epibind.analysis.peaks.mixture import PROFILE, ReadMixture
from epibind.genome.reads import ReadKind
from epibind.runtime.jit import Array

_SINGLE_REACH, _PAIR_REACH = 300, 500
"""How far from its event a read can lie. Pairs may come from the second nucleosome beside it."""

_BANDWIDTHS = (0.7, 2, 4, 8, 16, 32)
_FLOOR = 0.002
"""This share of an event's reads may lie anywhere within reach."""

_HALF_LENGTHS = {ReadKind.NUCLEOSOMAL_PAIR: 100, ReadKind.LONG_PAIR: 200}
"""About how far a fragment's middle can lie from a site that it covers."""


@dataclass(frozen=True, eq=False)
class ReadShapes:
    channels: Channels
    densities: Array
    """By channel and distance from the event, along the genome."""
    signal: Array
    """By channel, its reads in events."""

    @classmethod
    def starting(cls, channels: Channels, signal: Array) -> Self:
        """Start broad enough for any assay, as too narrow a start would split events."""
        reach = read_reach(channels)
        distances = np.arange(-reach, reach + 1)
        shifts = np.select([channels.kinds == ReadKind.FORWARD, ~channels.paired], [45, -45])
        densities = _normalised(np.exp(-0.5 * ((distances + shifts[:, None]) / 70) ** 2))
        densities[channels.kinds > ReadKind.SHORT_PAIR] += 0.3 / len(distances)
        return cls(channels, _normalised(densities), signal)

    @property
    def reach(self) -> int:
        return int(self.densities.shape[1] // 2)

    @property
    def distances(self) -> Array:
        return np.arange(-self.reach, self.reach + 1)

    @property
    def resolution(self) -> float:
        """How far apart two places are as good as independent tests, for the sharpest channel."""
        curvature = (np.diff(self.densities) ** 2).sum(axis=1) / (self.densities**2).sum(axis=1)
        return float(max(0.5 / np.sqrt(curvature.max()), 1))

    @property
    def width(self) -> float:
        """The width of an even spread that would hold as much noise as an event's reads do."""
        return float(np.average(1 / (self.densities**2).sum(axis=1), weights=self.signal))

    @property
    def flanking(self) -> Array:
        """Whether most of each channel's fragments lie beside the site, as nucleosomes do."""
        halves = np.array([_HALF_LENGTHS.get(kind, self.reach) for kind in self.channels.kinds])
        return (self.densities * (np.abs(self.distances) <= halves[:, None])).sum(axis=1) < 0.5

    @property
    def medians(self) -> Array:
        """The median distance of each channel's reads."""
        return self.distances[(self.densities.cumsum(axis=1) < 0.5).sum(axis=1)]

    def halved(self) -> Self:
        """Return shapes that are half as wide."""
        rows = [
            np.interp(2 * self.distances - median, self.distances, row, 0, 0)
            for median, row in zip(self.medians, self.densities, strict=True)
        ]
        return replace(self, densities=_normalised(np.array(rows)))

    def by_replicate(self) -> Array:
        """Return each replicate's distribution along the read's strand: upstream is negative."""
        weighted = _along_strand(self.densities, self.channels) * self.signal[:, None]
        return _normalised(membership(self.channels.replicates).T @ weighted)

    def mixture(self, groups: Array, used: Array | bool = True) -> ReadMixture:
        """Share each group's event reads among its `used` channels, in proportion to their signal."""
        signal = self.signal * used
        shares = signal / np.maximum(np.bincount(groups, signal), 1e-9)[groups]
        floored = _normalised(self.densities + _FLOOR / self.densities.shape[1])
        padding = ((0, 0), (2 * PROFILE, 2 * PROFILE))
        return ReadMixture(
            shapes=np.pad(floored * shares[:, None], padding),
            log_shapes=np.pad(np.log(floored), padding, "edge"),
            groups=groups,
            reach=self.reach,
        )

    def learned(self, tallies: Array) -> Self:
        """Learn from the reads assigned to two halves of the events, by channel and distance.

        Several smoothings are blended, in the proportions that best predict the other half. ChIP-exo
        thus keeps its sharp edges, while a replicate with few reads leans on wide smoothings, on the
        other replicates and on the starting shape.
        """
        channels = self.channels
        starting = _along_strand(self.starting(channels, self.signal).densities, channels)
        oriented = _along_strand(tallies, channels)
        oriented[:, channels.paired] += oriented[:, channels.paired, ::-1]
        oriented[:, channels.paired] /= 2
        smoothed = _smoothed(oriented + 1e-12)
        kinds = np.maximum(channels.kinds, ReadKind.REVERSE)  # the strands mirror each other
        densities, signal = np.empty_like(starting), tallies.sum(axis=(0, 2)) + 1
        for replicate, kind in set(zip(channels.replicates, kinds, strict=True)):
            alike = kinds == kind
            members = alike & (channels.replicates == replicate)
            options = np.concatenate(
                [
                    smoothed[:, members].sum(axis=1),
                    smoothed[:, alike].sum(axis=1),
                    np.tile(starting[members][0], (2, 1, 1)),
                ],
                axis=1,
            )
            densities[members] = _best_blend(options, oriented[:, members].sum(axis=1))
            signal[members] = signal[members].mean()
        return replace(self, densities=_along_strand(densities, channels), signal=signal)


def read_reach(channels: Channels) -> int:
    return _PAIR_REACH if channels.paired.any() else _SINGLE_REACH


def _along_strand(values: Array, channels: Channels) -> Array:
    """Mirror the reverse strand's channels, which undoes itself."""
    return np.where((channels.kinds == ReadKind.REVERSE)[:, None], values[..., ::-1], values)


def _smoothed(tallies: Array) -> Array:
    """Add an axis of bandwidths before the last, keeping each tally's sum."""
    smoothed = np.empty((*tallies.shape[:-1], len(_BANDWIDTHS), tallies.shape[-1]))
    for at, width in enumerate(_BANDWIDTHS):
        bell = np.exp(-0.5 * (np.arange(-int(5 * width), int(5 * width) + 1) / width) ** 2)
        kept = np.convolve(np.ones(tallies.shape[-1]), bell, "same")
        for row in np.ndindex(tallies.shape[:-1]):
            smoothed[(*row, at)] = np.convolve(tallies[row] / kept, bell, "same")
    return smoothed


def _best_blend(options: Array, observed: Array) -> Array:
    """Blend options, by half and distance, so that each half best predicts the other's reads."""
    predicted, reads = np.hstack(list(_normalised(options[::-1]))), observed.ravel()
    blend, prior = np.full(len(predicted), 1 / len(predicted)), np.zeros(len(predicted))
    prior[-1] = (
        1  # one read's worth for the starting shape, which is all that is left without reads
    )
    for _ in range(100):
        blend = _normalised(blend * (predicted @ (reads / (blend @ predicted + 1e-300))) + prior)
    return blend @ _normalised(options.sum(axis=0))


def _normalised(values: Array) -> Array:
    return values / values.sum(axis=-1, keepdims=True)
