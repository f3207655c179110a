"""How well a score separates bound from unbound sequences."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from epibind.reports.figure import BLUE, GREY, as_svg, panels
from epibind.runtime.jit import Array
from epibind.stats.curves import Curve

_TICKS = (0, 0.5, 1)


def draw_roc(axes: Axes, curve: Curve) -> None:
    axes.plot([0, 1], [0, 1], color=GREY, linestyle=":", linewidth=1)
    axes.plot(curve.false_positive_rate, curve.recall, color=BLUE)
    axes.set(xlabel="False positive rate", ylabel="Recall", xticks=_TICKS, yticks=_TICKS)


def draw_precision_recall(axes: Axes, curve: Curve) -> None:
    axes.axhline(curve.chance_precision, color=GREY, linestyle=":", linewidth=1)
    axes.plot(curve.recall, curve.precision, color=BLUE)
    axes.set(xlabel="Recall", ylabel="Precision", xticks=_TICKS, yticks=_TICKS, ylim=(-0.05, 1.05))


@as_svg
def evidence_plot(offsets: Array, reach: int, centre: str, curve: Curve) -> Figure:
    """Where sites lie in their peaks, and the held-out curves."""
    figure, (places, roc, precision) = panels([2.0], 3)
    step = max(round(reach / 20), 1)
    edges = step * np.arange(-(reach // step) - 0.5, reach // step + 1)
    places.stairs(np.histogram(offsets, edges)[0], edges, fill=True, color=BLUE)
    places.set(title="Site positions", xlabel=f"Distance from the {centre} (bp)", ylabel="Sites")
    places.locator_params(nbins=4)
    draw_roc(roc, curve)
    roc.set_title(f"Held-out ROC: area {curve.auroc:.3f}")
    draw_precision_recall(precision, curve)
    precision.set_title(f"Held-out PR: area {curve.auc_pr:.3f}")
    return figure
