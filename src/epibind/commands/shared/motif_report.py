"""A single motif's logo."""

from epibind.motifs.motif import Motif
from epibind.plotting.logos import logo_plot
from epibind.plotting.report import Report


def motif_report(motif: Motif) -> Report:
    return Report("brief.html", {"logo": logo_plot(motif)}, {})
