"""The report of `explain`, after Figure 8 of the MeDeMo paper."""

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from epibind.analysis.methylation.differential import MEASURES, Explanation, signal_by_group
from epibind.commands.explain import text
from epibind.plotting.figure import BLUE, GREY, INK, panels, plot
from epibind.plotting.logos import small_logo
from epibind.plotting.report import Report
from epibind.stats.folds import evenly_spaced

_CHANGES = {
    "score": "Score in A less score in B (bits)",
    "regional": "Methylation in B less that in A",
}
_MOST_POINTS = 3000


def explanation_report(result: Explanation) -> Report:
    plots = {}
    for measure in MEASURES:
        if not result.peaks[f"{measure}_change"].abs().sum():
            continue
        if not result.peaks["signal_change"].is_null().all():
            plots[f"{measure}_common"] = _common_peaks(result.peaks, measure)
        plots[f"{measure}_unique"] = _unique_peaks(result.peaks, measure)
    plots["logo"] = small_logo(result.models[0])
    return Report("explain/report.html", plots, {"result": result, "text": text})


@plot
def _common_peaks(peaks: pl.DataFrame, measure: str) -> Figure:
    figure, (boxes, scatter) = panels([2.5], 2, column_gap=1.0)
    groups = signal_by_group(peaks, measure)
    labels = [f"{name}\n{len(values):,} peaks" for name, values in groups.items()]
    boxes.boxplot(
        list(groups.values()),
        tick_labels=labels,
        showfliers=False,
        widths=0.55,
        medianprops={"color": BLUE, "linewidth": 2},
    )
    change = pl.col(f"{measure}_change")
    points = peaks.filter(change != 0).select(change, "signal_change").drop_nulls().to_numpy()
    scatter.plot(
        *points[evenly_spaced(len(points), _MOST_POINTS)].T,
        ".",
        color=BLUE,
        alpha=0.35,
        markeredgewidth=0,
    )
    if len(points) > 2 and np.ptp(points[:, 0]) > 1e-6:
        ends = np.array([points[:, 0].min(), points[:, 0].max()])
        scatter.plot(ends, np.polyval(np.polyfit(points[:, 0], points[:, 1], 1), ends), color=INK)
    scatter.set(xlabel=_CHANGES[measure], title="Common peaks that differ")
    boxes.set_title(
        f"Common peaks, by {'score' if measure == 'score' else 'lack of methylation'} in A "
        "against B"
    )
    for axes in (boxes, scatter):
        axes.axhline(0, color=GREY, linewidth=0.8, zorder=0)
        axes.set_ylabel("Signal, log2 of A over B")
    return figure


@plot
def _unique_peaks(peaks: pl.DataFrame, measure: str) -> Figure:
    figure, axes = panels([2.7], 2, column_gap=1.7, right=0.95)
    what = "Score" if measure == "score" else "Regional methylation"
    for panel, side in zip(axes, "ab", strict=True):
        unique = peaks.filter(kind=f"only_{side}")
        points = unique.select(f"{measure}_a", f"{measure}_b").drop_nulls().to_numpy()
        panel.set(
            title=f"{len(unique):,} peaks only in {side.upper()}",
            xlabel=f"{what} in A",
            ylabel=f"{what} in B",
        )
        if len(points):
            low, high = points.min() - 0.02, points.max() + 0.02
            cells = panel.hexbin(
                *points.T,
                gridsize=26,
                extent=(low, high, low, high),
                bins="log",
                mincnt=1,
                linewidths=0,
            )
            panel.plot([low, high], [low, high], color=GREY, linewidth=0.8)
            bar = figure.colorbar(
                cells, panel.inset_axes((1.04, 0, 0.045, 1)), label="Peaks", format="%g"
            )
            bar.minorticks_off()
    return figure
