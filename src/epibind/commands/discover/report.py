"""The report of `discover`."""

import numpy as np

from epibind.analysis.discovery.result import Discovery, Finding
from epibind.analysis.methylation.sensitivity import score_changes
from epibind.commands.discover import text
from epibind.commands.methylome.text import methylome_lines
from epibind.genome.methylome import MethylatedGenome
from epibind.plotting.curve_plots import evidence_plot
from epibind.plotting.figure import Plot
from epibind.plotting.logos import dependency_logo, logo_plot, small_logo
from epibind.plotting.methylation_plots import cutoff_plot, effect_plot
from epibind.plotting.report import Report
from epibind.stats.folds import evenly_spaced

_MOST_SITES_DRAWN = 10_000


def discovery_report(found: Discovery) -> Report:
    plots = {
        f"{finding.motif.id}_{name}": svg
        for finding in found.findings
        for name, svg in _motif_plots(finding, found).items()
    }
    notes = []
    if isinstance(genome := found.peaks.genome, MethylatedGenome):
        plots["methylation_cutoff"] = cutoff_plot(genome.methylome)
        notes = methylome_lines(genome.methylome)
    context = {"found": found, "text": text, "methylome_notes": notes}
    return Report("discover/report.html", plots, context)


def _motif_plots(finding: Finding, found: Discovery) -> dict[str, Plot]:
    motif, peaks = finding.motif, found.peaks
    sites = finding.site_letters[evenly_spaced(len(finding.site_letters), _MOST_SITES_DRAWN)]
    changes = score_changes(motif, sites) if finding.effect else None
    centre = "middle" if peaks.table["anchor"].is_null().all() else "summit"
    reach = int(np.quantile(peaks.sequences.lengths, 0.9)) // 2
    if "strand" in peaks.table.columns:  # promoters, which lie to one side of their anchor
        centre, reach = "gene's start", int(peaks.anchors.max())
    plots = {
        "forward": small_logo(motif),
        "reverse": small_logo(motif, reverse=True),
        "logo": logo_plot(motif, finding.sensitivity),
        "dependencies": dependency_logo(motif, sites, changes),
        "evidence": evidence_plot(finding.sites["offset"].to_numpy(), reach, centre, finding.curve),
    }
    if finding.match:
        plots["match"] = small_logo(finding.match.motif, finding.match.reverse)
    if finding.effect and finding.effect.bound.region:
        plots["methylation"] = effect_plot(finding.effect)
    return plots
