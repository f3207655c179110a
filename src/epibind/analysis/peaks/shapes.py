"""Each replicate's distribution of reads around an event."""

import numpy as np

from epibind.analysis.peaks.mixture import Model
from epibind.analysis.peaks.regions import REACH
from epibind.runtime.jit import Array

DISTANCES = np.arange(-REACH, REACH + 1)
"""Along the read's strand: a read upstream of its event is at a negative distance."""

_BANDWIDTHS = (0.7, 2, 4, 8, 16, 32)
_FLOOR = 0.002


def starting_shape(paired: bool) -> Array:
    """Broad enough to hold any assay. Too narrow a start would split events."""
    return _normalised(np.exp(-0.5 * ((DISTANCES + (0 if paired else 45)) / 70) ** 2))


def learned_shapes(tallies: Array, starting: Array) -> Array:
    """Blend several smoothings, in the proportions that best predict the other half of the events.

    ChIP-exo thus keeps its sharp edges, while a replicate with few reads leans on wide smoothings,
    on the other replicates and on the starting shape.
    """
    kernels = np.array(
        [np.exp(-0.5 * ((DISTANCES[:, None] - DISTANCES) / width) ** 2) for width in _BANDWIDTHS]
    )
    smoothed = np.einsum(
        "hsd,kde->hske",
        tallies + 1e-12,
        kernels / kernels.sum(axis=2, keepdims=True),
        optimize=True,
    )
    shapes = []
    for sample, start in enumerate(starting):

        def options(halves: list[int], sample: int = sample, start: Array = start) -> Array:
            own = smoothed[halves].sum(axis=0)
            return _normalised(np.vstack([own[sample], own.sum(axis=0), start]))

        predicted, observed = np.hstack([options([1]), options([0])]), tallies[:, sample].ravel()
        blend = np.full(len(predicted), 1 / len(predicted))
        for _ in range(100):
            # One read's worth goes to the starting shape, which is all that is left without reads.
            blend = blend * (predicted @ (observed / (blend @ predicted + 1e-300))) + (
                np.arange(len(blend)) == len(blend) - 1
            )
            blend /= blend.sum()
        shapes.append(blend @ options([0, 1]))
    return np.array(shapes)


def model_of(shapes: Array, groups: Array, signal: Array) -> Model:
    """A group's event reads fall to its replicates in proportion to their `signal`."""
    shares = signal / np.bincount(groups, signal)[groups]
    floored = _normalised(shapes + _FLOOR / len(DISTANCES)) * shares[:, None] / 2
    padding = ((0, 0), (1, 1))
    return Model(
        np.pad(floored, padding), np.pad(np.log(floored), padding, "edge"), groups.astype(np.int64)
    )


def resolution(shapes: Array) -> float:
    """How far apart two positions are as good as independent tests, for the sharpest replicate."""
    curvature = (np.diff(shapes) ** 2).sum(axis=1) / (shapes**2).sum(axis=1)
    return float(max(0.5 / np.sqrt(curvature.max()), 1))


def _normalised(values: Array) -> Array:
    return values / values.sum(axis=-1, keepdims=True)
