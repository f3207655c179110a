"""What separates two sets of sites, in plain words."""

from epibind.analysis.prediction.determinants import Determinants

_EVIDENCE = {"tracks": "the tracks", "4-mers": "4-mer frequencies", "motifs": "the motif measures"}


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
