"""The report of `learn`."""

import numpy as np
from matplotlib.figure import Figure

from epibind.analysis.learning.held_out import HeldOut
from epibind.analysis.learning.result import Learning
from epibind.analysis.learning.training import Part
from epibind.commands.learn import text
from epibind.plotting.curve_plots import draw_calibration
from epibind.plotting.figure import BLUE, GREY, RED, panels, plot
from epibind.plotting.logos import small_logo
from epibind.plotting.report import Report

_PARTS = {
    Part.WORDS: "Words of ten letters",
    Part.MOTIFS: "Motifs",
    Part.COMPOSITION: "GC and CpG content",
    Part.METHYLATION: "Methylation of the surroundings",
}
_POINTS = 300


def learning_report(learning: Learning) -> Report:
    held_out = learning.held_out
    works = text.beats_chance(held_out)
    patterns = learning.patterns if works else []
    figures = {"held_out": curves_plot(held_out)}
    if works:
        figures["calibration"] = calibration_plot(held_out)
    for kind, motifs in (
        ("motif", learning.motifs),
        ("pattern", [each.motif for each in patterns]),
    ):
        figures |= {f"{kind}{rank}": small_logo(motif) for rank, motif in enumerate(motifs, 1)}
    context = {
        "learning": learning,
        "text": text,
        "works": works,
        "motifs": list(zip(learning.motifs, learning.identities, strict=True)),
        "patterns": patterns,
        "auroc": held_out.curve(held_out.scores).auroc,
        "without": {_PARTS[part]: area for part, area in held_out.without.items()},
    }
    return Report("learn/report.html", figures, context)


@plot
def curves_plot(held_out: HeldOut) -> Figure:
    figure, (roc, precision) = panels([2.7], 2)
    rivals = (
        ("The model", held_out.scores, BLUE),
        ("Main motif alone", held_out.first_motif, RED),
        ("GC and CpG alone", held_out.composition, GREY),
    )
    for rank, (name, scores, colour) in enumerate(rivals):
        if scores is None:
            continue
        curve = held_out.curve(scores)
        shown = np.unique(np.linspace(0, len(curve.recall) - 1, _POINTS).astype(int))
        recall, label = curve.recall[shown], f"{name}: {curve.auroc:.3f}"
        roc.plot(curve.false_positive_rate[shown], recall, color=colour, label=label, zorder=-rank)
        precision.plot(recall, curve.precision[shown], color=colour, zorder=-rank)
    ticks = {"xticks": (0, 0.5, 1), "yticks": (0, 0.5, 1), "ylim": (-0.03, 1.03)}
    roc.set(xlabel="Share of unbound sequences accepted", ylabel="Share of bound found", **ticks)
    roc.legend(title="Area under the curve", loc="lower right", alignment="left")
    precision.set(xlabel="Share of bound found", ylabel="Share of accepted that are bound", **ticks)
    return figure


@plot
def calibration_plot(held_out: HeldOut) -> Figure:
    figure, (axes,) = panels([2.2], width=3.6)
    draw_calibration(axes, *held_out.calibration)
    return figure
