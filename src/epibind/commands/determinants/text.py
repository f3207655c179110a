"""What separates two sets of sites, in plain words."""

from epibind.analysis.prediction.determinants import Determinants
from epibind.plotting.conclusion import Conclusion

_EVIDENCE = {"tracks": "the tracks", "4-mers": "words of four letters", "motifs": "the motifs"}

_WEAK = 0.65
"""A test that would miss an AUROC above this is too blind to say that nothing separates."""


def conclusion(found: Determinants) -> Conclusion:
    return Conclusion(_headline(found), _lead(found), found.notes)


def _headline(found: Determinants) -> str:
    best, (first, second) = found.performance.row(0, named=True), found.names
    if best["separates"]:
        return f"What best tells {first} from {second} is {_EVIDENCE[best['evidence']]}"
    if found.least_auroc > _WEAK:
        return f"There are too few sites to tell what sets {first} apart from {second}"
    return f"Nothing tested clearly tells {first} from {second}"


def _lead(found: Determinants) -> list[str]:
    (first, second), sizes = found.names, found.sizes
    sentences = [
        f"{sizes[0]:,} sites ({first}) are compared with {sizes[1]:,} ({second}).",
        "Given an unseen site of each set, guessing tells which is which 50% of the time.",
    ]
    for kind, auroc, _, separates in found.performance.iter_rows():
        _, feature, alone = found.features.filter(evidence=kind).row(0)
        if separates:
            detail = f"; {feature} is higher in {first if alone > 0.5 else second}"
        else:
            detail = f", where it takes {min(found.least_auroc, 1):.0%} to rule out chance"
        sentences.append(f"By {_EVIDENCE[kind]} it is {auroc:.0%}{detail}.")
    return sentences
