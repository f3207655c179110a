"""The report on a whole study, with the MeDeMo paper's two views across factors."""

from dataclasses import dataclass
from urllib.parse import quote

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from epibind.commands.evaluate.text import QUESTION_NAMES
from epibind.commands.run import methods, text
from epibind.commands.run.result import StudyRun
from epibind.formats.motifs.stored import read_stored
from epibind.motifs.comparison import Library
from epibind.motifs.motif import Motif
from epibind.plotting.figure import BLUE, GREY, RED, panels, plot
from epibind.plotting.logos import draw_logo
from epibind.plotting.report import Report, data_address

_MOST_IN_A_FAMILY = 12
_GAINS = {
    "Within and across cell types": (BLUE, BLUE, "helps", "yes"),
    "Within a cell type only": (BLUE, "white", "within", "yes"),
    "No consistent gain": (GREY, "#dde2e8", "within", "no"),
}
"""Each mark's edge and fill, and the verdict that earns it. The first that fits is drawn."""


@dataclass(frozen=True)
class SensitivityProfile:
    """A data set's main motif, and the change in its score as each CpG is methylated."""

    title: str
    motif: Motif
    sensitivity: np.ndarray
    verdict: str


def study_report(study: StudyRun) -> Report:
    figures = {}
    families = _profiles_by_family(study)
    if sum(map(len, families.values())) < 2:
        families = {}
    for number, profiles in enumerate(families.values(), 1):
        figures[f"family{number}"] = _family_plot(profiles[:_MOST_IN_A_FAMILY])
    if verdicts := [
        row for step in study.finished("evaluate") for row in study.summary_of(step)["verdicts"]
    ]:
        figures["comparisons"] = _comparison_plot(verdicts)
    paragraph = methods.methods_paragraph(study)
    context = {
        "study": study,
        "text": text,
        "families": list(families),
        "replicates": [
            row | {"factor": step.factor}
            for step in study.finished("call_peaks")
            for row in study.summary_of(step)["replicates"]
        ],
        "methods": paragraph,
        "references": methods.references(paragraph),
        "embedded": data_address,
        "link": lambda step: quote(study.folder_of(step)),
    }
    return Report("run/report.html", figures, context)


def _profiles_by_family(study: StudyRun) -> dict[str, list[SensitivityProfile]]:
    families: dict[str, list[SensitivityProfile]] = {}
    for step in study.finished("discover"):
        found = study.summary_of(step)["motifs"]
        if not (found and "methylation" in step.arguments):
            continue
        motif = read_stored(step.folder / "motifs.json")[0]
        table = pl.read_csv(step.folder / "sensitivity.tsv", separator="\t").head(motif.width - 1)
        if len(table):
            profile = SensitivityProfile(
                step.title, motif, table["sensitivity"].to_numpy(), found[0]["methylation_effect"]
            )
            families.setdefault(found[0].get("family") or "No known family", []).append(profile)
    return families


@plot
def _family_plot(profiles: list[SensitivityProfile]) -> Figure:
    """Align each motif to the first, with its sensitivity beside it (the paper's Figure 6)."""
    figure, axes = panels([0.75] * len(profiles), 2, row_gap=0.4, left=0.6, bottom=0.15)
    first, placed = Library([profiles[0].motif]), []
    for profile in profiles:
        motif, sensitivity, offset = profile.motif, profile.sensitivity, 0
        for match in first.matches(motif.frequencies)[:1]:
            if match.reverse:
                motif, sensitivity = motif.reverse_complement(), sensitivity[::-1]
            offset = -match._replace(reverse=False).offset_in(motif.frequencies)
        placed.append((motif, sensitivity, offset))
    span = min(at for *_, at in placed), max(at + motif.width for motif, _, at in placed)
    limit = max(0.5, *(1.1 * np.abs(values).max() for _, values, _ in placed))
    for profile, (motif, values, offset), logo, bars in zip(
        profiles, placed, axes[::2], axes[1::2], strict=True
    ):
        draw_logo(logo, motif.frequencies)
        logo.set(title=profile.title, ylabel="Bits", yticks=[0, 2])
        bars.bar(np.arange(len(values)) + 0.5, values, color=np.where(values > 0, RED, BLUE))
        bars.axhline(0, color=GREY, linewidth=0.8)
        bars.set(ylim=(-limit, limit), ylabel="Bits")
        if not values.any():
            bars.clear()
            bars.set_axis_off()
            words = (
                "Could not be tested" if profile.verdict == "undetermined" else "No effect found"
            )
            bars.text(0, 0.5, words, transform=bars.transAxes)
        for panel in (logo, bars):
            panel.set(xlim=(span[0] - offset - 0.5, span[1] - offset - 0.5), xticks=[])
    axes[1].set_title("Change in score when the CpG is methylated")
    return figure


@plot
def _comparison_plot(verdicts: list[dict[str, str]]) -> Figure:
    """Mark which factors each refinement of the model helps (the paper's Figure 3)."""
    verdicts = [row for row in verdicts if row["question"] in QUESTION_NAMES]
    factors = list(dict.fromkeys(row["factor"] for row in verdicts))
    questions = [
        name for name in QUESTION_NAMES if any(row["question"] == name for row in verdicts)
    ]
    figure, (axes,) = panels([0.3 * len(factors) + 0.2], left=1.3, right=2.3, bottom=0.75, top=0.1)
    for label, (edge, fill, column, answer) in _GAINS.items():
        rows = [row for row in verdicts if row[column] == answer]
        verdicts = [row for row in verdicts if row not in rows]
        places = (
            [questions.index(row["question"]) for row in rows],
            [factors.index(row["factor"]) for row in rows],
        )
        axes.plot(*places, "o", color=edge, markerfacecolor=fill, markersize=10, label=label)
    axes.set_xticks(
        range(len(questions)), [QUESTION_NAMES[name].replace(", ", ",\n") for name in questions]
    )
    axes.set_yticks(range(len(factors)), [factor[:16] for factor in factors])
    axes.set(xlim=(-0.5, len(questions) - 0.5), ylim=(len(factors) - 0.5, -0.5))
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), borderaxespad=0)
    return figure
