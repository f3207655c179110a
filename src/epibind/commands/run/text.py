"""A study in plain words. Each finding is its step's own conclusion."""

from collections import Counter
from collections.abc import Mapping, Sequence

from epibind.commands.run.result import StudyRun
from epibind.commands.run.steps import Status, Step, StepOutcome
from epibind.plotting.conclusion import Conclusion

PURPOSES = {
    "methylome": "Methylome",
    "call_peaks": "Binding events",
    "discover": "Motif",
    "learn": "Sequence model",
    "contrast": "Motifs of the differences",
    "explain": "Methylation and the differences",
    "evaluate": "Model comparison",
    "footprint_correct": "Open chromatin",
    "scan": "Motif matches",
    "footprint_train": "Footprint",
    "footprint_diff": "Footprints across conditions",
    "activity": "Factor activity in the cohort",
    "predict_train": "Predictor",
    "predict_apply": "Prediction",
}
_PREPARATIONS = ("methylome", "footprint_correct", "scan")
"""These bear on quality, and find nothing about a factor."""


def heading(step: Step) -> str:
    return f"{PURPOSES[step.function]}: {step.title}"


def finding(step: Step, said: Conclusion) -> str:
    """Give a step's headline as a sentence, without the factor that its heading names."""
    sentence = said.headline.removeprefix(f"{step.factor}: the ")
    return f"{sentence}." if sentence == said.headline else f"The {sentence}."


def plan_lines(
    steps: Sequence[Step], outcomes: Mapping[Step, StepOutcome], advice: Sequence[str]
) -> list[str]:
    marks = {Status.PLANNED: "", Status.REUSED: ", done already", Status.SKIPPED: ", skipped"}
    lines = [
        f"  {heading(step)} ({step.command.name}{marks[outcomes[step].status]})" for step in steps
    ]
    return ["The sheet allows these steps:", *lines, *advice]


def findings(study: StudyRun) -> dict[str | None, list[tuple[Step, Conclusion]]]:
    """Return the conclusions by factor, and under None those of no one factor."""
    by_factor: dict[str | None, list[tuple[Step, Conclusion]]] = {}
    for step in sorted(study.finished(), key=lambda step: step.factor is None):
        if step.function not in _PREPARATIONS and (said := study.outcomes[step].conclusion):
            by_factor.setdefault(step.factor, []).append((step, said))
    return by_factor


def conclusion(study: StudyRun) -> Conclusion:
    if study.is_planned:
        return Conclusion(
            "A dry run: the inputs open, and nothing was written",
            plan_lines(study.plan.steps, study.outcomes, study.plan.advice),
        )
    lead = [
        f"{heading(step)}. {finding(step, said)}"
        for each in findings(study).values()
        for step, said in each
    ]
    counts = Counter(outcome.status for outcome in study.outcomes.values())
    lead.append(f"Steps: {', '.join(f'{count} {status}' for status, count in counts.items())}.")
    notes = [
        f"{heading(step)} {'failed' if outcome.status is Status.FAILED else 'was skipped'}. {outcome.reason}"
        for step, outcome in study.outcomes.items()
        if not outcome.is_finished
    ]
    failure = (
        f"{len(study.failed)} of {len(study.outcomes)} steps failed." if study.failed else None
    )
    return Conclusion(_title(study), lead, notes, failure)


def _title(study: StudyRun) -> str:
    factors = list(dict.fromkeys(step.factor for step in study.outcomes if step.factor))
    cells = study.plan.study.conditions
    subject = _listed(factors, "factors") if factors else "A study"
    return f"{subject} in {_listed(cells, 'conditions')}" if cells else subject


def _listed(names: list[str], plural: str) -> str:
    if len(names) > 4:
        return f"{len(names)} {plural}"
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
