"""The report of `contrast`: that of `discover`, led by the paper's table."""

from dataclasses import replace

from epibind.analysis.contrast.result import Contrast
from epibind.commands.contrast import text
from epibind.commands.discover.report import discovery_report
from epibind.plotting.logos import small_logo
from epibind.plotting.report import Report


def contrast_report(found: Contrast) -> Report:
    page = discovery_report(found)
    plots = dict(page.figures)
    for finding in found.findings:
        id, nearest = finding.motif.id, finding.nearest
        plots[f"{id}_nearest"] = plots.get(f"{id}_match") or small_logo(
            nearest.motif, nearest.reverse
        )
        if not finding.outcome.found_again:
            del plots[f"{id}_evidence"]
    context = page.context | {"text": text}
    return replace(page, template="contrast/report.html", figures=plots, context=context)
