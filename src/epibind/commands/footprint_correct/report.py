"""The report on a sample's bias and its correction."""

import numpy as np
from matplotlib.figure import Figure

from epibind.analysis.footprints.correction import LOGO_REACH, TRACKS, Correction
from epibind.commands.footprint_correct import text
from epibind.genome.tiles import tiles
from epibind.plotting.figure import BLUE, GREY, PURPLE, RED, panels, plot
from epibind.plotting.logos import COLOURS
from epibind.plotting.report import Report

_SHOWN = 300
_DEEP = 0.9
"""The quantile of depth that is shown. Far above it lie the pile-ups of rDNA and telomeres."""


def correction_report(correction: Correction) -> Report:
    plots = {"bias": bias_plot(correction), "example": example_plot(correction)}
    return Report("footprint_correct/report.html", plots, {"correction": correction, "text": text})


@plot
def bias_plot(correction: Correction) -> Figure:
    figure, axes = panels([2.0], 2)
    limit = max(1.15 * np.abs(correction.letter_excess).max(), 0.2)
    for panel, excess, title in zip(
        axes, correction.letter_excess, ("Before", "After"), strict=True
    ):
        for letter, colour, values in zip("ACGT", COLOURS, excess.T, strict=False):
            panel.plot(range(-LOGO_REACH, LOGO_REACH + 1), values, color=colour, label=letter)
        panel.set(
            title=f"{title} correction", xlabel="Position from the cut (bp)", ylim=(-limit, limit)
        )
    axes[0].set_ylabel("Excess of the letter (log2)")
    axes[1].legend(ncols=4, loc="upper center")
    return figure


@plot
def example_plot(correction: Correction) -> Figure:
    regions = correction.regions
    pieces = tiles(regions, _SHOWN) if len(regions) else correction.territory.pieces(_SHOWN)
    depths = correction.cuts.count(pieces)
    chrom, start, end = pieces["chrom", "start", "end"].row(
        int(np.argsort(depths)[int(_DEEP * len(depths))])
    )
    table, edges = correction.table(chrom, start, end), np.arange(end - start + 1)
    figure, axes = panels([0.8] * len(TRACKS))
    for panel, track, colour in zip(axes, TRACKS, (GREY, RED, BLUE, PURPLE), strict=True):
        panel.stairs(table[track], edges, fill=True, color=colour)
        panel.set(ylabel=track.capitalize(), xlim=(0, end - start))
        panel.tick_params(labelbottom=panel is axes[-1])
    axes[1].set_ylim(axes[0].get_ylim())
    axes[-1].set_xlabel(f"Position from {chrom}:{start:,} (bp)")
    return figure
