"""Which report goes with which result. Each is loaded only when it is asked for."""

from collections.abc import Callable
from html import escape
from importlib import import_module
from typing import Any

from epibind.reports.page import Page

# By the result's class: its command, and the module and function that draw it.
_REPORTS = {
    "Activity": ("activity", "activity.activity_report"),
    "Benchmark": ("methyl-score benchmark", "methyl_score.benchmark_report"),
    "Calls": ("call-peaks", "calls.calls_report"),
    "Contrast": ("contrast", "contrast.contrast_report"),
    "Correction": ("footprint correct", "correction.correction_report"),
    "Determinants": ("determinants", "determinants.determinants_report"),
    "Differences": ("footprint diff", "footprint_differences.differences_report"),
    "Discovery": ("discover", "discovery.discovery_report"),
    "Evaluation": ("evaluate", "evaluation.evaluation_report"),
    "Explanation": ("explain", "explanation.explanation_report"),
    "FootprintStudy": ("footprint train", "footprints.footprint_report"),
    "Methylome": ("methylome", "glimpses.methylome_page"),
    "Motif": ("motif", "glimpses.motif_page"),
    "Prediction": ("predict apply", "prediction.prediction_report"),
    "Scan": ("scan", "glimpses.scan_page"),
    "Survey": ("discover", "survey.survey_report"),
    "Training": ("predict train", "prediction.training_report"),
}
_FIT = "this.style.height = this.contentDocument.documentElement.scrollHeight + 'px'"


def report_of(result: object, run: dict[str, Any]) -> Page:
    module, function = _REPORTS[type(result).__name__][1].split(".")
    draw: Callable[..., Page] = getattr(import_module(f"epibind.reports.{module}"), function)
    return draw(result, run)


def notebook_html(result: object) -> str:
    """In a frame, which keeps the page's style and the notebook's apart."""
    command = _REPORTS[type(result).__name__][0]
    page = report_of(result, {"command": command, "inputs": {}, "parameters": {}}).html()
    style = "width: 100%; height: 420px; border: 0"
    return f'<iframe title="epibind {command}" style="{style}" onload="{_FIT}" srcdoc="{escape(page)}"></iframe>'
