"""Predictions and determinants in plain words."""

from epibind.analysis.prediction.applying import Prediction
from epibind.analysis.prediction.determinants import Determinants
from epibind.analysis.prediction.training import FULL, Training

_EVIDENCE = {"tracks": "the tracks", "4-mers": "4-mer frequencies", "motifs": "the motif measures"}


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


def prediction_headline(prediction: Prediction) -> str:
    count = len(prediction.peaks)
    return (
        f"{count:,} peak{'s' * (count != 1)} predicted at a precision of {prediction.precision:.0%}"
    )


def determinants_headline(found: Determinants) -> str:
    best = found.performance.row(0, named=True)
    if not best["separates"]:
        return "Nothing tested separates the two sets"
    return f"The two sets are best told apart by {_EVIDENCE[best['evidence']]}"


def determinants_lead(found: Determinants) -> list[str]:
    sentences = [
        " against ".join(
            f"{size:,} sites ({name})" for size, name in zip(found.sizes, found.names, strict=True)
        )
        + "."
    ]
    for kind, auroc, _, separates in found.performance.iter_rows():
        _, feature, own = found.features.filter(evidence=kind).row(0)
        clearest = (
            f"; {feature} is higher in {found.names[own < 0.5]}"
            if separates
            else ", no better than chance"
        )
        sentences.append(f"By {_EVIDENCE[kind]}, the held-out AUROC is {auroc:.2f}{clearest}.")
    return sentences
