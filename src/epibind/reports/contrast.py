"""The report of `contrast`: that of `discover`, led by the paper's table."""

from dataclasses import replace
from typing import Any

from epibind.discovery.contrast.result import Contrast
from epibind.reports import contrast_text
from epibind.reports.discovery import discovery_report
from epibind.reports.logos import small_logo
from epibind.reports.page import Page


def contrast_report(found: Contrast, run: dict[str, Any]) -> Page:
    page = discovery_report(found, run)
    plots = dict(page.plots)
    for finding in found.findings:
        id, nearest = finding.motif.id, finding.nearest
        plots[f"{id}_nearest"] = plots.get(f"{id}_match") or small_logo(
            nearest.motif, nearest.reverse
        )
        if not finding.outcome.found_again:
            del plots[f"{id}_evidence"]
    context = page.context | {"text": contrast_text}
    return replace(page, template="contrast.html", plots=plots, context=context)
