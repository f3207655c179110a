"""A methylome's levels, and methylation in and around sites."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import betainc

from epibind.analysis.methylation.effect import MethylationEffect
from epibind.genome.methylome import Methylome
from epibind.plotting.figure import BLUE, GREY, INK, PURPLE, panels, plot
from epibind.stats.estimates import Z_95, Estimate


@plot
def cutoff_plot(methylome: Methylome) -> Figure:
    figure, (axes,) = panels([2.2], width=6.5)
    counts = methylome.histogram
    edges = np.linspace(0, 1, len(counts) + 1)
    axes.stairs(counts / counts.sum(), edges, fill=True, color="#d5dae1", label="CpGs")
    if mixture := methylome.mixture:
        components = zip(mixture.weights, mixture.alphas, mixture.betas, strict=True)
        looks = ("Unmethylated, fitted", BLUE), ("Methylated, fitted", PURPLE)
        for (weight, alpha, beta), (label, colour) in zip(components, looks, strict=True):
            shares = weight * np.diff(betainc(alpha, beta, edges))
            axes.plot((edges[1:] + edges[:-1]) / 2, shares, color=colour, label=label)
    axes.axvline(
        methylome.cutoff, color=INK, linestyle="--", label=f"Cut-off: {methylome.cutoff:g}"
    )
    axes.set(xlabel="Methylation level", ylabel="Share of CpGs", xlim=(0, 1))
    axes.set_ylim(0, 1.45 * axes.get_ylim()[1])
    axes.legend(loc="upper center", ncols=2, frameon=True, edgecolor="white", framealpha=1)
    return figure


@plot
def effect_plot(effect: MethylationEffect) -> Figure:
    figure, (region, site) = panels([1.7], 2)
    groups = [("Bound sites", effect.bound, PURPLE), ("Unbound matches", effect.unbound, GREY)]
    for index, (label, group, colour) in enumerate(groups):
        if group:
            _bar(region, index, group.region, colour, label)
            _bar(site, 0.8 * index - 0.4, group.core, colour, label)
            _bar(site, 0.8 * index + 1.8, group.beside, colour, label)
    region.set(
        title="The region: CpGs around all matches", xlim=(-0.7, 1.7), ylabel="Methylation level"
    )
    region.set_xticks([0, 1], [label for label, _, _ in groups])
    site.set(title="The site: matches with a CpG in the core", xlim=(-1.1, 3.3))
    site.set_xticks([0, 2.2], ["In the core", "Just beside it"])
    for axes in (region, site):
        axes.set(ylim=(0, 1.05), yticks=[0, 0.5, 1], yticklabels=["0", "50%", "100%"])
    return figure


def _bar(axes: Axes, place: float, estimate: Estimate | None, colour: str, label: str) -> None:
    if estimate:
        axes.bar(place, estimate.value, 0.7, yerr=Z_95 * estimate.error, color=colour, label=label)
    else:
        axes.text(place, 0.03, "too few", color=colour, horizontalalignment="center")
