"""The report of `call-peaks`."""

from itertools import combinations

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from epibind.analysis.peaks.coverage import HEAT_MAP_EDGES
from epibind.analysis.peaks.result import Calls
from epibind.genome.reads import PAIR_LIMITS, ReadKind
from epibind.plotting.figure import BLUE, GREY, INK, PURPLE, RED, WIDTH, Plot, panels, plot
from epibind.plotting.logos import small_logo
from epibind.plotting.report import Report
from epibind.stats.folds import evenly_spaced

_MOST_POINTS = 2000
_MOST_PANELS = 6
_MOST_LABELS = 12
_PAIR_LABELS = {
    ReadKind.SHORT_PAIR: f"Fragments under {PAIR_LIMITS[0]} bp",
    ReadKind.NUCLEOSOMAL_PAIR: f"{PAIR_LIMITS[0]} to {PAIR_LIMITS[1] - 1} bp",
    ReadKind.LONG_PAIR: f"{PAIR_LIMITS[1]} bp or more",
}
_LEFT_OUT = {
    "duplicates": "Duplicates",
    "reads_off_the_genome": "Off the genome",
    "blacklisted": "Blacklisted",
    "outside_size_range": "Other lengths",
    "spike_in_reads": "Spike-in",
}


def calls_report(calls: Calls) -> Report:
    pairs = [
        pair
        for condition in calls.replicates.partition_by("condition")
        for pair in combinations(condition["sample"], 2)
    ]
    comparisons = calls.differential.partition_by("a", "b")[:_MOST_PANELS]
    plots: dict[str, Plot] = {}
    if len(calls.events):
        plots["heat_map"] = _heat_map(calls)
        for index, rows in enumerate(comparisons, 1):
            plots[f"ma{index}"] = _ma_plot(rows, calls.settings.fdr)
        plots |= {f"{motif.id}_logo": small_logo(motif) for motif in calls.motifs}
        plots |= {"shapes": _shapes(calls), "top_events": _top_events(calls)}
        if pairs:
            plots["agreement"] = _agreement(calls, pairs[0])
    context = {
        "calls": calls,
        "agreement": [
            (*pair, _correlation(calls.counts, pair), _correlation(calls.window_counts, pair))
            for pair in pairs
        ],
        "comparisons": len(comparisons),
        "left_out": {name: said for name, said in _LEFT_OUT.items() if any(calls.replicates[name])},
        "scales": {
            name: said
            for name, said in (("control_scale", "Control's scale"), ("size_factor", "Size factor"))
            if any(calls.replicates[name])
        },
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
def _heat_map(calls: Calls) -> Figure:
    """Show the events by falling strength, those of each condition apart from the rest."""
    conditions = calls.conditions[:_MOST_PANELS]
    events = calls.events.select(
        "chrom",
        "position",
        group=pl.col("specific_to").cast(pl.Enum(calls.conditions))
        if calls.normalization
        else None,
        reads=pl.sum_horizontal(f"{name}_reads" for name in calls.conditions),
    ).sort("group", "reads", descending=[False, True], nulls_last=True)
    places = calls.coverage.axis.places(events["chrom"], events["position"].to_numpy())
    values = calls.coverage.heat_map(conditions, places)
    width = min(WIDTH, 3.2 + 2.2 * len(conditions))
    figure, axes = panels([3.8], len(conditions), width=width, column_gap=0.3, left=1.5, right=1.1)
    groups = events["group"].rle().struct.unnest()
    ends = groups["len"].cum_sum().to_numpy()
    extent = (HEAT_MAP_EDGES[0], HEAT_MAP_EDGES[-1], len(events), 0)
    highest = np.quantile(values.max(axis=(0, 2)), 0.8)
    for panel, name, rows in zip(axes, conditions, values, strict=True):
        image = panel.imshow(
            rows, "Blues", aspect="auto", interpolation="none", vmin=0, vmax=highest, extent=extent
        )
        panel.hlines(ends[:-1], *extent[:2], INK, linewidth=0.6)
        title = name[:24] if len(conditions) > 1 else ""
        panel.set(title=title, xticks=[-500, 0, 500], xlabel="bp from the event", yticks=[])
    named = (
        groups["len"].to_numpy() >= len(events) / 15
    )  # the labels of smaller groups would collide
    labels = [
        f"{count:,} stronger\nin {name[:14]}"
        if name
        else f"{count:,} {'others' if len(groups) > 1 else 'events'}"
        for count, name in groups.filter(named).select("len", "value").rows()
    ]
    axes[0].set_yticks((ends - groups["len"].to_numpy() / 2)[named], labels)
    scale = figure.colorbar(image, axes[-1].inset_axes((1.08, 0.25, 0.07, 0.5)))
    scale.set_label("Fragments per million")
    return figure


@plot
def _shapes(calls: Calls) -> Figure:
    figure, (axes,) = panels([2.3], right=2.2)
    shapes, names = calls.coverage.shapes, calls.replicates["sample"].to_list()
    channels, distances = shapes.channels, shapes.distances
    for channel in np.flatnonzero(channels.kinds == ReadKind.FORWARD):
        shape, name = 100 * shapes.densities[channel], names[channels.replicates[channel]]
        (line,) = axes.plot(distances, shape, label=f" {name[:22]}", linewidth=1.3)
        axes.plot(-distances, shape, color=line.get_color(), linewidth=1, linestyle=":")
    signal = shapes.signal[channels.paired].sum()
    for kind, label in _PAIR_LABELS.items():
        if (alike := channels.kinds == kind).any():
            axes.plot(
                distances,
                100 * shapes.signal[alike] @ shapes.densities[alike] / signal,
                label=label,
            )
    axes.set(
        xlabel="Distance from the event (bp)", ylabel="Reads per base (%)", xlim=distances[[0, -1]]
    )
    handles = axes.get_legend_handles_labels()[0][:_MOST_LABELS]
    axes.legend(handles=handles, loc="upper left", bbox_to_anchor=(1, 1.05))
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
    figure, (axes,) = panels([2.7], right=2.6)
    points, a, b = pairs[evenly_spaced(len(pairs), 2 * _MOST_POINTS)], pairs["a"][0], pairs["b"][0]
    differs, fold = pl.col("q_value") <= fdr, pl.col("log2_fold")
    doubtful, crowded = pl.col("depends_on_normalization"), len(points) > 500
    for kind, colour, label in (
        (~differs & ~doubtful, GREY, "No difference shown"),
        (doubtful, PURPLE, "Depends on normalisation"),
        (differs & (fold > 0), RED, f"Stronger in {a[:18]}"),
        (differs & (fold < 0), BLUE, f"Stronger in {b[:18]}"),
    ):
        if len(chosen := points.filter(kind)):
            axes.plot(
                np.log2(chosen["mean_reads"] + 1),
                chosen["log2_fold"],
                ".",
                color=colour,
                alpha=0.55 if crowded else 1,
                markersize=5 if crowded else 9,
                markeredgewidth=0,
                label=label,
            )
    axes.axhline(0, color=GREY, linewidth=0.8)
    axes.set(title=f"{a} over {b}", xlabel="Mean reads, log2", ylabel="Fold change, log2")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), markerscale=2, handletextpad=0.2)
    return figure


@plot
def _top_events(calls: Calls) -> Figure:
    events, conditions = calls.top_reads.partition_by("event"), calls.conditions[:_MOST_PANELS]
    figure, axes = panels([1.0] * len(conditions), len(events), column_gap=0.55, left=1.0)
    reach = calls.coverage.shapes.reach
    edges = np.arange(-reach, reach + 1, 5)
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
                xticks=[-200, 0, 200] if last else [],
                ylabel=conditions[row][:14] if column == 0 else "",
            )
            panel.set_yticks([-limit, limit], [str(limit)] * 2)
        axes[column].set_title(reads["event"][0])
    return figure
