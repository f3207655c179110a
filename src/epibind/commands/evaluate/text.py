"""A model comparison in plain words."""

from typing import Any

from epibind.analysis.evaluation.comparison import UNKNOWN
from epibind.analysis.evaluation.run import Evaluation
from epibind.study import UNNAMED_FACTOR

MODEL_NAMES = {
    "pwm_plain": "PWM, plain",
    "lslim_plain": "LSlim, plain",
    "pwm_methyl": "PWM, methylated",
    "lslim_methyl": "LSlim, methylated",
    "outside": "Outside motif",
}
QUESTION_NAMES = {
    "methylation": "Methylation",
    "methylation_matched": "Methylation, beyond the region's",
    "dependencies": "Dependencies",
    "methylation_and_dependencies": "Both together",
}

type Answer = dict[str, Any]
"""A row of the verdicts."""


def answers(result: Evaluation) -> dict[str, dict[str, Answer]]:
    """Give the answers within, across and helps, by factor and question."""
    by_factor: dict[str, dict[str, Answer]] = {}
    for row in result.verdicts.to_dicts():
        by_factor.setdefault(row["factor"], {})[row["question"]] = row
    return by_factor


def is_small(answer: Answer) -> bool:
    """Say whether a gain is steady, yet too small for the test."""
    return answer["within"] == "no" and answer["steady"]


def headline(result: Evaluation) -> str:
    by_factor = answers(result)
    question = "methylation"
    if all(each[question]["within"] == UNKNOWN for each in by_factor.values()):
        question = "dependencies"
    gains = sum(each[question]["within"] == "yes" for each in by_factor.values())
    subject = "Methylation" if question == "methylation" else "Modelling dependencies"
    if len(by_factor) > 1:
        return f"{subject} helps to predict binding for {gains} of {len(by_factor)} factors"
    ((factor, each),) = by_factor.items()
    if factor == UNNAMED_FACTOR:
        factor = "the factor"
    if question == "methylation" and each["methylation_matched"]["within"] == "yes":
        return f"Methylation of the site itself helps to predict where {factor} binds"
    if gains:
        return f"{subject} helps to predict where {factor} binds"
    if is_small(each[question]):
        return f"{subject} gives only a small gain in predicting where {factor} binds"
    return f"{subject} gives no consistent gain in predicting where {factor} binds"


def factor_sentences(result: Evaluation) -> dict[str, list[str]]:
    return {factor: _sentences(each) for factor, each in answers(result).items()}


def _sentences(by_question: dict[str, Answer]) -> list[str]:
    methylation, matched = by_question["methylation"], by_question["methylation_matched"]
    if methylation["within"] == UNKNOWN:
        sentences = ["Without a methylome, methylation was not assessed."]
    else:
        sentences = [f"Methylation {_gain(methylation, 'gives', 'improves')}."]
    if matched["within"] == "yes":
        sentences.append(
            f"Against equally methylated regions it {_gain(matched, 'gives', 'improves')}, which "
            "points to the site itself."
        )
    elif matched["within"] == "no" and (methylation["within"] == "yes" or is_small(methylation)):
        sentences.append("The gain is not shown to be the site's own, and may be the region's.")
    sentences.append(f"Dependencies {_gain(by_question['dependencies'], 'give', 'improve')}.")
    if by_question["dependencies"]["across"] == UNKNOWN:
        sentences.append("With one cell type, a gain across cell types is not assessable.")
    return sentences


def _gain(answer: Answer, give: str, improve: str) -> str:
    if is_small(answer):
        size = f"{answer['gain']:+.2g} in AUC-PR"
        return f"{give} a steady gain ({size}), but one within the spread between folds"
    if answer["within"] != "yes":
        return f"{give} no consistent gain"
    scope = {"yes": "within and across cell types", "no": "within a cell type, but not across"}
    where = scope.get(answer["helps"], "within the cell type")
    return f"{improve} the model {where} ({answer['gain']:+.2g} in AUC-PR)"
