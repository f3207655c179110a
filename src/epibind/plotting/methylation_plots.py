"""A methylome's levels, and the cut-off between the letters CG and MH."""

import numpy as np
from matplotlib.figure import Figure
lazy from scipy.special import betainc

from epibind.genome.methylome import Methylome
from epibind.plotting.figure import BLUE, INK, PURPLE, panels, plot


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
