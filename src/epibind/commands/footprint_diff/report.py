"""The report on footprints across conditions."""

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from epibind.analysis.footprints.differential import FootprintDifferences
from epibind.commands.footprint_diff import text
from epibind.plotting.figure import BLUE, GREY, RED, panels, plot
from epibind.plotting.logos import small_logo
from epibind.plotting.report import Report

_MOST_PAIRS, _MOST_ROWS, _MOST_LABELS = 10, 30, 6


def differences_report(found: FootprintDifferences) -> Report:
    leaders = text.group_leaders(found)
    pairs = found.panel.pairs[:_MOST_PAIRS]
    plots = {
        f"volcano{number}": volcano_plot(
            found.factors.filter(a=a, b=b), leaders.filter(a=a, b=b), found.fdr
        )
        for number, (a, b) in enumerate(pairs, 1)
    }
    rows = leaders.head(_MOST_ROWS).to_dicts()
    plots |= {
        f"logo{number}": small_logo(found.motifs[row["motif"]])
        for number, row in enumerate(rows, 1)
    }
    context = {"found": found, "text": text, "rows": rows, "pairs": pairs}
    return Report("footprint_diff/report.html", plots, context)


@plot
def volcano_plot(factors: pl.DataFrame, leaders: pl.DataFrame, fdr: float) -> Figure:
    figure, (axes,) = panels([3.2])
    effects, heights = factors["effect"].to_numpy(), -np.log10(factors["p_value"].to_numpy())
    colours = np.where(factors["q_value"] < fdr, np.where(effects > 0, RED, BLUE), GREY)
    axes.scatter(effects[::-1], heights[::-1], 14, list(colours[::-1]), linewidths=0, alpha=0.8)
    limit = 1.1 * max(
        np.abs(effects[heights > 1]).max(initial=0), np.quantile(np.abs(effects), 0.98), 0.1
    )
    top, taken = 1.1 * max(heights.max(), 4), {True: np.inf, False: np.inf}
    for motif, effect, p_value in leaders["motif", "effect", "p_value"].head(_MOST_LABELS).rows():
        right = effect > 0
        taken[right] = min(-np.log10(p_value), taken[right] - top / 16)  # so that labels stay apart
        axes.annotate(
            motif[:30],
            (effect, -np.log10(p_value)),
            (effect + limit * (0.04 if right else -0.04), taken[right]),
            ha="left" if right else "right",
            va="center",
            arrowprops={"arrowstyle": "-", "color": GREY, "linewidth": 0.5},
        )
    a, b = factors["a", "b"].row(0)
    axes.axvline(0, color=GREY, linewidth=0.6)
    axes.set(xlim=(-1.45 * limit, 1.45 * limit), ylim=(-0.03 * top, top), ylabel="-log10 p-value")
    axes.set(
        title=f"{a} against {b}",
        xlabel=f"Effect (log2): more bound in {b} to the left, in {a} to the right",
    )
    return figure
