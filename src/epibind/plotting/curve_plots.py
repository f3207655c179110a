"""How well a score separates bound from unbound sequences."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from epibind.plotting.figure import BLUE, GREY, SERIES, panels, plot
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


def draw_named_curves(axes: Axes, curves: dict[str, Curve]) -> None:
    """Precision against recall, the first curve being the one that matters."""
    for rank, ((name, curve), colour) in enumerate(zip(curves.items(), SERIES, strict=False)):
        points = np.unique(np.searchsorted(curve.recall, np.linspace(0, 1, 400)))
        label = f"{name}: {curve.average_precision:.2f}"
        style = {"color": colour, "linewidth": 1.2 if rank else 2, "zorder": -rank}
        axes.plot(curve.recall[points], curve.precision[points], label=label, **style)  # type: ignore[arg-type]
    axes.axhline(curve.chance_precision, color=GREY, linestyle=":", linewidth=1)
    axes.set(xlabel="Recall", ylabel="Precision", xticks=_TICKS, yticks=_TICKS, ylim=(-0.03, 1.03))
    axes.legend(title="Average precision", loc="upper left", bbox_to_anchor=(1, 1))


def draw_calibration(axes: Axes, predicted: Array, observed: Array, counts: Array) -> None:
    axes.plot([0, 1], [0, 1], color=GREY, linestyle=":", linewidth=1)
    errors = 1.96 * np.sqrt(predicted * (1 - predicted) / counts)
    axes.errorbar(predicted, observed, errors, fmt="o", color=BLUE, markersize=4, linewidth=0.8)
    axes.set(xlabel="Predicted probability", ylabel="Share bound", xticks=_TICKS, yticks=_TICKS)
    axes.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))


@plot
def held_out_plot(curves: dict[str, Curve], calibrated: tuple[Array, Array, Array]) -> Figure:
    figure, (calibration, precision) = panels([2.5], 2, right=2.5)
    draw_calibration(calibration, *calibrated)
    draw_named_curves(precision, curves)
    calibration.set_title("Held-out calibration")
    precision.set_title("Held-out precision and recall")
    return figure


@plot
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
