"""The report of `contrast`."""

import numpy as np
from matplotlib.colors import CenteredNorm
from matplotlib.figure import Figure

from epibind.analysis.contrast.result import Contrast, ContrastFinding
from epibind.analysis.enrichment.bins import BinnedEnrichment
from epibind.analysis.enrichment.known import KNOWN_Q_VALUE
from epibind.commands.contrast import text
from epibind.commands.discover import methylation_text
from epibind.commands.discover.methylation_report import methylation_figures
from epibind.commands.shared import known_text
from epibind.commands.shared.known_figures import known_figures
from epibind.genome.regions import Regions
from epibind.plotting.figure import BLUE, INK, Plot, panels, plot
from epibind.plotting.logos import logo_plot, small_logo
from epibind.plotting.report import Report

_PREFIXES = ("", "reverse_")
_MOST_FAMILIES = 16
_POSITION_BINS = 40


def contrast_report(found: Contrast) -> Report:
    figures: dict[str, Plot] = {}
    if found.bins and found.bins.groups:
        figures["bins"] = _bins_plot(found.bins)
    parts = list(zip(_PREFIXES, text.directions(found), strict=False))
    for prefix, (part, _) in parts:
        drawn: dict[str, Plot] = {}
        for finding in part.findings:
            drawn |= _motif_figures(finding, part.peaks)
        drawn |= known_figures(part.enrichment)
        figures |= {prefix + name: figure for name, figure in drawn.items()}
    context = {"found": found, "parts": parts, "text": text, "words": known_text}
    return Report("contrast/report.html", figures, context | {"methylation_text": methylation_text})


def _motif_figures(finding: ContrastFinding, peaks: Regions) -> dict[str, Plot]:
    """Draw a motif that may be noise only in the table."""
    motif, figures = finding.motif, {}
    if finding.significant:
        logo = {f"{motif.id}_logo": logo_plot(motif)}
        figures = methylation_figures(finding.effect) if finding.effect else logo
        figures[f"{motif.id}_positions"] = _position_plot(finding, peaks)
    if finding.match:
        figures[f"{motif.id}_match"] = small_logo(finding.match.motif, finding.match.reverse)
    return figures | {f"{motif.id}_forward": small_logo(motif)}


@plot
def _position_plot(finding: ContrastFinding, peaks: Regions) -> Figure:
    figure, (axes,) = panels([1.1], top=0.15)
    counts, edges = np.histogram(finding.sites["offset"], _POSITION_BINS)
    axes.stairs(counts, edges, fill=True, color=BLUE)
    anchor = "middle" if peaks.table["anchor"].is_null().all() else "summit"
    anchor = "gene's start" if "strand" in peaks.table.columns else anchor
    axes.set(xlabel=f"Bases from the {anchor}", ylabel="Sites")
    axes.locator_params("y", nbins=3, integer=True)
    return figure


@plot
def _bins_plot(binned: BinnedEnrichment) -> Figure:
    """Order the families by the bin that they favour."""
    groups = binned.groups[:_MOST_FAMILIES]
    tables = [binned.rows_of(group) for group in groups]
    folds = np.array([table["fold"] for table in tables]).clip(1e-3)
    order = np.argsort(-folds.argmax(axis=1), kind="stable")
    figure, (axes,) = panels([0.3 * len(groups)], left=4.1, right=0.1, bottom=0.95, top=0.1)
    limit = max(np.abs(np.log2(folds)).max(), 1)
    axes.pcolormesh(np.log2(folds[order]), cmap="RdBu_r", norm=CenteredNorm(halfrange=1.6 * limit))
    for row, at in enumerate(order):
        for column, (fold, q_value) in enumerate(tables[at]["fold", "q_value"].rows()):
            label = f"{fold:.1f}{'*' if q_value <= KNOWN_Q_VALUE else ''}"
            axes.text(column + 0.5, row + 0.5, label, ha="center", va="center", color=INK)
    names = [
        f"{known_text.short_name(group.identity)} ({group.motif.consensus[:10]})"
        for group in groups
    ]
    bins = [f"{low:.1f}\nto {high:.1f}\n({peaks:,})" for _, low, high, peaks in binned.bins.rows()]
    axes.set_xticks(np.arange(len(bins)) + 0.5, bins)
    axes.set_yticks(np.arange(len(groups)) + 0.5, [names[at] for at in order])
    axes.set(xlabel="Log2 fold change (peaks)", ylim=(len(groups), 0))
    axes.tick_params(length=0, labelsize=8.5)
    return figure
