"""The report of `call-peaks`."""

from itertools import combinations

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from epibind.analysis.peaks.regions import REACH
from epibind.analysis.peaks.result import Calls
from epibind.analysis.peaks.shapes import DISTANCES
from epibind.commands.call_peaks import text
from epibind.plotting.figure import BLUE, GREY, RED, panels, plot
from epibind.plotting.logos import small_logo
from epibind.plotting.report import Report
from epibind.stats.folds import evenly_spaced

_MOST_POINTS = 2000
_MOST_PANELS = 6


def calls_report(calls: Calls) -> Report:
    plots = {f"{motif.id}_logo": small_logo(motif) for motif in calls.motifs}
    pairs = [
        (first, second)
        for own in calls.replicates.partition_by("condition")
        for first, second in combinations(own["sample"], 2)
    ]
    agreement = [
        (*pair, _correlation(calls.counts, pair), _correlation(calls.window_counts, pair))
        for pair in pairs
    ]
    comparisons = calls.differential.partition_by("a", "b")[:_MOST_PANELS]
    if len(calls.events):
        plots |= {"shapes": _shapes(calls), "top_events": _top_events(calls)}
        plots |= {"agreement": _agreement(calls, pairs[0])} if pairs else {}
        plots |= {
            f"ma{index}": _ma_plot(own, calls.settings.fdr)
            for index, own in enumerate(comparisons, 1)
        }
    context = {
        "calls": calls,
        "text": text,
        "agreement": agreement,
        "comparisons": len(comparisons),
    }
    return Report("call_peaks/report.html", plots, context)


def _correlation(counts: pl.DataFrame, pair: tuple[str, str]) -> float | None:
    first, second = np.log1p(counts[list(pair)].to_numpy().T)
    return (
        float(np.corrcoef(first, second)[0, 1])
        if len(first) > 2 and first.std() * second.std()
        else None
    )


@plot
def _shapes(calls: Calls) -> Figure:
    figure, (axes,) = panels([2.3], right=2.2)
    for name, shape in zip(calls.replicates["sample"], calls.shapes, strict=True):
        (line,) = axes.plot(DISTANCES, 100 * shape, label=name[:22], linewidth=1.3)
        axes.plot(-DISTANCES, 100 * shape, color=line.get_color(), linewidth=1, linestyle=":")
    axes.set(
        xlabel="Distance from the event (bp)", ylabel="Reads per base (%)", xlim=(-REACH, REACH)
    )
    axes.legend(handles=axes.lines[:24:2], loc="upper left", bbox_to_anchor=(1, 1.05))
    return figure


@plot
def _agreement(calls: Calls, pair: tuple[str, str]) -> Figure:
    figure, axes = panels([2.5], 2, width=7.5, column_gap=1.0)
    rows = evenly_spaced(len(calls.counts), _MOST_POINTS // 2)
    for panel, counts, title in zip(
        axes,
        (calls.counts, calls.window_counts),
        ("Assigned reads", "All reads within 100 bp"),
        strict=True,
    ):
        panel.plot(
            *np.log2(counts[list(pair)].to_numpy()[rows].T + 1),
            ".",
            color=BLUE,
            alpha=0.3,
            markeredgewidth=0,
        )
        panel.set(title=title, xlabel=f"{pair[0]}, log2", ylabel=f"{pair[1]}, log2")
        panel.locator_params(nbins=4)
    return figure


@plot
def _ma_plot(pairs: pl.DataFrame, fdr: float) -> Figure:
    figure, (axes,) = panels([2.7], width=7)
    points = pairs[evenly_spaced(len(pairs), 2 * _MOST_POINTS)]
    differs, fold = pl.col("q_value") <= fdr, pl.col("log2_fold")
    for kind, colour in (
        (~differs, GREY),
        (differs & (fold > 0), RED),
        (differs & (fold < 0), BLUE),
    ):
        own = points.filter(kind)
        axes.plot(
            np.log2(own["mean_reads"] + 1),
            own["log2_fold"],
            ".",
            color=colour,
            alpha=0.55 if len(points) > 500 else 1,
            markersize=5 if len(points) > 500 else 9,
            markeredgewidth=0,
        )
    axes.axhline(0, color=GREY, linewidth=0.8)
    axes.set(
        title=f"{pairs['a'][0]} over {pairs['b'][0]}",
        xlabel="Mean reads, log2",
        ylabel="Fold, log2",
    )
    return figure


@plot
def _top_events(calls: Calls) -> Figure:
    events, conditions = calls.top_reads.partition_by("event"), calls.conditions[:_MOST_PANELS]
    figure, axes = panels([1.0] * len(conditions), len(events), column_gap=0.55, left=1.0)
    edges = np.arange(-REACH, REACH + 1, 5)
    for column, reads in enumerate(events):
        heights = [
            [
                sign * np.histogram(reads.filter(condition=name, sign=sign)["offset"], edges)[0]
                for sign in (1, -1)
            ]
            for name in conditions
        ]
        limit = np.abs(heights).max()
        for row, strands in enumerate(heights):
            panel = axes[row * len(events) + column]
            for values, colour in zip(strands, (RED, BLUE), strict=True):
                panel.stairs(values, edges, fill=True, color=colour)
            last = row == len(conditions) - 1
            panel.set(
                ylim=(-limit, limit),
                xticks=[-200, 0, 200] * last,
                ylabel=conditions[row][:14] * (column == 0),
            )
            panel.set_yticks([-limit, limit], [str(limit)] * 2)
        axes[column].set_title(reads["event"][0])
    return figure
