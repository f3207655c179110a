"""Sequence logos and dependency logos."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import CenteredNorm, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.textpath import TextPath

from epibind.genome.alphabet import COMPLEMENT, LETTERS
from epibind.motifs.dependencies import partition_sites
from epibind.motifs.motif import Motif, column_bits, count_letters, plain_frequencies
from epibind.plotting.figure import BLUE, GREY, RED, Plot, panels, plot
from epibind.runtime.jit import Array

COLOURS = ("#109648", "#255c99", "#f0a81c", "#d62839", "#7b2cbf", "#6f4e37")
_LETTER_WIDTH = 0.94
_NAMESPACES = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
_Letter = tuple[Any, Any, float, float]
"""A letter's code, position, bottom and height."""


@cache
def _glyph(code: int) -> Path:
    """Stretched to the unit square."""
    path = TextPath((0, 0), LETTERS[code], 1, FontProperties(family="DejaVu Sans", weight="bold"))
    vertices = np.asarray(path.vertices)
    drawn = vertices[path.codes != Path.CLOSEPOLY]
    return Path((vertices - drawn.min(axis=0)) / np.ptp(drawn, axis=0), path.codes)


def draw_letters(axes: Axes, letters: Iterable[_Letter], width: float, colour: str | None) -> None:
    paths: dict[str, list[Path]] = {}
    for code, position, bottom, height in letters:
        glyph = _glyph(code)
        vertices = np.asarray(glyph.vertices) * [width, height] + [position - width / 2, bottom]
        paths.setdefault(colour or COLOURS[code], []).append(Path(vertices, glyph.codes))
    for fill, parts in paths.items():
        axes.add_artist(PathPatch(Path.make_compound_path(*parts), facecolor=fill, linewidth=0))


def draw_logo(axes: Axes, frequencies: Array) -> None:
    draw_letters(axes, _stacked(frequencies), _LETTER_WIDTH, None)
    axes.set(xlim=(-0.5, len(frequencies) - 0.5), ylim=(0, 2))


def _stacked(frequencies: Array) -> Iterator[_Letter]:
    """M and H take their share of the height of C and G, so methylation adds no bits."""
    heights = frequencies * column_bits(plain_frequencies(frequencies))[:, None]
    for position, column in enumerate(heights):
        order = np.argsort(column)
        for code, top in zip(order, column[order].cumsum(), strict=True):
            if column[code] > 0.008:
                yield code, position, top - column[code], column[code]


def small_logo(motif: Motif, reverse: bool = False) -> Plot:
    """A report holds dozens of these, so their SVG is written without Matplotlib's axes."""
    frequencies = motif.frequencies
    if reverse:
        frequencies = frequencies[::-1, COMPLEMENT[: motif.alphabet.size]]
    width, height = 0.14 * motif.width, 0.55

    def draw() -> Figure:
        figure, (axes,) = panels([height], width=width, left=0, right=0, bottom=0, top=0)
        axes.set_axis_off()
        draw_logo(axes, frequencies)
        return figure

    def write() -> str:
        glyphs = (
            f'<path id="l{code}" fill="{COLOURS[code]}" d="{_outline(code)}"/>'
            for code in range(motif.alphabet.size)
        )
        letters = (
            f'<use xlink:href="#l{code}" transform="matrix({_LETTER_WIDTH} 0 0 {-tall:.3f} '
            f'{at} {2 - bottom:.3f})"/>'
            for code, at, bottom, tall in _stacked(frequencies)
        )
        size = (
            f'width="{72 * width:.1f}pt" height="{72 * height:.1f}pt" viewBox="0 0 {motif.width} 2"'
        )
        body = f"<defs>{''.join(glyphs)}</defs>{''.join(letters)}"
        return f'<svg {_NAMESPACES} {size} preserveAspectRatio="none">{body}</svg>'

    return Plot(draw, write)


@cache
def _outline(code: int) -> str:
    """Give a letter's glyph as SVG path data."""
    verbs = {Path.MOVETO: "M", Path.LINETO: "L", Path.CURVE3: "Q", Path.CURVE4: "C"}
    return "".join(
        verbs[verb] + " ".join(f"{value:.3f}" for value in points) if verb in verbs else "Z"
        for points, verb in _glyph(code).iter_segments(simplify=False)
    )


