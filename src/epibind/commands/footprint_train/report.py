"""The report on one factor's footprint."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from epibind.analysis.footprints.performance import score_curves
from epibind.analysis.footprints.profiles import CutProfile
from epibind.analysis.footprints.sites import FLANK
from epibind.analysis.footprints.study import FootprintStudy
from epibind.commands.footprint_train import text
from epibind.plotting.curve_plots import held_out_plot
from epibind.plotting.figure import BLUE, GREY, RED, panels, plot
from epibind.plotting.logos import draw_logo
from epibind.plotting.numbers import p_value_text
from epibind.plotting.report import Report
from epibind.stats.curves import calibration

_DRAWN = ("probability", "without_shape", "without_cuts", "flr", "ds")


def footprint_report(study: FootprintStudy) -> Report:
    has_bias = study.model.bias is not None
    by_kind: dict[str, list[CutProfile]] = {}
    for profile in study.profiles:
        by_kind.setdefault(profile.kind, []).append(profile)
    plots = {"aggregate": profile_plot(by_kind["aggregate"], has_bias)}
    if "cluster" in by_kind:
        plots["cluster"] = profile_plot(by_kind["cluster"], has_bias)
    plots["components"] = component_plot(by_kind["component"], has_bias)
    if study.supervised:
        sites, curves = study.judged, score_curves(study.judged)
        plots["held_out"] = held_out_plot(
            {text.SCORE_NAMES[name]: curves[name] for name in _DRAWN},
            calibration(sites["probability"].to_numpy(), sites["bound"].to_numpy()),
        )
    if study.has_footprint and study.peaks is not None and study.signal_correlation is not None:
        plots["signal"] = signal_plot(study.peaks.drop_nulls(["flr", "signal"]))
    if study.comparison is not None and study.comparison_p_values:
        plots["comparison"] = comparison_plot(study.comparison, study.comparison_p_values)
    context = {
        "study": study,
        "text": text,
        "summary": study.summary(),
    }
    return Report("footprint_train/report.html", plots, context)


def _draw_profile(axes: Axes, profile: CutProfile, has_bias: bool) -> None:
    positions = np.arange(len(profile.observed)) - FLANK
    axes.axvspan(-0.5, positions[-FLANK] - 0.5, color="#f1f4f8", zorder=0)
    axes.plot(positions, profile.observed, color=BLUE, label="Observed")
    label = "Expected from the bias" if has_bias else "Flat"
    axes.plot(positions, profile.expected, color=RED, linewidth=0.9, label=label)
    axes.set(xlim=(positions[0] - 0.5, positions[-1] + 0.5))
    axes.set_ylim(0, 1.3 * max(profile.observed.max(), profile.expected.max(), 1e-3))


@plot
def profile_plot(profiles: Sequence[CutProfile], has_bias: bool) -> Figure:
    figure, axes = panels([2.0], len(profiles))
    for panel, profile in zip(axes, profiles, strict=True):
        _draw_profile(panel, profile, has_bias)
        panel.set(
            title=f"{profile.name}: {profile.sites:,} sites",
            xlabel="Position from the motif's start (bp)",
        )
    axes[0].set_ylabel("Cuts per site")
    axes[0].legend(loc="upper left", ncols=2)
    return figure


@plot
def component_plot(profiles: Sequence[CutProfile], has_bias: bool) -> Figure:
    rows = [1.1, 0.6] if has_bias else [1.1]
    figure, axes = panels(rows * len(profiles), row_gap=0.3)
    for index, profile in enumerate(profiles):
        panel, r = axes[index * len(rows)], profile.bias_correlation
        _draw_profile(panel, profile, has_bias)
        bias = f"; correlation with the bias {r:.2f}" if r is not None and has_bias else ""
        panel.set(
            title=f"{profile.name}: {profile.sites:,} sites{bias}",
            ylabel="Relative cuts",
            xticks=[],
        )
        if profile.letters is not None:
            draw_logo(axes[2 * index + 1], profile.letters)
            axes[2 * index + 1].set(ylabel="Bits", yticks=[0, 2], xticks=[])
    ticks = np.arange(-20, len(profile.observed) - FLANK, 10)
    axes[-1].set_xticks(ticks + FLANK if has_bias else ticks, list(map(str, ticks)))
    axes[-1].set_xlabel("Position from the motif's start (bp)")
    return figure


def _boxes(axes: Axes, groups: Sequence[Any], labels: Sequence[str]) -> None:
    style = {"color": GREY}
    axes.boxplot(
        groups,
        tick_labels=labels,
        showfliers=False,
        widths=0.6,
        boxprops=style,
        whiskerprops=style,
        capprops=style,
        medianprops={"color": BLUE, "linewidth": 2},
    )


@plot
def signal_plot(peaks: pl.DataFrame) -> Figure:
    figure, (axes,) = panels([2.0], bottom=0.7)
    ordered = peaks.sort("flr", descending=True)["flr", "signal"].to_numpy()
    tenths = np.array_split(ordered, min(10, len(ordered)))
    _boxes(
        axes, [part[:, 1] for part in tenths], [f"{np.median(part[:, 0]):.1f}" for part in tenths]
    )
    axes.set(
        xlabel="Peaks in tenths, by their best footprint score (median shown)", ylabel="ChIP signal"
    )
    return figure


@plot
def comparison_plot(sites: pl.DataFrame, p_values: dict[str, float]) -> Figure:
    figure, axes = panels([2.0], 2)
    for panel, (name, p_value) in zip(axes, p_values.items(), strict=True):
        _boxes(panel, [sites[name], sites[f"other_{name}"]], ["These cells", "The other cells"])
        panel.set(ylabel=text.SCORE_NAMES[name], title=p_value_text(p_value))
    return figure
