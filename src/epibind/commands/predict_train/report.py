"""The report of `predict train`."""

import polars as pl
from matplotlib.figure import Figure

from epibind.analysis.prediction.training import FULL, Training
from epibind.plotting.curve_plots import draw_calibration, draw_named_curves
from epibind.plotting.figure import BLUE, GREY, RED, panels, plot
from epibind.plotting.logos import small_logo
from epibind.plotting.report import Report

_EVIDENCE_NAMES = {"sequence": "GC and CpG content"}


def training_report(training: Training) -> Report:
    plots = {
        "held_out": precision_plot(training),
        "calibration": calibration_plot(training),
    }
    if any("without" in name for name in training.curves):
        plots["gains"] = gain_plot(training)
    for number, motif in enumerate(training.model.motifs, 1):
        plots[f"logo{number}"] = small_logo(motif)
    given = None
    if training.transfer is not None:
        given = training.transfer.filter(motifs="given")
        if len(given) < len(training.transfer):
            plots["kinds"] = kinds_plot(training.transfer)
    context = {"training": training, "transfer": given, "full": training.curves[FULL]}
    return Report("predict_train/report.html", plots, context)


@plot
def precision_plot(training: Training) -> Figure:
    figure, (axes,) = panels([2.6], right=3)
    curves = training.curves.items()
    draw_named_curves(
        axes, {name.capitalize(): curve for name, curve in curves if "without" not in name}
    )
    axes.set(xlabel="Share of the sites found", ylabel="Share of the calls that are right")
    return figure


@plot
def calibration_plot(training: Training) -> Figure:
    figure, (axes,) = panels([2.6], width=4)
    draw_calibration(axes, *training.calibration)
    return figure


@plot
def gain_plot(training: Training) -> Figure:
    full, gains = training.curves[FULL].average_precision, {}
    for name, curve in training.curves.items():
        if (kind := name.removeprefix("without ")) != name:
            gains[_EVIDENCE_NAMES.get(kind, kind.capitalize())] = full - curve.average_precision
    figure, (axes,) = panels([0.32 * len(gains)], left=1.7)
    axes.bar_label(
        axes.barh(list(gains), list(gains.values()), 0.6, color=BLUE), fmt="%+.3f", padding=3
    )
    axes.axvline(0, color=GREY, linewidth=0.8)
    most = max(0.05, *gains.values(), 0)
    axes.set(
        xlabel="Average precision lost without it",
        xlim=(min([0, *gains.values()]) - 0.12 * most, 1.15 * most),
    )
    axes.invert_yaxis()
    return figure


@plot
def kinds_plot(transfer: pl.DataFrame) -> Figure:
    figure, axes = panels([2.8], 2, right=1.6)
    pairs = transfer.filter(pl.col("motifs") != "given").pivot("motifs", values="average_precision")
    for panel, setting, colour in zip(axes, ("within", "across"), (BLUE, RED), strict=True):
        points = pairs.filter(setting=setting)
        panel.plot([0, 1], [0, 1], color=GREY, linestyle=":", linewidth=1)
        panel.scatter(points["pwm_plain"], points["lslim_methyl"], color=colour)
        panel.set(title=f"{setting.capitalize()} cell types", xlim=(0, 1), ylim=(0, 1))
        panel.set(xlabel="PWM on plain sequence", ylabel="LSlim on methylated sequence")
    return figure
