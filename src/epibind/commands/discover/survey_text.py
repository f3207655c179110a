"""A sheet's discoveries in plain words, for the report and the terminal."""

from epibind.analysis.evaluation.survey import Survey

EFFECTS = {
    "inhibits": "appears to inhibit binding in {}",
    "promotes": "appears to promote binding in {}",
    "none": "shows no effect in {}",
    "undetermined": "cannot be judged in {}",
}


def headline(survey: Survey) -> str:
    datasets = survey.datasets
    factors = datasets["factor"].n_unique()
    return f"Motifs of {_counted(factors, 'factor')} in {_counted(len(datasets), 'data set')}"


def lead(survey: Survey) -> list[str]:
    datasets = survey.datasets
    with_motif = (datasets["motifs"] > 0).sum()
    sentences = [f"A motif was found in {with_motif:,} of {_counted(len(datasets), 'data set')}."]
    counts = dict(datasets["methylation_effect"].value_counts().rows())
    if parts := [text.format(f"{counts[key]:,}") for key, text in EFFECTS.items() if key in counts]:
        listed = ", ".join(parts[:-1]) + " and " * (len(parts) > 1) + parts[-1]
        sentences.append(f"Methylation of the main motif's site {listed}.")
    return sentences


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
