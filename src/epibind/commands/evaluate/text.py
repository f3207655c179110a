"""A model comparison in plain words."""

from epibind.analysis.evaluation.comparison import UNKNOWN
from epibind.analysis.evaluation.run import Evaluation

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


def answers(result: Evaluation) -> dict[str, dict[str, dict[str, str]]]:
    """By factor and question: within, across and helps."""
    by_factor: dict[str, dict[str, dict[str, str]]] = {}
    for row in result.verdicts.to_dicts():
        by_factor.setdefault(row["factor"], {})[row["question"]] = row
    return by_factor


def factor_sentences(result: Evaluation) -> dict[str, list[str]]:
    return {factor: _sentences(own) for factor, own in answers(result).items()}


def _sentences(own: dict[str, dict[str, str]]) -> list[str]:
    methylation, matched = own["methylation"], own["methylation_matched"]
    if methylation["within"] == UNKNOWN:
        sentences = ["Without a methylome, methylation was not assessed."]
    else:
        sentences = [f"Methylation {_gain(methylation, 'gives', 'improves')}."]
    if matched["within"] == "yes":
        sentences.append(
            f"Against equally methylated regions it {_gain(matched, 'gives', 'improves')}, which "
            "points to the site itself."
        )
    elif matched["within"] == "no" and methylation["within"] == "yes":
        sentences.append(
            "Against equally methylated regions the gain is not significant, so it "
            "may be a trait of the region."
        )
    sentences.append(f"Dependencies {_gain(own['dependencies'], 'give', 'improve')}.")
    if own["dependencies"]["across"] == UNKNOWN:
        sentences.append("With one cell type, a gain across cell types is not assessable.")
    return sentences


def _gain(answer: dict[str, str], give: str, improve: str) -> str:
    if answer["within"] != "yes":
        return f"{give} no consistent gain"
    scope = {"yes": "within and across cell types", "no": "within a cell type, but not across"}
    return f"{improve} the model {scope.get(answer['helps'], 'within the cell type')}"
