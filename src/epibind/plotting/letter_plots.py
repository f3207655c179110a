"""A sequence's own letters: at the heights of their contributions, or in a row."""

import numpy as np
from matplotlib.axes import Axes

from epibind.genome.alphabet import N
from epibind.plotting.figure import GREY
from epibind.plotting.logos import draw_letters
from epibind.runtime.jit import Array

_VISIBLE = 0.004
"""Letters under this share of the tallest would be thinner than a pixel."""


def draw_sequence(axes: Axes, letters: Array, heights: Array, first: int = 0) -> None:
    """Draw each letter at its height, upright also where that is negative."""
    sizes = np.abs(heights)
    visible = np.flatnonzero((letters != N) & (sizes > _VISIBLE * sizes.max(initial=0)))
    glyphs = [(letters[at], first + at, min(heights[at], 0), sizes[at]) for at in visible]
    draw_letters(axes, glyphs, 0.9, None)
    axes.set_xlim(first - 0.5, first + len(letters) - 0.5)


def draw_contributions(
    axes: Axes, letters: Array, contributions: Array, first: int = 0, scale: Array | None = None
) -> None:
    """Draw a logo along a sequence, on axes that span the values of `scale` or else its own."""
    draw_sequence(axes, letters, contributions, first)
    scale = contributions if scale is None else scale
    axes.set_ylim(min(1.1 * scale.min(initial=0), -0.02), max(1.1 * scale.max(initial=0), 0.1))
    axes.axhline(0, color=GREY, linewidth=0.6)
    axes.locator_params("y", nbins=3)
