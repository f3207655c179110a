"""The figures of the sections on known motifs, spacing and genes, in `known_sections.html`."""

import numpy as np
from matplotlib.figure import Figure

from epibind.analysis.enrichment.annotation import PROMOTER_REACH, PeakGenes
from epibind.analysis.enrichment.context import MotifContext
from epibind.analysis.enrichment.known import KnownEnrichment
from epibind.analysis.enrichment.spacing import Orientation, Spacing
from epibind.plotting.figure import BLUE, GREY, RED, Plot, panels, plot
from epibind.plotting.logos import small_logo

_GROUPS_DRAWN = 8
_SPACINGS_DRAWN = 3
_DISTANCES = {1: "10 bp", 2: "100 bp", 3: "1 kb", 4: "10 kb", 5: "100 kb", 6: "1 Mb"}


def known_figures(known: KnownEnrichment, prefix: str = "known") -> dict[str, Plot]:
    groups = enumerate(known.groups[:_GROUPS_DRAWN], 1)
    return {f"{prefix}{number}": small_logo(group.motif) for number, group in groups}


def context_figures(context: MotifContext) -> dict[str, Plot]:
    figures = known_figures(context.known)
    if len(context.spacing.table):
        figures["spacing"] = _spacing_plot(context.spacing)
    if context.genes:
        figures["gene_distances"] = _distance_plot(context.genes)
    return figures


@plot
def _spacing_plot(spacing: Spacing) -> Figure:
    kinds = spacing.table.group_by("first", "second", "side", "strand", maintain_order=True)
    shown = list(kinds)[:_SPACINGS_DRAWN]
    figure, axes = panels([1.2] * len(shown), row_gap=0.65)
    for panel, ((first, second, side, strand), rows) in zip(axes, shown, strict=True):
        counts = spacing.histograms[first, second][Orientation(side, strand)]
        preferred = np.isin(np.arange(len(counts)), rows["gap"])
        for heights, colour in ((counts, GREY), (counts * preferred, RED)):
            panel.stairs(heights, np.arange(len(counts) + 1) - 0.5, fill=True, color=colour)
        title = f"{first} with {second}: {rows['pattern'][0]}"
        panel.set(title=title, ylabel="Peaks", xlim=(-0.5, len(counts) - 0.5))
        panel.locator_params("y", nbins=3, integer=True)
    axes[-1].set_xlabel("Bases between the two sites")
    return figure


@plot
def _distance_plot(genes: PeakGenes) -> Figure:
    figure, (axes,) = panels([1.4])
    edges = np.arange(2, 27) / 4
    distances = np.log10(genes.table["distance"].drop_nulls().abs().to_numpy() + 0.5)
    counts = np.histogram(distances.clip(edges[0], edges[-1]), edges)[0]
    near = edges[:-1] < np.log10(PROMOTER_REACH)
    axes.stairs(counts * near, edges, fill=True, color=BLUE, label="Promoter")
    axes.stairs(counts * ~near, edges, fill=True, color=GREY, label="Distal")
    axes.set_xticks(list(_DISTANCES), list(_DISTANCES.values()))
    axes.set(xlabel="From the summit to the nearest gene's start", ylabel="Peaks")
    axes.legend(loc="upper left")
    return figure
