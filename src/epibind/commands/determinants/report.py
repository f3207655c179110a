"""The report on what separates two sets of sites."""

import numpy as np
from matplotlib.figure import Figure

from epibind.analysis.prediction.determinants import MAP_REACH, Determinants
from epibind.commands.determinants import text
from epibind.plotting.figure import GREY, SERIES, panels, plot
from epibind.plotting.report import Report

_MOST_MAPS, _MAP_ROWS = 8, 150


def determinants_report(found: Determinants) -> Report:
    plots = {"areas": area_plot(found)} | ({"maps": map_plot(found)} if found.maps else {})
    clearest = found.features.group_by("evidence", maintain_order=True).head(5).to_dicts()
    return Report(
        "determinants/report.html",
        plots,
        {"found": found, "text": text, "clearest": clearest},
    )


@plot
def area_plot(found: Determinants) -> Figure:
    figure, (roc, areas) = panels([2.6], 2, right=1.2)
    roc.plot([0, 1], [0, 1], color=GREY, linestyle=":", linewidth=1)
    areas.axhline(0.5, color=GREY, linestyle=":", linewidth=1)
    for index, ((kind, curve), colour) in enumerate(
        zip(found.curves.items(), SERIES, strict=False)
    ):
        roc.plot(curve.false_positive_rate, curve.recall, color=colour, label=kind.capitalize())
        own = found.repeats.filter(evidence=kind)["auroc"]
        areas.scatter(index + np.linspace(-0.15, 0.15, len(own)), own, 12, colour)
    roc.set(title="Held-out ROC", xlabel="False positive rate", ylabel="Recall")
    roc.legend(loc="lower right")
    areas.set(
        title="Each held-out set",
        ylabel="AUROC",
        xlim=(-0.5, len(found.curves) - 0.5),
        ylim=(min(0.3, found.repeats["auroc"].to_numpy().min()), 1.02),
    )
    areas.set_xticks(range(len(found.curves)), [kind.capitalize() for kind in found.curves])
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
