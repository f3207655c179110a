"""The report of `contributions`."""

import numpy as np
import polars as pl
from matplotlib.colors import CenteredNorm
from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter

from epibind.analysis.learning.contributions import SUBSTITUTIONS, Contributions
from epibind.genome.alphabet import METHYL
from epibind.plotting.figure import INK, panels, plot
from epibind.plotting.letter_plots import draw_contributions
from epibind.plotting.report import Report

_SHOWN_REGIONS = 12
_SHOWN_BASES = 120
"""More letters than these across a page cannot be read."""

_MARKED = 4
_LONGEST_LABEL = 30


def contributions_report(result: Contributions) -> Report:
    scores = result.scores.with_row_index("region")
    best = (
        scores.sort("score", descending=True, maintain_order=True).head(_SHOWN_REGIONS).to_dicts()
    )
    figures = {}
    for rank, row in enumerate(best, 1):
        bases, matches = (
            table.filter(region=row["region"]) for table in (result.bases, result.matches)
        )
        figures[f"region{rank}"] = region_plot(_most_telling(bases), matches)
    return Report("contributions/report.html", figures, {"result": result, "regions": best})


def _most_telling(bases: pl.DataFrame) -> pl.DataFrame:
    """Cut a region down to the stretch about its largest contributions."""
    weights = bases["contribution"].to_numpy() ** 2
    centre = np.convolve(weights, np.bartlett(min(_SHOWN_BASES, len(bases))), "same").argmax()
    first = np.clip(centre - _SHOWN_BASES // 2, 0, max(len(bases) - _SHOWN_BASES, 0))
    return bases.slice(int(first), _SHOWN_BASES)


@plot
def region_plot(bases: pl.DataFrame, matches: pl.DataFrame) -> Figure:
    """Draw the motif matches, the logo of contributions, and the map of substitutions."""
    first, last = bases["start"][0] + 1, bases["start"][-1] + 1
    inside = matches.filter(pl.col("start") >= first - 1, pl.col("end") <= last)
    marked = inside.sort(pl.col("contribution").abs(), descending=True, maintain_order=True).head(
        _MARKED
    )
    top = 0.1 + 0.2 * len(marked)
    figure, (logo, changes) = panels([1.2, 0.65], row_gap=0.08, right=0.9, top=top)
    letters = METHYL.encode("".join(bases["base"]))
    draw_contributions(logo, letters, bases["contribution"].to_numpy(), first)
    logo.set(ylabel="Contribution", xticks=[])
    for rank, match in enumerate(marked.iter_rows(named=True)):
        span, height = (match["start"] + 0.5, match["end"] + 0.5), 1.04 + rank * 0.2 / 1.2
        frame, label = (
            logo.get_xaxis_transform(),
            f" {match['motif'][:_LONGEST_LABEL]} ({match['strand']}) ",
        )
        logo.plot(span, (height, height), color=INK, linewidth=2, transform=frame, clip_on=False)
        at, side = (span[1], "left") if sum(span) < first + last else (span[0], "right")
        logo.text(at, height, label, transform=frame, ha=side, va="center")
    effects = bases.select(SUBSTITUTIONS).to_numpy().T
    image = changes.imshow(
        effects,
        cmap="RdBu_r",
        norm=CenteredNorm(halfrange=max(float(np.nanmax(np.abs(effects))), 0.1)),
        aspect="auto",
        interpolation="nearest",
        extent=(first - 0.5, last + 0.5, 3.5, -0.5),
    )
    changes.set(ylabel="If it were", yticks=range(4), yticklabels="ACGT")
    changes.set_xlabel(f"Position in {bases['chrom'][0][:_LONGEST_LABEL]}")
    changes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    bar = figure.colorbar(image, changes.inset_axes((1.015, 0, 0.012, 1)), label="Change")
    bar.ax.locator_params(nbins=3)
    return figure
