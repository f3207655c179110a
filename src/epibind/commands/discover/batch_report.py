"""The page across the data sets of a `discover` sheet."""

import numpy as np
import polars as pl
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from epibind.analysis.discovery.batch import BatchDiscovery
from epibind.commands.discover import batch_text
from epibind.commands.shared.known_text import short_name
from epibind.plotting.figure import BLUE, GREY, INK, PURPLE, RED, panels, plot
from epibind.plotting.logos import small_logo
from epibind.plotting.report import Report

_COLOURS = {
    "inhibits": BLUE,
    "promotes": RED,
    "mixed": PURPLE,
    "avoids": "#7fb2d9",
    "none": INK,
    "undetermined": GREY,
}
_ROWS_PER_COLUMN = 40
_LONGEST_LABEL = 12


def batch_report(batch: BatchDiscovery) -> Report:
    plots, factors = {}, []
    motifs, datasets = batch.motifs, batch.datasets
    by_name = datasets.sort(pl.col("factor").str.to_lowercase(), maintain_order=True)
    for index, rows in enumerate(by_name.partition_by("factor", maintain_order=True), 1):
        if len(best := rows.drop_nulls("auroc").top_k(1, by="auroc")):
            plots[f"factor{index}_logo"] = small_logo(motifs[best["name"][0]][0])
        factors.append(rows.to_dicts())
    profiled = datasets.drop_nulls("sensitivity_min")
    if (profiled["sensitivity_min"] < profiled["sensitivity_max"]).any():
        plots = {"sensitivity_ranges": _ranges(profiled)} | plots
    names = {digest.row["name"]: short_name(digest.identity) for digest in batch.digests}
    context = {"batch": batch, "text": batch_text, "factors": factors, "names": names}
    return Report("discover/batch_report.html", plots, context)


@plot
def _ranges(datasets: pl.DataFrame) -> Figure:
    """Draw a line per data set over its range of sensitivity, most averse factor first."""
    leaning = (pl.col("sensitivity_min") + pl.col("sensitivity_max")).median().over("factor")
    factors = datasets.sort(leaning, "factor", maintain_order=True).partition_by("factor")
    columns = min(-(-len(factors) // _ROWS_PER_COLUMN), 3)
    rows = -(-len(factors) // columns)
    height = (0.3 if columns == 1 else 0.18) * rows + 0.1
    figure, axes = panels([height], columns, left=1.15, column_gap=1.15)
    extremes = np.append(datasets["sensitivity_min", "sensitivity_max"].to_numpy(), [-0.1, 0.1])
    margin = 0.04 * np.ptp(extremes)
    for column, panel in enumerate(axes):
        shown = factors[column * rows : (column + 1) * rows]
        lines = pl.concat(
            rows_of_factor.with_columns(
                y=row - 0.4 + 0.8 * (pl.int_range(pl.len()) + 0.5) / pl.len(),
                thickness=min(3.0, 0.6 * 72 * height / rows / len(rows_of_factor)),
            )
            for row, rows_of_factor in enumerate(shown)
        )
        for row in range(0, len(shown), 2):
            panel.axhspan(row - 0.5, row + 0.5, color="#f1f4f8", linewidth=0, zorder=0)
        panel.axvline(0, color=GREY, linewidth=0.8)
        panel.hlines(
            lines["y"].to_numpy(),
            lines["sensitivity_min"].to_numpy(),
            lines["sensitivity_max"].to_numpy(),
            colors=[_COLOURS[effect] for effect in lines["methylation_effect"]],
            linewidths=lines["thickness"].to_list(),
            capstyle="round",
        )
        panel.set_yticks(range(len(shown)), [_short(each["factor"][0]) for each in shown], size=8.5)
        panel.tick_params(axis="y", length=0)
        panel.set(ylim=(rows - 0.5, -0.5), xlim=(extremes.min() - margin, extremes.max() + margin))
        panel.set_xlabel("Methylation sensitivity (bits)")
    keys = [
        Line2D([], [], color=colour, linewidth=3, label=verdict)
        for verdict, colour in _COLOURS.items()
        if verdict in datasets["methylation_effect"]
    ]
    figure.legend(handles=keys, loc="upper center", ncols=len(keys), borderaxespad=0)
    return figure


def _short(name: str) -> str:
    return name if len(name) <= _LONGEST_LABEL else f"{name[: _LONGEST_LABEL - 1]}…"
