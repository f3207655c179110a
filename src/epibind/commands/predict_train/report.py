"""The report of `predict train`."""

import polars as pl
from matplotlib.figure import Figure

from epibind.analysis.prediction.training import FULL, Training
from epibind.commands.predict_train import text
from epibind.plotting.curve_plots import held_out_plot
from epibind.plotting.figure import BLUE, GREY, RED, panels, plot
from epibind.plotting.logos import small_logo
from epibind.plotting.report import Report


def training_report(training: Training) -> Report:
    shown = {
        name.capitalize(): own for name, own in training.curves.items() if "without" not in name
    }
    plots = {"held_out": held_out_plot(shown, training.calibration), "gains": gain_plot(training)}
    plots |= {
        f"logo{number}": small_logo(own) for number, own in enumerate(training.model.motifs, 1)
    }
    given = None if training.transfer is None else training.transfer.filter(motifs="given")
    if training.transfer is not None and training.transfer["motifs"].n_unique() > 1:
        plots["kinds"] = kinds_plot(training.transfer)
    return Report(
        "predict_train/report.html",
        plots,
        {
            "training": training,
            "text": text,
            "transfer": given,
            "full": training.curves[FULL],
        },
    )


@plot
def gain_plot(training: Training) -> Figure:
    full = training.curves[FULL].average_precision
    gains = {
        name.removeprefix("without ").capitalize(): full - own.average_precision
        for name, own in training.curves.items()
        if "without" in name
    }
    figure, (axes,) = panels([0.32 * max(len(gains), 1)], left=1.4)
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
        own = pairs.filter(setting=setting)
        panel.plot([0, 1], [0, 1], color=GREY, linestyle=":", linewidth=1)
        panel.scatter(own["pwm_plain"], own["lslim_methyl"], color=colour)
        panel.set(title=f"{setting.capitalize()} cell types", xlim=(0, 1), ylim=(0, 1))
        panel.set(xlabel="PWM on plain sequence", ylabel="LSlim on methylated sequence")
    return figure
