"""A trained predictor in plain words."""

from epibind.analysis.prediction.training import FULL, Training
from epibind.plotting.conclusion import Conclusion

_STANDARD_ERRORS = 3
"""A ranking this far above chance is seen by luck about once in a thousand."""

_FEW_FOUND = 0.05
"""A share of the sites below this rests on a handful of calls."""


def conclusion(training: Training) -> Conclusion:
    return Conclusion(_headline(training), _lead(training), training.notes)


def _headline(training: Training) -> str:
    curve, cells = training.curves[FULL], [name for name in training.cell_types if name]
    where = ", ".join(cells) if len(cells) <= 3 else f"{len(cells)} cell types"
    subject = f"The model of {training.model.factor}" + (f" in {where}" if cells else "")
    if curve.auroc - 0.5 < _STANDARD_ERRORS / (12 * curve.true[-1]) ** 0.5:
        return f"{subject} cannot be told from chance on sites that it never saw"
    if (found := curve.recall[curve.precision >= 0.5].max(initial=0)) < _FEW_FOUND:
        return f"{subject} ranks unseen sites above chance, but most of its calls are wrong"
    return f"{subject} finds {found:.0%} of unseen sites while half of its calls are right"


def _lead(training: Training) -> list[str]:
    full = training.curves[FULL]
    baselines = [
        f"{curve.average_precision:.2f} by the {kind} alone"
        for kind in ("motif", "accessibility")
        if (curve := training.curves.get(f"{kind} only"))
    ]
    baselines.append(f"{full.chance_precision:.1g} by guessing")
    needs = " and ".join(f"--{kind}" for kind in training.model.needs) or "only a genome"
    return [
        f"Its average precision, where 1 is perfect, is {full.average_precision:.2f}, against "
        f"{', '.join(baselines)}.",
        f"To be applied, it needs {needs}.",
    ]
