"""One factor's footprint in plain words."""

import polars as pl

from epibind.analysis.footprints.cut_ratio import CutReference, Footprint
from epibind.analysis.footprints.study import FootprintStudy

ASSAY_NAMES = {"dnase": "DNase", "atac": "ATAC"}
SCORE_NAMES = {
    "probability": "All evidence",
    "without_shape": "Motif and accessibility",
    "without_cuts": "Sequence alone",
    "flr": "Footprint score (FLR)",
    "ds": "Cuts nearby (D-s)",
    "score": "Given motif score",
}
_HEADLINES = {
    Footprint.FOUND: "{factor} leaves a footprint in {sample}",
    Footprint.SOME_SITES: "{factor} leaves a footprint at some sites in {sample}",
    Footprint.NONE: "No footprint of {factor} in {sample}",
    Footprint.UNDETERMINED: "Cannot tell whether {factor} leaves a footprint in {sample}",
}
_REFERENCES = {
    CutReference.BIAS: "the enzyme's sequence bias predicts",
    CutReference.UNBOUND_SITES: "at the other sites",
    CutReference.FLAT: "if all bases were cut alike",
}


def study_headline(study: FootprintStudy) -> str:
    return _HEADLINES[study.footprint].format(factor=study.factor, sample=study.sample)


def study_lead(study: FootprintStudy) -> list[str]:
    return [*_protection(study), *(_with_peaks(study) if study.supervised else _without(study))]


def study_notes(study: FootprintStudy) -> list[str]:
    notes = list(study.notes)
    if piled := study.sites["pile_up"].sum():
        notes.append(
            f"{piled:,} of the sites lie in pile-ups, where the reads of many copies gather (as at "
            "rDNA and telomeres). They did not shape the footprint, and are scored at an ordinary depth."
        )
    return notes


def _protection(study: FootprintStudy) -> list[str]:
    ratio, (low, high) = study.cut_ratio, study.cut_ratio.interval
    chosen = "sites in ChIP peaks" if study.supervised else "most accessible sites"
    sentences = [
        f"At the {ratio.sites:,} {chosen}, the motif is cut {ratio.value:.2f} times as often as "
        f"{_REFERENCES[ratio.reference]}, relative to its flanks (95% interval {low:.2f} to "
        f"{high:.2f})."
    ]
    if study.footprint is Footprint.SOME_SITES:
        sentences.append("Some sites are cut far less than the rest, also among those held out.")
    elif study.footprint is Footprint.NONE:
        sentences.append("The factor may still be bound: many leave no mark in the cuts.")
    if ratio.reference is CutReference.FLAT:
        sentences.append("Without a genome, that figure includes the enzyme's sequence bias.")
    return sentences


def _with_peaks(study: FootprintStudy) -> list[str]:
    precision = {
        row["score"]: row["average_precision"] for row in study.performance if row["sites"] == "all"
    }
    sentences = [
        f"{study.likely_bound:,} of {len(study.sites):,} sites are likely bound.",
        "On held-out sites, the average precision against the ChIP peaks is "
        f"{precision['without_cuts']:.2f} from the sequence alone, {precision['without_shape']:.2f} "
        f"with accessibility, and {precision['probability']:.2f} with the shape of the cuts too.",
    ]
    if gain := study.shape_gain:
        low, high = gain.interval
        amount = f"{gain.value:.3f}" if low > 0 else "nothing clear"
        sentences.append(f"So the shape adds {amount} (95% interval {low:.3f} to {high:.3f}).")
    return sentences


def _without(study: FootprintStudy) -> list[str]:
    if not study.has_footprint:
        return ["Without a footprint or ChIP peaks to learn from, no site is called bound."]
    changed = (pl.col("probability") > 0.5) != (pl.col("without_shape") > 0.5)
    return [
        f"{study.likely_bound:,} of {len(study.sites):,} sites likely have a footprint.",
        f"The shape of the cuts changes the call of motif and accessibility alone at "
        f"{len(study.sites.filter(changed)):,} sites.",
        "No ChIP peaks were used, so these calls are unchecked.",
    ]
