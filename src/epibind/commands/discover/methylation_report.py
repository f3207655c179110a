"""The figures of a motif's section on methylation, which methylation.html shows."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from epibind.analysis.methylation.binding import LEVEL_BINS, MethylationEffect
from epibind.analysis.methylation.positions import PositionEffect
from epibind.analysis.methylation.verdict import Verdict
from epibind.plotting.figure import BLUE, GREY, INK, PURPLE, RED, Plot, panels, plot
from epibind.plotting.logos import draw_logo, logo_plot
from epibind.stats.estimates import Z_95

_COLOURS = {Verdict.INHIBITS: BLUE, Verdict.PROMOTES: RED}
_LEGEND: dict[str, Any] = {"loc": "center left", "bbox_to_anchor": (1, 0.5), "handletextpad": 0.3}
_APART = 0.2


def methylation_figures(effect: MethylationEffect) -> dict[str, Plot]:
    """Name each figure after its motif's id."""
    figures = {"methylation": _main_plot(effect) if effect.shown else logo_plot(effect.motif)}
    if effect.bound_by_level is not None:
        figures["bound_by_level"] = _share_plot(effect)
    if effect.sensitivity["sensitivity"].abs().sum() > 0:
        figures["sensitivity"] = logo_plot(effect.motif, effect.sensitivity)
    return {f"{effect.motif.id}_{name}": figure for name, figure in figures.items()}


@plot
def _main_plot(effect: MethylationEffect) -> Figure:
    """Draw the logo and, under each CpG, its levels and its effect."""
    estimated = [position for position in effect.shown if position.own]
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
            span = position.position - 0.5, position.position + 1.5
            panel.axvspan(*span, color="#f1f4f8", linewidth=0, zorder=0)
    axes[-1].set(xticks=range(0, width, 1 + width // 25), xlabel="Position in the motif")
    return figure


def _draw_levels(axes: Axes, positions: list[PositionEffect]) -> None:
    groups = {
        "Bound sites": (PURPLE, -_APART, [each.bound_levels for each in positions]),
        "Unbound matches": (GREY, _APART, [each.unbound_levels for each in positions]),
        "CpGs just beside": (GREY, _APART, [_flank_levels(each) for each in positions]),
    }
    centres = np.array([each.position + 0.5 for each in positions])
    for label, (colour, shift, levels) in groups.items():
        if known := [at for at, values in enumerate(levels) if len(values) > 1]:
            means = [levels[at].mean() for at in known]
            errors = [Z_95 * levels[at].std(ddof=1) / np.sqrt(len(levels[at])) for at in known]
            axes.errorbar(centres[known] + shift, means, errors, fmt="o", color=colour, label=label)
    for centre, each in zip(centres, positions, strict=True):
        count = f"{len(each.bound_levels):,}"
        axes.text(centre, 1.1, count, color=PURPLE, fontsize=7.5, horizontalalignment="center")
    axes.set(ylabel="Methylation\nof the CpG", ylim=(-0.07, 1.07), yticks=[0, 0.5, 1])
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(**_LEGEND)


def _flank_levels(position: PositionEffect) -> np.ndarray:
    return np.zeros(0) if position.flanks is None else position.flanks.levels


def _draw_effects(axes: Axes, positions: list[PositionEffect], calls: dict[int, Verdict]) -> None:
    handles = {}
    for each in positions:
        own_label = (
            "The site's own part" if each.flanks is None else "Site against the\nCpGs beside it"
        )
        colour = _COLOURS.get(calls[each.position], INK)
        marks = ((own_label, each.own, -_APART, colour, colour),)
        for label, estimate, shift, edge, fill in (
            *marks,
            ("Total", each.total, _APART, GREY, "w"),
        ):
            if estimate:
                at = each.position + 0.5 + (shift if each.total else 0)
                error = Z_95 * estimate.error
                axes.errorbar(at, estimate.value, error, fmt="o", color=edge, mfc=fill)
                handles[label] = (INK, INK) if fill != "w" else (edge, fill)
    for label, (edge, fill) in handles.items():
        axes.plot([], [], "o", color=edge, mfc=fill, label=label)
    axes.axhline(0, color=GREY, linewidth=0.8)
    low, high = axes.get_ylim()
    axes.set(ylabel="Effect on binding\n(log2 odds)", ylim=(min(low, -2), max(high, 2)))
    axes.locator_params("y", nbins=5)
    axes.legend(**_LEGEND)


@plot
def _share_plot(effect: MethylationEffect) -> Figure:
    table = effect.bound_by_level
    assert table is not None
    figure, (axes,) = panels([1.7], width=5.5, left=0.95)
    levels, shares = table["level"].to_numpy(), table["share"].to_numpy()
    bars = axes.bar(levels, shares, 0.92 / LEVEL_BINS, color=PURPLE)
    counts = table.select("bound", "unbound").iter_rows()
    axes.bar_label(bars, [f"n = {bound + unbound:,}" for bound, unbound in counts], fontsize=8)
    position = effect.judgement.deciding[0].position
    axes.set(xlabel=f"Methylation of the CpG at position {position}", ylabel="Matches bound")
    axes.set(xlim=(0, 1), ylim=(0, 1.15 * max(shares.max(), 1e-4)))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    axes.locator_params("y", nbins=4)
    return figure