@plot
def logo_plot(motif: Motif, sensitivity: pl.DataFrame | None = None) -> Figure:
    """The logo and, beneath it, each position's CpG frequency and methylation sensitivity."""
    figure, axes = panels([1.6] if sensitivity is None else [1.6, 0.7, 1.0])
    draw_logo(axes[0], motif.frequencies)
    axes[0].set(ylabel="Bits", yticks=[0, 1, 2])
    axes[0].axvspan(motif.core.start - 0.5, motif.core.stop - 0.5, color="#f1f4f8", zorder=0)
    if sensitivity is not None:
        between, change = (
            sensitivity["position"].to_numpy() + 0.5,
            sensitivity["sensitivity"].to_numpy(),
        )
        _bars(axes[1], between, sensitivity["cpg_frequency"].to_numpy(), [GREY])
        axes[1].set(
            ylabel="Sites with\na CpG", ylim=(0, 1), yticks=[0, 1], yticklabels=["0", "all"]
        )
        _bars(axes[2], between, change, [RED if bits > 0 else BLUE for bits in change])
        limit = max(0.5, 1.1 * np.abs(change).max())
        axes[2].axhline(0, color=GREY, linewidth=0.8)
        axes[2].set(ylabel="Sensitivity\n(bits)", ylim=(-limit, limit))
        axes[2].locator_params("y", nbins=3)
    for panel in axes:
        panel.set(xlim=(-0.5, motif.width - 0.5), xticks=[])
    axes[-1].set(xticks=range(0, motif.width, 2), xlabel="Position in the motif")
    return figure


def _bars(axes: Axes, centres: Array, heights: Array, colours: list[str]) -> None:
    corners = [_box(x - 0.4, 0, 0.8, height) for x, height in zip(centres, heights, strict=True)]
    axes.add_collection(PolyCollection(corners, facecolors=colours, linewidths=0))


def _box(x: float, y: float, width: float, height: float) -> Array:
    return np.array([(x, y), (x + width, y), (x + width, y + height), (x, y + height)])


@plot
def dependency_logo(motif: Motif, sites: Array, changes: Array | None) -> Figure:
    """Blocks of similar sites and, given each site's score `changes`, each block's sensitivity."""
    size = motif.alphabet.size
    blocks = partition_sites(sites, size)
    shares = np.array([len(block) for block in blocks]) / len(sites)
    edges = 1 - np.append(0, shares.cumsum())
    height = min(0.7 + 0.3 * len(blocks), 3.0)
    columns, right = (1, 0.25) if changes is None else (2, 0.95)
    figure, axes = panels([height], columns, right=right, column_gap=0.3)
    boxes, fills, letters = [], [], []
    for block, bottom, share in zip(blocks, edges[1:], shares, strict=True):
        frequencies = count_letters(sites[block], size) / len(block)
        colours = frequencies @ to_rgba_array(COLOURS[:size])
        colours[:, 3] = np.sqrt(np.clip(column_bits(plain_frequencies(frequencies)) / 2, 0, 1))
        fills.append(colours.clip(0, 1))
        boxes += [_box(position - 0.5, bottom, 1, share) for position in range(motif.width)]
        if share > (tall := 0.08 / height) * 1.1:
            clear = np.flatnonzero(frequencies.max(axis=1) > 0.7)
            letters += [
                (frequencies[at].argmax(), at, bottom + (share - tall) / 2, tall) for at in clear
            ]
    axes[0].add_collection(PolyCollection(boxes, facecolors=np.concatenate(fills), linewidths=0))
    draw_letters(axes[0], letters, 0.0095 * columns * motif.width, "white")
    axes[0].set(title="Letters", ylabel="Share of sites", yticks=[0, 0.5, 1])
    if changes is not None:
        means = np.array([changes[block].mean(axis=0) for block in blocks])
        norm = CenteredNorm(halfrange=max(0.5, np.abs(means).max()))
        mesh = axes[1].pcolormesh(np.arange(motif.width), edges, means, norm=norm, cmap="RdBu_r")
        axes[1].set(title="Methylation sensitivity", yticks=[])
        bar = figure.colorbar(mesh, axes[1].inset_axes((1.03, 0, 0.035, 1)), label="Bits")
        bar.ax.locator_params(nbins=3)
    for panel in axes:
        panel.hlines(
            edges[1:-1], -0.5, motif.width - 0.5, color="white" if panel is axes[0] else "#ccd2d9"
        )
        panel.set(xlim=(-0.5, motif.width - 0.5), ylim=(0, 1), xticks=range(0, motif.width, 4))
        panel.set_xlabel("Position in the motif")
    return figure
