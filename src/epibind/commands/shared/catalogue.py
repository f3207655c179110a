"""Which report goes with which result. Each is loaded only when it is asked for."""

from collections.abc import Callable
from html import escape
from importlib import import_module
from typing import Any

from epibind.plotting.page import Page

# By the result's class: its command, and the module and function that draw it.
_REPORTS = {
    "Activity": ("activity", "activity.report.activity_report"),
    "Benchmark": ("methyl-score benchmark", "methyl_score_benchmark.report.benchmark_report"),
    "Calls": ("call-peaks", "call_peaks.report.calls_report"),
    "Contrast": ("contrast", "contrast.report.contrast_report"),
    "Correction": ("footprint correct", "footprint_correct.report.correction_report"),
    "Determinants": ("determinants", "determinants.report.determinants_report"),
    "Differences": ("footprint diff", "footprint_diff.report.differences_report"),
    "Discovery": ("discover", "discover.report.discovery_report"),
    "Evaluation": ("evaluate", "evaluate.report.evaluation_report"),
    "Explanation": ("explain", "explain.report.explanation_report"),
    "FootprintStudy": ("footprint train", "footprint_train.report.footprint_report"),
    "Methylome": ("methylome", "shared.glimpses.methylome_page"),
    "Motif": ("motif", "shared.glimpses.motif_page"),
    "Prediction": ("predict apply", "predict_train.report.prediction_report"),
    "Scan": ("scan", "shared.glimpses.scan_page"),
    "Survey": ("discover", "discover.survey_report.survey_report"),
    "Training": ("predict train", "predict_train.report.training_report"),
}
_FIT = "this.style.height = this.contentDocument.documentElement.scrollHeight + 'px'"


def report_of(result: object, run: dict[str, Any]) -> Page:
    module, function = _REPORTS[type(result).__name__][1].rsplit(".", 1)
    draw: Callable[..., Page] = getattr(import_module(f"epibind.commands.{module}"), function)
    return draw(result, run)


def notebook_html(result: object) -> str:
    """In a frame, which keeps the page's style and the notebook's apart."""
    command = _REPORTS[type(result).__name__][0]
    page = report_of(result, {"command": command, "inputs": {}, "parameters": {}}).html()
    style = "width: 100%; height: 420px; border: 0"
    return f'<iframe title="epibind {command}" style="{style}" onload="{_FIT}" srcdoc="{escape(page)}"></iframe>'
