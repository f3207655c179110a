"""The report of `activity`."""

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from epibind.analysis.activity.activity import Activity
from epibind.analysis.activity.testing import FDR
from epibind.commands.activity import text
from epibind.plotting.figure import BLUE, GREY, INK, RED, panels, plot
from epibind.plotting.report import Report

_ROWS = 25
_NAMED_SAMPLES = 40
_MOTIFS_FOR_A_SHIFT = 5


def activity_report(result: Activity) -> Report:
    plots = {"heat_map": _heat_map(result)} if result.activity.width > 2 else {}
    contrasts = result.tests.partition_by("contrast")
    plots |= {f"volcano{index}": _volcano(tests) for index, tests in enumerate(contrasts, 1)}
    similar = result.motifs.group_by("group").agg(alike="motif")
    top = text.leading_tests(result).head(_ROWS).join(similar, "group", maintain_order="left")
    context = {
        "result": result,
        "top": top.to_dicts(),
        "volcanoes": len(contrasts),
    }
    return Report("activity/report.html", plots, context)


@plot
def _heat_map(result: Activity) -> Figure:
    """Draw the leading motifs or, without tests, the most variable, less the average motif."""
    scored = (result.motifs["sites"] > 0).to_numpy()
    values = result.activity[:, 1:].to_numpy()[scored]
    motifs = result.motifs.filter(scored).with_row_index()
    values = values - values.mean(axis=1, keepdims=True)
    if len(values) >= _MOTIFS_FOR_A_SHIFT:
        values = values - np.median(values, axis=0)
    ranked = motifs.sort(-pl.Series(values.var(axis=1)) * pl.col("sites"))
    if len(result.tests):
        ranked = result.tests.select("motif").join(motifs, "motif", maintain_order="left")
    shown = ranked.unique("group", keep="first", maintain_order=True).head(_ROWS)
    values = values[shown["index"].to_numpy()]
    values /= np.maximum(values.std(axis=1, keepdims=True), 1e-9)
    term = result.design.tested if result.design else None
    order = np.argsort(values[0]) if term is None else term.arg_sort().to_numpy()
    named = len(order) <= _NAMED_SAMPLES
    figure, (axes,) = panels(
        [0.2 * len(shown) + 0.4], left=2.5, right=1.1, bottom=1.4 if named else 0.55
    )
    image = axes.imshow(
        values[:, order], "RdBu_r", aspect="auto", interpolation="none", vmin=-2.5, vmax=2.5
    )
    axes.set_yticks(range(len(shown)), [name[:30] for name in shown["motif"]], fontsize=8.5)
    names = [result.activity.columns[1 + at][:20] for at in order] if named else []
    axes.set_xticks(range(len(names)), names, rotation=90, fontsize=8)
    axes.set_xlabel("" if named else "Samples" if term is None else f"Samples, by {term.name}")
    if term is not None and not term.dtype.is_numeric():
        first = 0
        for count, level in term.sort().rle().struct.unnest().rows():
            axes.axvline(first - 0.5, color=INK, linewidth=1)
            axes.text(
                first + count / 2 - 0.5,
                1.01,
                level,
                transform=axes.get_xaxis_transform(),
                ha="center",
                va="bottom",
            )
            first += count
    figure.colorbar(
        image, axes.inset_axes((1.02, 0, 0.025, 1)), label="Standard deviations", ticks=[-2, 0, 2]
    )
    return figure


@plot
def _volcano(tests: pl.DataFrame) -> Figure:
    figure, (axes,) = panels([3.2], width=7, right=1.2)
    points = tests.with_columns(x=100 * pl.col("effect"), y=-pl.col("p_value").log10())
    colours = [
        GREY if q > FDR else RED if x > 0 else BLUE for q, x in points["q_value", "x"].rows()
    ]
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.scatter(points["x"], points["y"], 16, colours, linewidths=0)
    named = points.filter(pl.col("q_value") <= FDR).unique(
        "group", keep="first", maintain_order=True
    )
    for motif, x, y in named.head(8)["motif", "x", "y"].rows():
        axes.annotate(
            motif.split()[-1][:20], (x, y), (5, 2), textcoords="offset points", fontsize=8.5
        )
    axes.set(
        title=tests["contrast"][0],
        xlabel="Loss of methylation, beyond similar CpGs (percentage points)",
        ylabel="Evidence (-log10 p)",
    )
    return figure
