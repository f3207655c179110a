"""Short pages, for a notebook, on the results that have no report of their own."""

from typing import Any

from epibind.commands.methylome.text import methylome_lines
from epibind.genome.methylome import Methylome
from epibind.motifs.motif import Motif
from epibind.motifs.scanning.scan import Scan
from epibind.plotting.logos import logo_plot
from epibind.plotting.methylation_plots import cutoff_plot
from epibind.plotting.page import Page


def motif_page(motif: Motif, run: dict[str, Any]) -> Page:
    lines = [f"{motif.consensus}: {motif.model.kind} over the letters {motif.alphabet.letters}."]
    return _page(motif.label, lines, {"plot": logo_plot(motif)}, run)


def methylome_page(methylome: Methylome, run: dict[str, Any]) -> Page:
    return _page("A methylome", methylome_lines(methylome), {"plot": cutoff_plot(methylome)}, run)


def scan_page(scan: Scan, run: dict[str, Any]) -> Page:
    """Showing it must not start a scan of a whole genome."""
    lines = [f"Background: {scan.background}.", "Ask for .table or .batches() to find the hits."]
    return _page(f"A scan of {scan.territory.size:,} bp", lines, {}, run)


def _page(title: str, lines: list[str], plots: dict[str, str], run: dict[str, Any]) -> Page:
    return Page("glimpse.html", plots, {"title": title, "lines": lines, "run": run})
