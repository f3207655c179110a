"""A correction for bias in plain words."""

from epibind.analysis.footprints.correction import Correction
from epibind.commands.footprint_train.text import ASSAY_NAMES


def correction_lead(correction: Correction) -> list[str]:
    summary = correction.summary()
    return [
        f"{summary['open_regions']:,} open regions hold {summary['share_of_cuts_in_regions']:.0%} "
        f"of the {summary['cuts']:,} {ASSAY_NAMES[correction.cuts.assay]} cuts.",
        f"The tracks cover {summary['bases_covered']:,} bp.",
    ]
