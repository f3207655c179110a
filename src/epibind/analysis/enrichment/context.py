"""All that surrounds the discovered motifs: known motifs, the factor's own, spacing and genes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import polars as pl

from epibind.analysis.enrichment.annotation import PeakGenes, annotate_peaks
from epibind.analysis.enrichment.factor import FactorCheck, check_factor
from epibind.analysis.enrichment.known import MOST_LETTERS, ComparedSet, KnownEnrichment
from epibind.analysis.enrichment.spacing import Spacing, find_spacing
from epibind.genome.regions import Regions
from epibind.motifs.comparison import Library
from epibind.motifs.motif import Motif
from epibind.runtime.jit import Array

_MOST_PARTNERS = 8
"""The pairs grow with the square of this, and each one tested costs power."""

_LEAST_SECOND_SITE = 6
"""A core wider than a known motif's by this much may hold a second site beside it."""


class FoundMotif(NamedTuple):
    motif: Motif
    rows: Array
    """The peaks that have a site."""


@dataclass(frozen=True, eq=False)
class MotifContext:
    known: KnownEnrichment
    spacing: Spacing
    factor: FactorCheck | None
    genes: PeakGenes | None

    def summary(self) -> dict[str, Any]:
        return self.known.summary() | {
            "factor": self.factor and self.factor.summary(),
            "spacing": self.spacing.table.head(20).to_dicts(),
            "peak_classes": self.genes and self.genes.summary(),
        }


def motif_context(
    peaks: Regions,
    found: Sequence[FoundMotif],
    known: KnownEnrichment,
    *,
    factor: str | None = None,
    genes: pl.DataFrame | None = None,
) -> MotifContext:
    """Take `genes` under the contig names of the peaks' genome."""
    motifs = [each.motif for each in found]
    distinct = ComparedSet(peaks.sequences, groups=peaks.groups).thinned(MOST_LETTERS).sequences
    return MotifContext(
        known,
        find_spacing(_partners(motifs, known), distinct),
        check_factor(factor, motifs, known) if factor else None,
        None if genes is None else annotate_peaks(peaks, genes, dict(found)),
    )


def _partners(found: Sequence[Motif], known: KnownEnrichment) -> list[Motif]:
    """List the discovered motifs, and the leading known ones that these do not stand for."""
    partners, discovered = list(found), Library(found)
    for group in known.groups[:_MOST_PARTNERS]:
        widest = len(group.motif.core) + _LEAST_SECOND_SITE
        matches = discovered.matches(group.motif.frequencies) if found else []
        if all(len(match.motif.core) >= widest for match in matches):
            partners.append(group.motif)
    names = [motif.name for motif in partners]
    return [
        replace(motif, name=motif.label) if motif.name in names[:number] else motif
        for number, motif in enumerate(partners)
    ]
