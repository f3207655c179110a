"""A correction for bias in plain words."""

from epibind.analysis.footprints.correction import Correction
from epibind.commands.footprint_train.text import ASSAY_NAMES


def correction_headline(correction: Correction) -> str:
    count = len(correction.regions)
    regions = {0: "No open region", 1: "One open region"}.get(count, f"{count:,} open regions")
    return f"{regions} in {correction.sample}"


def correction_lead(correction: Correction) -> list[str]:
    summary = correction.summary()
    return [
        f"Of the {summary['cuts']:,} {ASSAY_NAMES[correction.cuts.assay]} cuts, "
        f"{summary['share_of_cuts_in_regions']:.0%} lie in open regions.",
        f"The tracks cover {summary['bases_covered']:,} bp, and are corrected for the enzyme's "
        "preference for some sequences.",
    ]
