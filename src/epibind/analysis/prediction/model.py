"""A trained predictor: its motifs, the inputs that it needs, and its classifier."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from epibind.analysis.prediction.bins import Block
from epibind.analysis.prediction.catchitt import CatchittClassifier
from epibind.analysis.prediction.evidence import Evidence
from epibind.analysis.prediction.features import Tracks
from epibind.analysis.prediction.summit_classifier import SummitClassifier
from epibind.genome.alphabet import METHYL
from epibind.motifs.motif import Motif
from epibind.motifs.scoring import Scorer
from epibind.runtime.jit import Array

Classifier = SummitClassifier | CatchittClassifier
SETUPS: dict[str, type[Classifier]] = {"summits": SummitClassifier, "catchitt": CatchittClassifier}
_PADS = {"summits": 2000, "catchitt": 11_500}


def kind_of(feature: str) -> str:
    return re.split(r"\d*:", feature)[0]


def scorers_of(motifs: Sequence[Motif], kind: str = "motif") -> dict[str, Scorer]:
    return {f"{kind}{number}": motif.scorer().compiled() for number, motif in enumerate(motifs, 1)}


def block_features(
    setup: type[Classifier], evidence: Evidence, scorers: Mapping[str, Scorer], pieces: pl.DataFrame
) -> tuple[Block, dict[str, Array], Array]:
    """The block, its own bins' features, and which of those bins have any sequence."""
    block = Block(pieces, _PADS[setup.name])
    tracks = Tracks(evidence, block)
    columns = {
        name: values[block.rows].astype(np.float32)
        for name, values in setup.columns(tracks, scorers)
    }
    return block, columns, tracks.composition[0][block.rows] > 0


@dataclass(frozen=True, eq=False)
class Predictor:
    features: list[str]
    classifier: Classifier
    thresholds: Array
    precisions: Array
    """Held out, of the bins at or above each threshold; both rise."""

    def needs(self, kinds: Collection[str]) -> bool:
        return any(kind_of(name) in kinds for name in self.features)

    def threshold_for(self, precision: float) -> float:
        return float(self.thresholds[self.precisions >= precision].min(initial=np.inf))


@dataclass(frozen=True, eq=False)
class BindingModel:
    motifs: list[Motif]
    predictors: list[Predictor]
    """The first; and if that reads footprints, one for tracks, which cannot show them."""

    @property
    def needs(self) -> list[str]:
        inputs = [
            kind for kind in ("accessibility", "methylation") if self.predictors[0].needs([kind])
        ]
        methylated = any(motif.alphabet == METHYL for motif in self.motifs)
        return inputs + ["methylation"] * (methylated and "methylation" not in inputs)

    def to_dict(self) -> dict[str, Any]:
        return {
            "setup": self.predictors[0].classifier.name,
            "needs": ["genome", *self.needs],
            "motifs": [motif.to_dict() for motif in self.motifs],
            "predictors": [
                {
                    "features": own.features,
                    "classifier": own.classifier.to_dict(),
                    "thresholds": own.thresholds.tolist(),
                    "precisions": own.precisions.tolist(),
                }
                for own in self.predictors
            ],
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        predictors = [
            Predictor(
                list(map(str, own["features"])),
                SETUPS[stored["setup"]].from_dict(own["classifier"], len(own["features"])),
                *np.array([own["thresholds"], own["precisions"]], float),
            )
            for own in stored["predictors"]
        ]
        if not predictors or not stored["motifs"]:
            raise ValueError("it is empty")
        return cls([Motif.from_dict(own) for own in stored["motifs"]], predictors)

    def __repr__(self) -> str:
        names = ", ".join(motif.label for motif in self.motifs)
        return f"<BindingModel of {names}: needs {', '.join(['genome', *self.needs])}>"
