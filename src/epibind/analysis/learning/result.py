"""What learning a sequence model returns."""

from dataclasses import dataclass
from typing import Any

from epibind.analysis.learning.held_out import HeldOut
from epibind.analysis.learning.patterns import Pattern
from epibind.genome.regions import Regions
from epibind.motifs.families import Identity
from epibind.motifs.motif import Motif
from epibind.motifs.sequence_model import SequenceModel
from epibind.runtime.results import Result


@dataclass(frozen=True, eq=False, repr=False)
class Learning(Result, package="learn"):
    model: SequenceModel
    held_out: HeldOut
    motifs: list[Motif]
    """All that were discovered, the first being the baseline. The model keeps those that help."""
    identities: list[Identity]
    """One for each of the motifs."""
    patterns: list[Pattern]
    peaks: Regions
    negatives: str
    natural: bool
    """Whether the negatives are real DNA, and not shuffles."""
    extra_negatives: int

    def summary(self) -> dict[str, Any]:
        held_out, skipped = self.held_out, self.peaks.skipped
        scores = {
            "model": held_out.scores,
            "first_motif": held_out.first_motif,
            "composition": held_out.composition,
        }
        curves = {name: held_out.curve(each) for name, each in scores.items() if each is not None}
        return {
            "name": self.model.name,
            "alphabet": self.model.alphabet.name,
            "window": self.model.window,
            "peaks": {
                "used": len(self.peaks),
                "skipped": sum(skipped.values()),
                "skipped_by_reason": skipped,
            },
            "negatives": self.negatives,
            "extra_negatives": self.extra_negatives,
            "held_out": {
                "peaks": int(held_out.is_peak.sum()),
                "negatives": int((~held_out.is_peak).sum()),
                "auroc": curves["model"].auroc,
                "average_precision": curves["model"].average_precision,
                "baselines": {
                    name: {"auroc": curve.auroc, "average_precision": curve.average_precision}
                    for name, curve in curves.items()
                    if name != "model"
                },
                "auroc_without": {
                    part.name.lower(): area for part, area in held_out.without.items()
                },
            },
            "motifs": [
                {"id": motif.id, "consensus": motif.consensus, "used": motif in self.model.motifs}
                | identity.summary()
                for motif, identity in zip(self.motifs, self.identities, strict=True)
            ],
        }

    def __repr__(self) -> str:
        auroc = self.held_out.curve(self.held_out.scores).auroc
        return f"<Learning from {len(self.peaks):,} peaks: held-out AUROC {auroc:.3f}>"
