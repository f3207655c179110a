"""The figures of a motif's section on methylation, which methylation.html shows."""

from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from epibind.analysis.methylation.binding import MethylationEffect
from epibind.analysis.methylation.positions import PositionEffect
from epibind.analysis.methylation.profiles import LEVEL_BINS
from epibind.analysis.methylation.surroundings import RINGS
from epibind.analysis.methylation.verdict import Verdict
from epibind.plotting.figure import BLUE, GREY, INK, PURPLE, RED, Plot, panels, plot
from epibind.plotting.logos import draw_logo, logo_plot
from epibind.runtime.jit import Array
from epibind.stats.estimates import Z_95, mean_estimate

_COLOURS = {Verdict.INHIBITS: BLUE, Verdict.PROMOTES: RED}
_LEGEND: dict[str, Any] = {"loc": "center left", "bbox_to_anchor": (1, 0.5), "handletextpad": 0.3}
_APART = 0.2
_HALF_PAGE = 4.4


def methylation_figures(effect: MethylationEffect) -> dict[str, Plot]:
    """Name each figure after its motif's id."""
    figures = {"methylation": _main_plot(effect) if effect.shown else logo_plot(effect.motif)}
    if effect.by_distance:
        figures["surroundings"] = _surroundings_plot(effect)
    if effect.bound_by_level is not None:
        figures["bound_by_level"] = _share_plot(effect)
    if effect.sensitivity["sensitivity"].abs().sum() > 0:
        figures["sensitivity"] = logo_plot(effect.motif, effect.sensitivity)
    return {f"{effect.motif.id}_{name}": figure for name, figure in figures.items()}


