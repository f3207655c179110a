"""The report on what separates two sets of sites."""

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from epibind.analysis.prediction.determinants import MAP_REACH, Determinants
from epibind.plotting.figure import GREY, SERIES, panels, plot
from epibind.plotting.report import Report

_MOST_MAPS, _MAP_ROWS = 8, 150
"""So many maps fit across a page, and so many rows down one."""


def determinants_report(found: Determinants) -> Report:
    plots = {"areas": area_plot(found), "roc": roc_plot(found)}
    if found.maps:
        plots["maps"] = map_plot(found)
    separating = found.performance.filter("separates")["evidence"].implode()
    features = found.features.filter(pl.col("evidence").is_in(separating))
    clearest = features.group_by("evidence", maintain_order=True).head(5).to_dicts()
    return Report("determinants/report.html", plots, {"found": found, "clearest": clearest})


@plot
def area_plot(found: Determinants) -> Figure:
    figure, (axes,) = panels([2.4], width=5)
    axes.axhline(50, color=GREY, linestyle=":", linewidth=1)
    for index, (kind, colour) in enumerate(zip(found.curves, SERIES, strict=False)):
        areas = 100 * found.repeats.filter(evidence=kind)["auroc"]
        axes.scatter(index + np.linspace(-0.15, 0.15, len(areas)), areas, 12, colour)
    axes.set(
        ylabel="Pairs told apart (%)",
        xlim=(-0.5, len(found.curves) - 0.5),
        ylim=(min(30, 100 * found.repeats["auroc"].to_numpy().min() - 2), 102),
    )
    axes.set_xticks(range(len(found.curves)), [kind.capitalize() for kind in found.curves])
    return figure


@plot
def roc_plot(found: Determinants) -> Figure:
    figure, (axes,) = panels([2.6], width=4)
    axes.plot([0, 1], [0, 1], color=GREY, linestyle=":", linewidth=1)
    for (kind, curve), colour in zip(found.curves.items(), SERIES, strict=False):
        axes.plot(curve.false_positive_rate, curve.recall, color=colour, label=kind.capitalize())
    axes.set(xlabel="False positive rate", ylabel="Recall")
    axes.legend(loc="lower right")
    return figure


@plot
def map_plot(found: Determinants) -> Figure:
    names = found.features.filter(evidence="tracks")["feature"].head(_MOST_MAPS).to_list()
    figure, axes = panels(
        [2.2, 2.2],
        len(names),
        width=min(1.2 + 2.2 * len(names), 9),
        column_gap=0.25,
        row_gap=0.12,
        left=0.6,
    )
    order = np.argsort(-found.maps[names[0]].sum(axis=1), kind="stable")
    in_a = (found.sites["set"] == "a").to_numpy()[order]
    for column, name in enumerate(names):
        # Neighbouring rows are averaged, as single sites are too sparse to see.
        images = [
            np.array(
                [
                    part.mean(axis=0)
                    for part in np.array_split(found.maps[name][rows], min(len(rows), _MAP_ROWS))
                ]
            )
            for rows in (order[in_a], order[~in_a])
        ]
        top = max(np.quantile(np.vstack(images), 0.98), 1e-9)
        for panel, image in zip(axes[column :: len(names)], images, strict=True):
            panel.imshow(
                image,
                "Blues",
                vmin=0,
                vmax=top,
                aspect="auto",
                interpolation="nearest",
                extent=(-MAP_REACH, MAP_REACH, 0, 1),
            )
            panel.set(xticks=[], yticks=[])
            panel.spines[:].set_visible(True)
        axes[column].set_title(name[: 88 // max(len(names), 4)])
        panel.set_xticks([-800, 0, 800], ["-800", "0", "800"])
        panel.set_xlabel("bp")
    for panel, name in zip(axes[:: len(names)], found.names, strict=True):
        panel.set_ylabel(name[:28])
    return figure
