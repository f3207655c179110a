"""Whether the motif of the factor that was immunoprecipitated is in its peaks."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np

from epibind.analysis.enrichment.known import KnownEnrichment
from epibind.motifs.comparison import GROUP_SIMILARITY, Library
from epibind.motifs.families import DIMER, factor_name, is_factor
from epibind.motifs.motif import Motif

_P_VALUE = 1e-3
"""One motif, named beforehand, needs no allowance for the rest of the library."""

_TELLING_EXCESS = 0.1
"""A motif is called absent only if an excess in this share of the peaks is ruled out."""


class Presence(StrEnum):
    FOUND = "found"
    ENRICHED = "enriched"
    ABSENT = "absent"
    UNDETERMINED = "undetermined"
    NOT_IN_LIBRARY = "not_in_library"


class FactorCheck(NamedTuple):
    factor: str
    presence: Presence
    rank: int | None = None
    """That of the discovered motif which is like the factor's, from 1."""
    row: dict[str, Any] | None = None
    """The enrichment of the factor's best matrix."""

    def summary(self) -> dict[str, Any]:
        return {"name": self.factor, "motif": self.presence, "rank": self.rank, "known": self.row}


def check_factor(factor: str, found: Sequence[Motif], known: KnownEnrichment) -> FactorCheck:
    """Look for the factor's matrices among the discovered motifs, then among the enriched."""
    motifs = [known.library.motifs[index] for index in known.order]
    rows = [row for row, motif in enumerate(motifs) if is_factor(factor_name(motif), factor)]
    # A dimer may be enriched for its other half.
    rows = [row for row in rows if DIMER not in motifs[row].name or DIMER in factor] or rows
    if not rows:
        return FactorCheck(factor, Presence.NOT_IN_LIBRARY)
    best, matrices = known.table.row(rows[0], named=True), Library([motifs[row] for row in rows])
    for rank, motif in enumerate(found, 1):
        identity = known.library.identify(motif.frequencies)
        if identity.includes(factor) or matrices.matches(motif.frequencies, GROUP_SIMILARITY):
            return FactorCheck(factor, Presence.FOUND, rank, best)
    if best["p_value"] * len(rows) <= _P_VALUE:
        return FactorCheck(factor, Presence.ENRICHED, row=best)
    sizes = np.array(known.sizes) + 2
    shares = (np.array([best["foreground"], best["background"]]) + 1) / sizes
    most_excess = shares[0] - shares[1] + 2 * np.sqrt((shares * (1 - shares) / sizes).sum())
    ruled_out = most_excess < _TELLING_EXCESS and best["p_value"] > 0.05
    return FactorCheck(factor, Presence.ABSENT if ruled_out else Presence.UNDETERMINED, row=best)
