"""The report on many factors' footprints."""

from pathlib import Path

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from epibind.analysis.footprints.batch import FootprintBatch
from epibind.commands.footprint_batch.output import folders
from epibind.formats.text import FilePath
from epibind.plotting.figure import BLUE, GREY, panels, plot
from epibind.plotting.report import Report

_MOST_ROWS, _MOST_LABELS = 40, 25
_MEASURES = {
    "auroc": "Area under the ROC curve",
    "sensitivity_at_1_percent": "Found at 1% false positives",
}


class BatchReport(Report):
    def save(self, folder: FilePath, plot_format: str = "svg") -> None:
        """Write each factor's report too, since this one links to them."""
        super().save(folder, plot_format)
        for name, study in self.context["batch"].studies.items():
            study.report().save(Path(folder) / self.context["folders"][name], plot_format)


def batch_report(batch: FootprintBatch) -> Report:
    trained = batch.factors.drop_nulls("cut_ratio")
    shown = trained.head(_MOST_ROWS)
    seen = [batch.studies[name].has_footprint for name in shown["factor"]]
    plots = {"cut_ratios": cut_ratio_plot(shown, seen)}
    if len(compared := trained.drop_nulls("flr_auroc_open")):
        plots["scores"] = score_plot(compared)
    context = {
        "batch": batch,
        "rows": trained.to_dicts(),
        "checked": trained.drop_nulls("shape_gain").to_dicts(),
        "shown": len(shown),
        "folders": folders(batch.factors["factor"]),
    }
    return BatchReport("footprint_batch/report.html", plots, context)


@plot
def cut_ratio_plot(factors: pl.DataFrame, seen: list[bool]) -> Figure:
    figure, (axes,) = panels([0.24 * len(factors) + 0.3], left=2.2)
    rows, colours = np.arange(len(factors)), [BLUE if found else GREY for found in seen]
    axes.axvline(1, color=GREY, linestyle=":", linewidth=1)
    axes.hlines(rows, factors["cut_ratio_low"], factors["cut_ratio_high"], colours)
    axes.scatter(factors["cut_ratio"], rows, 20, colours)
    axes.set_yticks(rows, [name[:26] for name in factors["factor"]])
    right = 1.2 * max(factors["cut_ratio"].to_numpy().max(), 1)
    axes.set(xlim=(0, right), ylim=(len(rows) - 0.4, -0.6))
    axes.set_xlabel("Cuts in the motif, observed over expected")
    return figure


@plot
def score_plot(factors: pl.DataFrame) -> Figure:
    """Draw the paper's Figure 5: the shape of the cuts against their number, in open regions."""
    figure, axes = panels([3.2], 2)
    for panel, (measure, title) in zip(axes, _MEASURES.items(), strict=True):
        number, shape = factors[f"ds_{measure}_open", f"flr_{measure}_open"].to_numpy().T
        low = min(number.min(), shape.min(), 0.5) - 0.03 if measure == "auroc" else -0.01
        high = 1.0 if measure == "auroc" else 1.25 * max(number.max(), shape.max(), 0.04)
        panel.plot([low, high], [low, high], color=GREY, linestyle=":", linewidth=1)
        panel.axvline(number.mean(), color=GREY, linestyle="--", linewidth=0.7)
        panel.axhline(shape.mean(), color=GREY, linestyle="--", linewidth=0.7)
        panel.scatter(number, shape, 22, BLUE, clip_on=False, zorder=3)
        if len(factors) <= _MOST_LABELS:
            for name, point in zip(factors["factor"], zip(number, shape, strict=True), strict=True):
                label = name.rpartition(" ")[2][:14]
                panel.annotate(label, point, (4, 3), textcoords="offset points", fontsize=8)
        panel.set(title=title, xlim=(low, high), ylim=(low, high))
        panel.set(xlabel="By the cuts nearby (D-s)", ylabel="By the footprint score (FLR)")
    return figure
