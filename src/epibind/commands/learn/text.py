"""A learned model's test, in plain words."""

import numpy as np

from epibind.analysis.learning.held_out import HeldOut
from epibind.analysis.learning.result import Learning
from epibind.commands.shared.known_text import short_name
from epibind.motifs.families import Identity
from epibind.motifs.motif import Motif
from epibind.plotting.conclusion import Conclusion
from epibind.runtime.jit import Array
from epibind.stats.delong import auroc_difference

_CLEAR_OF_CHANCE = 3
"""In standard errors. A model is claimed to work less readily than it is ranked beside another."""

_CLEAR_OF_BASELINE = 2
_FEW_TESTED = 100


def conclusion(learning: Learning) -> Conclusion:
    held_out, name = learning.held_out, learning.model.name
    auroc, tested = held_out.curve(held_out.scores).auroc, int(held_out.is_peak.sum())
    lead = [
        f"It was learned from {len(learning.peaks):,} bound sequences and {learning.negatives}.",
        f"Of a bound and an unbound sequence that it has not seen, it scores the bound one higher "
        f"{auroc:.1%} of the time (50% is chance).",
    ]
    if not beats_chance(held_out):
        note = "Do not use this model. Check the peaks, and that they are for this genome build."
        return Conclusion(f"{name}: no sequence signal was found", lead, [note])
    lead += _against_first_motif(learning)
    headline = f"{name}: the model ranks a bound sequence above an unbound one {_share(auroc)}"
    notes = []
    if _lead_over(held_out, held_out.composition) < _CLEAR_OF_BASELINE:
        notes.append(
            "GC and CpG content alone do about as well, so the model may know the kind of region "
            "and nothing of the factor. Its effects of variants would then mean little."
        )
    if not learning.natural:
        notes.append(
            "Shuffled sequences are easier to reject than real DNA, so this figure flatters the "
            "model. A --genome, or for reads the input library as --background, is a harder test."
        )
    if tested < _FEW_TESTED:
        notes.append(f"The test has only {tested} bound sequences, so its figures are rough.")
    return Conclusion(headline, lead, notes)


def beats_chance(held_out: HeldOut) -> bool:
    return _lead_over(held_out, np.zeros(len(held_out.scores))) >= _CLEAR_OF_CHANCE


def motif_name(motif: Motif, identity: Identity) -> str:
    return f"like {short_name(identity)}" if identity else f"{motif.consensus}, of no known factor"


def _share(auroc: float) -> str:
    return "over 99% of the time" if auroc > 0.99 else f"{auroc:.0%} of the time"


def _against_first_motif(learning: Learning) -> list[str]:
    held_out = learning.held_out
    if held_out.first_motif is None:
        return [] if learning.motifs else ["No single motif was found."]
    lead = _lead_over(held_out, held_out.first_motif)
    verdict = "this test cannot tell the two apart"
    if abs(lead) >= _CLEAR_OF_BASELINE:
        verdict = f"the {'model' if lead > 0 else 'motif'} is better"
    name = motif_name(learning.motifs[0], learning.identities[0])
    auroc = held_out.curve(held_out.first_motif).auroc
    return [f"The main motif alone, {name}, does so {auroc:.1%} of the time: {verdict}."]


def _lead_over(held_out: HeldOut, baseline: Array) -> float:
    """Give the model's gain in area under the ROC curve, in standard errors."""
    gain = auroc_difference(held_out.scores, baseline, held_out.is_peak)
    return gain.value / max(gain.error, 1e-9)
