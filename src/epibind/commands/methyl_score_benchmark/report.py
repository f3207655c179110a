"""The report of `methyl-score benchmark`, after Figures 2 to 4 of the Methyl-score paper."""

from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from epibind.analysis.methyl_score.benchmark import Benchmark
from epibind.commands.methyl_score_benchmark import text
from epibind.commands.methyl_score_benchmark.text import PREDICTORS
from epibind.plotting.figure import BLUE, GREY, INK, PURPLE, RED, panels, plot
from epibind.plotting.report import Report

_COLOURS = dict(zip(PREDICTORS, (GREY, BLUE, RED, "#109648", PURPLE), strict=True))
_CLASS_COLOURS = {"MethylMinus": BLUE, "MethylPlus": "#f0a81c", None: GREY}
_CONTEXTS = {
    "Promoter": ("tss200", "tss1500", "promoter"),
    "Gene body": ("body", "5utr", "3utr", "exonbnd"),
}
_BOX_FROM = 5


def benchmark_report(result: Benchmark) -> Report:
    areas = result.areas.drop_nulls("auroc")
    by = {
        "overall": ("condition", "Cell type"),
        "annotation": ("subset", "The CpGs' annotation"),
        "window": ("window", "Distance from the site (bp)"),
        "cpg": ("subset", "Sites with or without a CpG"),
    }
    plots = {
        analysis: _areas_by(rows, *by[analysis])
        for analysis in by
        if len(rows := areas.filter(analysis=analysis))
    }
    if "overall" in plots and areas.select("factor", "condition").n_unique() > 1:
        plots["factors"] = _factor_scatter(areas)
    if len(result.agreement):
        plots["agreement"] = _agreement(result.agreement)
    overall = result.areas.filter(analysis="overall")
    table = overall.pivot(
        "predictor", index=["factor", "condition", "sites", "bound"], values="auroc"
    )
    context = {"result": result, "text": text, "table": table, "window": overall["window"][0]}
    return Report("methyl_score_benchmark/report.html", plots, context)


@plot
def _areas_by(areas: pl.DataFrame, column: str, label: str) -> Figure:
    """Draw a box of many data sets, or else a dot for each."""
    groups = areas[column].unique(maintain_order=True).to_list()
    predictors = areas["predictor"].unique(maintain_order=True).to_list()
    figure, (axes,) = panels([2.4], width=min(5.5 + 0.5 * len(groups), 9.5), right=2.3)
    step = 0.7 / len(predictors)
    for index, predictor in enumerate(predictors):
        colour, rows = _COLOURS[predictor], areas.filter(predictor=predictor)
        for place, group in enumerate(groups):
            values = rows.filter(pl.col(column) == group)["auroc"].to_numpy()
            x = place + step * (index - (len(predictors) - 1) / 2)
            if len(values) >= _BOX_FROM:
                looks: dict[str, Any] = {
                    "boxprops": {"facecolor": colour, "linewidth": 0},
                    "medianprops": {"color": INK},
                }
                axes.boxplot(
                    values,
                    positions=[x],
                    widths=0.85 * step,
                    patch_artist=True,
                    showfliers=False,
                    **looks,
                )
            else:
                axes.plot(np.full(len(values), x), values, "o", color=colour, markersize=5)
        axes.plot([], [], "s", color=colour, label=PREDICTORS[predictor])
    axes.axhline(0.5, color=GREY, linestyle=":", linewidth=1)
    axes.set_xticks(range(len(groups)), map(str, groups), fontsize=8 if len(groups) > 8 else 9.5)
    axes.set(xlim=(-0.6, len(groups) - 0.4), xlabel=label, ylabel="AUROC")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return figure


@plot
def _factor_scatter(areas: pl.DataFrame) -> Figure:
    contexts = {"All CpGs": areas.filter(analysis="overall")}
    for name, labels in _CONTEXTS.items():
        if len(rows := areas.filter(pl.col("subset").is_in(labels), analysis="annotation")):
            contexts[name] = rows
    platforms = [name for name in ("wgbs", "array") if name in areas["predictor"]]
    figure, axes = panels(
        [2.4] * len(platforms), len(contexts), width=0.6 + 3 * len(contexts), row_gap=0.9
    )
    cells = [(platform, name) for platform in platforms for name in contexts]
    for panel, (platform, name) in zip(axes, cells, strict=True):
        _draw_factors(panel, contexts[name], platform)
        panel.set(title=name, xlabel="AUROC, motif score", ylabel=PREDICTORS[platform])
    return figure


def _draw_factors(axes: Axes, areas: pl.DataFrame, platform: str) -> None:
    means = [
        pl.col("auroc").filter(predictor=name).mean().alias(name) for name in ("motif", platform)
    ]
    kind = pl.col("class").first() if "class" in areas.columns else pl.lit(None).alias("class")
    points = (
        areas.group_by("factor", "condition", maintain_order=True)
        .agg(*means, kind)
        .drop_nulls(["motif", platform])
    )
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.8)
    axes.axhline(0.5, color=RED, linewidth=0.8)
    axes.axvline(0.5, color=RED, linewidth=0.8)
    axes.scatter(
        points["motif"], points[platform], 26, [_CLASS_COLOURS[name] for name in points["class"]]
    )
    for factor, _, x, y, _ in points.rows() if len(points) <= 12 else ():
        axes.annotate(factor, (x, y), (4, 3), textcoords="offset points", fontsize=8)
    low = min(0.4, points["motif", platform].to_numpy().min(initial=1) - 0.05)
    axes.set(xlim=(low, 1.02), ylim=(low, 1.02))


@plot
def _agreement(agreement: pl.DataFrame) -> Figure:
    figure, (axes,) = panels([2.2], width=6.5)
    for (condition,), rows in agreement.group_by("condition", maintain_order=True):
        axes.semilogx(rows["least_depth"], rows["correlation"], "o-", label=condition)
    depths = agreement["least_depth"].unique().sort().to_list()
    axes.minorticks_off()
    axes.set_xticks(depths, map(str, depths))
    axes.set(xlabel="Reads at the CpG, from", ylabel="Correlation with the array")
    axes.legend()
    return figure
