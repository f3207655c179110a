"""Footprints in plain words."""

from epibind.analysis.footprints.study import FootprintStudy

ASSAY_NAMES = {"dnase": "DNase", "atac": "ATAC"}


def study_headline(study: FootprintStudy) -> str:
    count = f"{study.summary()['likely_bound']:,} of {len(study.sites):,} sites are likely bound"
    if study.has_footprint:
        return count
    return (
        f"No footprint found, but {count}"
        if study.model.classifier.supervised
        else "No footprint found"
    )


def study_lead(study: FootprintStudy) -> list[str]:
    if study.has_footprint:
        sentences = [
            f"At a footprint, the motif is cut {1 - study.protection:.0%} less than at an unbound "
            "site, relative to its flanks."
        ]
    else:
        sentences = ["The cuts around these sites show no protection that holds on held-out sites."]
    if not study.model.classifier.supervised:
        return [
            *sentences,
            "Training was unsupervised: the probability is that of a footprint, and was not "
            "checked against ChIP peaks.",
        ]
    precision = {
        row["score"]: row["average_precision"] for row in study.performance if row["sites"] == "all"
    }
    sentences.append(
        "Cross-validated average precision against the ChIP peaks is "
        f"{precision['probability']:.2f}; by FLR alone {precision['flr']:.2f}, and by D-s alone "
        f"{precision['ds']:.2f}."
    )
    return sentences