@plot
def _main_plot(effect: MethylationEffect) -> Figure:
    """Draw the logo and, under each CpG, its levels and its effect."""
    estimated = [position for position in effect.shown if position.own]
    if effect.judgement.is_blind:  # its zeros would read as "no effect"
        estimated = []
    heights = [1.3, 1.2, 1.4] if estimated else [1.3, 1.2]
    figure, axes = panels(heights, left=0.95, right=1.75, top=0.15, row_gap=0.25)
    draw_logo(axes[0], effect.motif.frequencies)
    axes[0].set(ylabel="Bits", yticks=[0, 1, 2])
    _draw_levels(axes[1], effect.shown)
    if estimated:
        _draw_effects(axes[2], estimated, effect.judgement.by_position)
    width = effect.motif.width
    for panel in axes:
        panel.set(xlim=(-0.5, width - 0.5), xticks=[])
        for position in effect.judgement.deciding:
            span = position.position - 0.48, position.position + 1.48
            panel.axvspan(*span, color="#f1f4f8", linewidth=0, zorder=0)
    axes[-1].set(xticks=range(0, width, 1 + width // 25), xlabel="Position in the motif")
    return figure


def _draw_levels(axes: Axes, positions: list[PositionEffect]) -> None:
    groups = {
        "Bound sites": (PURPLE, -_APART, [_site_levels(each) for each in positions]),
        "Unbound matches": (GREY, _APART, [each.unbound_levels for each in positions]),
        "CpGs just beside": (GREY, _APART, [_flank_levels(each) for each in positions]),
    }
    centres = np.array([each.position + 0.5 for each in positions])
    for label, (colour, shift, levels) in groups.items():
        _draw_means(axes, centres + shift, levels, fmt="o", color=colour, label=label)
    for centre, each in zip(centres, positions, strict=True):
        count = f"{len(_site_levels(each)):,}"
        axes.text(centre, 1.1, count, color=PURPLE, fontsize=7.5, horizontalalignment="center")
    axes.text(
        1.01, 1.03, "Bound sites with this CpG", color=PURPLE, size=7.5, transform=axes.transAxes
    )
    _label_levels(axes, "Methylation\nof the CpG")
    axes.legend(**_LEGEND)


def _draw_means(axes: Axes, places: Array, levels: list[Array], **style: Any) -> None:
    if known := [at for at, values in enumerate(levels) if len(values) > 1]:
        means = [mean_estimate(levels[at]) for at in known]
        errors = [Z_95 * mean.error for mean in means]
        axes.errorbar(places[known], [mean.value for mean in means], errors, **style)


def _label_levels(axes: Axes, label: str) -> None:
    axes.set(ylabel=label, ylim=(-0.07, 1.07), yticks=[0, 0.5, 1])
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def _site_levels(position: PositionEffect) -> Array:
    """Beside flanks, show only the sites that have some: lone CpGs are the most methylated."""
    return position.bound_levels if position.flanks is None else position.flanks.site_levels


def _flank_levels(position: PositionEffect) -> Array:
    return np.zeros(0) if position.flanks is None else position.flanks.levels


def _draw_effects(axes: Axes, positions: list[PositionEffect], calls: dict[int, Verdict]) -> None:
    for each in positions:
        centre, colour = each.position + 0.5, _COLOURS.get(calls[each.position], INK)
        if each.own:
            at = centre - _APART if each.total else centre
            axes.errorbar(at, each.own.value, Z_95 * each.own.error, fmt="o", color=colour)
        if each.total:
            error = Z_95 * each.total.error
            axes.errorbar(centre + _APART, each.total.value, error, fmt="o", color=GREY, mfc="w")
    axes.axhline(0, color=GREY, linewidth=0.8)
    low, high = axes.get_ylim()
    axes.set(ylabel="Site over flanks\n(log2 odds)", ylim=(min(low, -2), max(high, 2)))
    axes.locator_params("y", nbins=5)
    if positions[0].total:
        axes.set_ylabel("Effect on binding\n(log2 odds)")
        axes.plot([], [], "o", color=INK, label="The site's own part")
        axes.plot([], [], "o", color=GREY, mfc="w", label="Total, with the\nregion's part")
        axes.legend(**_LEGEND)


@plot
def _surroundings_plot(effect: MethylationEffect) -> Figure:
    figure, (axes,) = panels([1.7], width=_HALF_PAGE)
    styles = [(PURPLE, "Bound sites"), (GREY, "Unbound matches")]
    places = np.arange(1 + len(RINGS))
    for levels, (colour, label) in zip(effect.by_distance, styles, strict=True):
        _draw_means(axes, places, levels, fmt="o-", color=colour, label=label)
    rings = [f"{inner + 1}-{outer}" for inner, outer in pairwise((0, *RINGS))]
    names = [f"Position {effect.judgement.deciding[0].position}", *rings]
    reached = 1 + max(at for at, levels in enumerate(effect.by_distance[0]) if len(levels))
    axes.set_xticks(places[:reached], names[:reached], fontsize=8.5)
    axes.set(xlabel="Distance from the site (bp)", xlim=(-0.4, reached - 0.6))
    _label_levels(axes, "Methylation")
    axes.legend(loc="lower left", bbox_to_anchor=(0, 0.98), ncols=2)
    return figure


@plot
def _share_plot(effect: MethylationEffect) -> Figure:
    table = effect.bound_by_level
    assert table is not None
    figure, (axes,) = panels([1.7], width=_HALF_PAGE)
    levels, shares = table["level"].to_numpy(), table["share"].to_numpy()
    bars = axes.bar(levels, shares, 0.92 / LEVEL_BINS, color=PURPLE)
    rows = table.select("share", "bound", "unbound").iter_rows()
    labels = [f"{_percent(share)}\nn = {bound + unbound:,}" for share, bound, unbound in rows]
    axes.bar_label(bars, labels, fontsize=7.5)
    position = effect.judgement.deciding[0].position
    axes.set(xlabel=f"Methylation of the CpG at position {position}", ylabel="Matches bound")
    axes.set(xlim=(0, 1), ylim=(0, 1.05 * max(shares.max(), 1e-4)))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    axes.locator_params("y", nbins=4)
    return figure


def _percent(share: float) -> str:
    return f"{float(f'{100 * share:.2g}'):g}%"
