"""A scan in a notebook."""

from epibind.motifs.scanning.scan import Scan
from epibind.plotting.report import Report


def scan_report(scan: Scan) -> Report:
    return Report("brief.html", {}, {"hint": "Ask for .table or .batches() to find the hits."})
