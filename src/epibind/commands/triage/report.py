"""The report of `triage`."""

from itertools import groupby

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from epibind.analysis.variants.pictures import Picture
from epibind.analysis.variants.triage import Triage
from epibind.commands.triage import text
from epibind.motifs.motif import Motif
from epibind.plotting.figure import INK, panels, plot
from epibind.plotting.letter_plots import draw_contributions, draw_sequence
from epibind.plotting.logos import draw_logo
from epibind.plotting.report import Report
from epibind.runtime.jit import Array

_MOST_ROWS = 300
_MOST_UNCHANGED = 20
_INCHES_PER_LETTER = 0.16
_LABEL = 0.45
_ALLELES = ("REF", "ALT")


def triage_report(triage: Triage) -> Report:
    named = [(f"change{rank}", picture) for rank, picture in enumerate(triage.pictures, 1)]
    figures = {}
    for name, picture in named:
        if picture.contributions is not None:
            figures[name] = contribution_plot(picture, picture.contributions)
        elif picture.motif is not None:
            figures[name] = site_plot(picture, picture.motif)
    others = triage.variants.with_row_index("allele").join(
        triage.hits, "allele", "anti", maintain_order="left"
    )
    context = {
        "triage": triage,
        "text": text,
        "alleles": [list(group) for _, group in groupby(named, lambda each: each[1].hit["allele"])],
        "rows": triage.hits.head(_MOST_ROWS).to_dicts(),
        "unchanged": others.to_dicts() if len(others) <= _MOST_UNCHANGED else [],
    }
    return Report("triage/report.html", figures, context)


@plot
def site_plot(picture: Picture, motif: Motif) -> Figure:
    """Draw the logo, and each allele's letters beneath it."""
    figure, (logo, *rows) = _frame([0.7, 0.17, 0.17], motif.width)
    draw_logo(logo, motif.frequencies)
    logo.set_axis_off()
    for axes, letters, changed, allele in zip(
        rows, picture.letters, picture.changed, _ALLELES, strict=True
    ):
        draw_sequence(axes, letters, np.ones(len(letters)))
        axes.set_ylim(-0.1, 1.1)
        _mark(axes, changed, allele)
    _shade(logo, picture.changed[picture.hit["direction"] == "gain"])
    return figure


@plot
def contribution_plot(picture: Picture, contributions: tuple[Array, Array]) -> Figure:
    figure, rows = _frame([0.8, 0.8], max(map(len, picture.letters)))
    for number, axes in enumerate(rows):
        scale = np.concatenate(contributions)
        draw_contributions(axes, picture.letters[number], contributions[number], scale=scale)
        _mark(axes, picture.changed[number], _ALLELES[number])
    return figure


def _frame(heights: list[float], letters: int) -> tuple[Figure, list[Axes]]:
    width = _LABEL + _INCHES_PER_LETTER * letters
    return panels(heights, width=width, row_gap=0.05, left=_LABEL, right=0, bottom=0.02, top=0.02)


def _mark(axes: Axes, changed: range, allele: str) -> None:
    axes.set_axis_off()
    axes.text(0, 0.5, f"{allele} ", color=INK, ha="right", va="center", transform=axes.transAxes)
    _shade(axes, changed)


def _shade(axes: Axes, changed: range) -> None:
    """Shade the changed letters, or the place from which letters are missing."""
    margin = 0 if changed else 0.15
    axes.axvspan(
        changed.start - 0.5 - margin, changed.stop - 0.5 + margin, color="#d9dee5", zorder=0
    )
