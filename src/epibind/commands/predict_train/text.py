"""A trained predictor in plain words."""

from epibind.analysis.prediction.training import FULL, Training


def training_lead(training: Training) -> list[str]:
    precision = {name: f"{own.average_precision:.2f}" for name, own in training.curves.items()}
    alone = [
        f"{precision[f'{kind} only']} by {kind} alone"
        for kind in ("motif", "accessibility")
        if f"{kind} only" in precision
    ]
    needs = " and ".join(f"--{kind}" for kind in training.model.needs) or "only a genome"
    return [
        f"Held-out average precision is {precision[FULL]}, against {' and '.join(alone)}.",
        f"To be applied, the model needs {needs}.",
    ]
