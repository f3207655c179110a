"""A trained predictor: what it reads of the sequence, the inputs that it needs, its classifier."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from epibind.analysis.prediction.adaptation import TrainingSurvey
from epibind.analysis.prediction.calling import Thresholds
from epibind.analysis.prediction.evidence import LEAST_FOOTPRINT_SCORE
from epibind.analysis.prediction.feature_set import (
    SETUPS,
    Classifier,
    FeatureSet,
    kind_of,
    scorers_of,
)
from epibind.analysis.prediction.sequence_fit import FoldFits
from epibind.analysis.prediction.site_bins import WORST_SCORE
from epibind.genome.alphabet import METHYL
from epibind.motifs.motif import Motif


@dataclass(frozen=True, eq=False)
class Predictor:
    features: list[str]
    classifier: Classifier
    thresholds: Thresholds
    """As measured on held-out data."""
    reference: TrainingSurvey | None = None
    """With this, it can be adapted to the quality of another sample's accessibility."""

    def needs(self, kinds: Collection[str]) -> bool:
        return any(kind_of(name) in kinds for name in self.features)

    def to_dict(self) -> dict[str, Any]:
        return {
            "features": self.features,
            "classifier": self.classifier.to_dict(),
            "thresholds": self.thresholds.probabilities.tolist(),
            "precisions": self.thresholds.precisions.tolist(),
            "reference": self.reference and self.reference.to_dict(),
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any], setup: type[Classifier]) -> Self:
        features = list(map(str, stored["features"]))
        return cls(
            features,
            setup.from_dict(stored["classifier"], len(features)),
            Thresholds(*np.array([stored["thresholds"], stored["precisions"]], float)),
            stored["reference"] and TrainingSurvey.from_dict(stored["reference"]),
        )


@dataclass(frozen=True, eq=False)
class BindingModel:
    factor: str
    motifs: list[Motif]
    fits: FoldFits
    predictors: list[Predictor]
    """The first; and if that reads footprints, one for tracks, which cannot show them."""
    reads_ranks: bool = True
    """Whether accessibility is read as ranks, or as ratios to the most open chromatin."""
    least_footprint_score: float = LEAST_FOOTPRINT_SCORE
    """The bits from which a site's footprint is read."""

    @cached_property
    def feature_set(self) -> FeatureSet:
        return FeatureSet(type(self.predictors[0].classifier), scorers_of(self.motifs), self.fits)

    @property
    def needs(self) -> list[str]:
        first = self.predictors[0]
        needed = {
            "accessibility": first.needs(["accessibility"]),
            "methylation": first.needs(["methylation"])
            or any(motif.alphabet == METHYL for motif in self.motifs),
        }
        return [kind for kind, is_needed in needed.items() if is_needed]

    def to_dict(self) -> dict[str, Any]:
        return {
            "factor": self.factor,
            "setup": self.predictors[0].classifier.name,
            "needs": ["genome", *self.needs],
            "reads_ranks": self.reads_ranks,
            "least_footprint_score": self.least_footprint_score,
            "motifs": [motif.to_dict() for motif in self.motifs],
            "predictors": [predictor.to_dict() for predictor in self.predictors],
            "fits": self.fits.to_dict(),
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        if stored.get("format_version") == 1:
            stored = _from_version_1(stored)
        setup = SETUPS[stored["setup"]]
        if not stored["predictors"]:
            raise ValueError("it is empty")
        return cls(
            factor=str(stored["factor"]),
            motifs=list(map(Motif.from_dict, stored["motifs"])),
            fits=FoldFits.from_dict(stored["fits"]),
            predictors=[Predictor.from_dict(entry, setup) for entry in stored["predictors"]],
            reads_ranks=bool(stored["reads_ranks"]),
            least_footprint_score=float(stored.get("least_footprint_score", WORST_SCORE)),
        )

    def __repr__(self) -> str:
        return f"<BindingModel of {self.factor}: needs {', '.join(['genome', *self.needs])}>"


def _from_version_1(stored: dict[str, Any]) -> dict[str, Any]:
    return stored | {
        "factor": stored["motifs"][0]["name"] or stored["motifs"][0]["id"],
        "reads_ranks": False,
        "fits": FoldFits.none().to_dict(),
        "predictors": [entry | {"reference": None} for entry in stored["predictors"]],
    }
