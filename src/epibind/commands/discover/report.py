"""The report of `discover`."""

import numpy as np
from matplotlib.figure import Figure

from epibind.analysis.discovery.result import Centrality, Discovery, Finding
from epibind.analysis.methylation.sensitivity import score_changes
from epibind.commands.discover import methylation_text, text
from epibind.commands.discover.methylation_report import methylation_figures
from epibind.commands.methylome.text import methylome_lines
from epibind.commands.shared import known_text
from epibind.commands.shared.known_figures import context_figures
from epibind.genome.alphabet import UNMETHYLATED, N
from epibind.genome.methylome import MethylatedGenome
from epibind.motifs.comparison import Match
from epibind.motifs.dependencies import partition_sites
from epibind.motifs.motif import Motif
from epibind.plotting.curve_plots import draw_roc
from epibind.plotting.figure import BLUE, Plot, panels, plot
from epibind.plotting.logos import dependency_logo, draw_logo, small_logo
from epibind.plotting.methylation_plots import cutoff_plot
from epibind.plotting.report import Report
from epibind.stats.folds import evenly_spaced

_MOST_SITES_DRAWN = 10_000
_INCHES_PER_POSITION = 0.3


def discovery_report(found: Discovery) -> Report:
    figures: dict[str, Plot] = {}
    for finding in found.findings:
        if finding.effect:
            figures |= methylation_figures(finding.effect)
        figures |= _motif_figures(finding, found)
    if found.context:
        figures |= context_figures(found.context)
    notes = []
    if isinstance(genome := found.peaks.genome, MethylatedGenome):
        figures["methylation_cutoff"] = cutoff_plot(genome.methylome)
        notes = methylome_lines(genome.methylome)
    context = {
        "found": found,
        "text": text,
        "words": known_text,
        "methylation_text": methylation_text,
        "methylome_notes": notes,
    }
    return Report("discover/report.html", figures, context)


def _motif_figures(finding: Finding, found: Discovery) -> dict[str, Plot]:
    motif = finding.motif
    figures = {
        "logo": _aligned_logos(motif, finding.match),
        "forward": small_logo(motif),
        "reverse": small_logo(motif, reverse=True),
        "evidence": _evidence(finding, found),
    }
    sites = finding.site_letters[(finding.site_letters != N).all(axis=1)]
    sites = sites[evenly_spaced(len(sites), _MOST_SITES_DRAWN)]
    # A methylated CpG reads MH, which is no dependency of the motif's.
    if len(sites) and len(partition_sites(UNMETHYLATED[sites], 4)) > 1:
        changes = None
        if finding.sensitivity is not None and finding.sensitivity["sensitivity"].abs().sum():
            changes = score_changes(motif, sites)
        figures["dependencies"] = dependency_logo(motif, sites, changes)
    return {f"{motif.id}_{name}": figure for name, figure in figures.items()}


@plot
def _aligned_logos(motif: Motif, match: Match | None) -> Figure:
    """Draw the logo and, beneath it, the best known one, position under position."""
    logos = [(motif, 0, "Found here" if motif.learned else "Given")]
    if match:
        known = match.motif.reverse_complement() if match.reverse else match.motif
        strand = ", other strand" if match.reverse else ""
        logos.append((known, match.offset_in(motif.frequencies), f"{known.label}{strand}"))
    first = min(offset for _, offset, _ in logos)
    end = max(offset + logo.width for logo, offset, _ in logos)
    width = np.clip(1 + _INCHES_PER_POSITION * (end - first), 4.5, 8.5)
    figure, axes = panels([1.3, 0.8][: len(logos)], width=width, row_gap=0.45)
    for panel, (logo, offset, title) in zip(axes, logos, strict=True):
        draw_logo(panel, logo.frequencies)
        panel.set(xlim=(first - offset - 0.5, end - offset - 0.5), xticks=[], yticks=[0, 1, 2])
        panel.set(ylabel="Bits", title=title)
    positions = np.arange(0, motif.width, 2)
    axes[-1].set_xticks(positions - logos[-1][1], map(str, positions))
    axes[-1].set_xlabel("Position in the motif")
    return figure


@plot
def _evidence(finding: Finding, found: Discovery) -> Figure:
    """Draw where the sites lie, if that says anything, and the held-out ROC curve."""
    has_places = text.support_of(finding).centrality in (Centrality.CENTRAL, Centrality.SCATTERED)
    figure, axes = panels([2.0], 2, width=7.0) if has_places else panels([2.0], width=3.6)
    if has_places:
        reach = int(np.quantile(found.peaks.sequences.lengths, 0.9)) // 2
        step = max(round(reach / 20), 1)
        edges = step * np.arange(-(reach // step) - 0.5, reach // step + 1)
        counts = np.histogram(finding.sites["offset"].to_numpy(), edges)[0]
        centre = "middle" if found.peaks.table["anchor"].is_null().all() else "summit"
        axes[0].stairs(counts, edges, fill=True, color=BLUE)
        axes[0].set(
            title="Site positions", xlabel=f"Distance from the {centre} (bp)", ylabel="Sites"
        )
        axes[0].locator_params(nbins=4)
    draw_roc(axes[-1], finding.curve)
    axes[-1].set_title(f"Held-out ROC: area {finding.curve.auroc:.2f}")
    return figure
