"""Fit a model to the quality of a new sample's accessibility, which has no ChIP peaks to ask.

Ranks put every sample on one scale, but noise makes a high rank mean less. The sequence is a
witness that noise cannot touch: in a poor sample, the sites that it favours stand out less from
the rest of the genome. The model moves that far towards one that does without accessibility.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl
lazy from scipy.optimize import brentq
lazy from scipy.special import expit

from epibind.analysis.prediction.bins import BIN, partitions
from epibind.analysis.prediction.calling import PeakOdds, Thresholds, peak_rows
from epibind.analysis.prediction.evidence import NO_SIGNAL, CellEvidence, spread_pieces
from epibind.analysis.prediction.feature_set import FeatureSet, kind_of
from epibind.analysis.prediction.folds import with_folds
from epibind.runtime.errors import InputError
from epibind.runtime.jit import Array
from epibind.runtime.parallel import ordered_map
from epibind.runtime.progress import tracked
from epibind.stats.additive import Additive

ACCESSIBILITY_KINDS = ("accessibility", "footprint")

_PIECE = 50_000
"""Pieces this long lose little to their margins."""

_SITES, _MOST_BASES = 1500, 150_000_000
"""A survey should hold enough sites to fix a precision to 0.015, but take only seconds."""

_FAINT_CONTRAST = 0.1
"""A contrast below this, in log odds, says more of chance than of the sample."""

_MOST_TRUST = 1.5
"""A better sample earns more trust, but the model has seen nothing to justify much more."""


class Scorecard(NamedTuple):
    """An additive model, with the features that it reads."""

    features: list[str]
    additive: Additive


@dataclass(frozen=True, eq=False)
class SurveyedBins:
    """Log odds of bins from all over the genome."""

    starts: Array
    full: Array
    blind: Array
    """By the model without accessibility."""
    openness: Array
    """The part of `full` that comes from accessibility."""

    @property
    def contrast(self) -> float:
        """Measure how much more open the likely sites are than other bins."""
        return float(np.average(self.openness, weights=expit(self.blind)) - self.openness.mean())

    @property
    def site_ratio(self) -> float:
        """Compare the number of sites that the two models expect."""
        return float(expit(self.full).sum() / expit(self.blind).sum())


@dataclass(frozen=True, eq=False)
class Adaptation:
    scorecard: Scorecard
    thresholds: Thresholds
    trust: float
    """The weight of this sample's accessibility, where that of training has 1."""


@dataclass(frozen=True, eq=False)
class TrainingSurvey:
    """What a survey showed in the cells that were trained on."""

    blind: Scorecard
    peak_odds: PeakOdds
    bases: int
    """The size of the survey."""
    contrast: float
    site_ratio: float

    def adapt(self, full: Scorecard, features: FeatureSet, evidence: CellEvidence) -> Adaptation:
        """Weigh a sample's accessibility, expect as many sites as before, and set thresholds."""
        (survey,) = take_surveys([full], self.blind, features, evidence, self.bases)
        faint = _FAINT_CONTRAST**2
        trust = (survey.contrast * self.contrast + faint) / (self.contrast**2 + faint)
        trust = float(np.clip(trust, 0, _MOST_TRUST))
        mixed = survey.blind + np.float32(trust) * (survey.full - survey.blind)
        sites = self.site_ratio * expit(survey.blind).sum()
        shift = _shift_to(mixed, min(sites, len(mixed) / 2))
        probabilities = expit(mixed + np.float32(shift))
        peaks = probabilities[peak_rows(survey.starts, probabilities)]
        additive = full.additive.mixed(self.blind.additive, trust, shift)
        return Adaptation(
            Scorecard(full.features + self.blind.features, additive),
            self.peak_odds.thresholds(peaks, np.ones(len(peaks))),
            trust,
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "features": self.blind.features,
            "classifier": self.blind.additive.to_dict(),
            "peak_odds": self.peak_odds.curve.to_dict(),
            "bases": self.bases,
            "contrast": self.contrast,
            "site_ratio": self.site_ratio,
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        features = list(map(str, stored["features"]))
        reference = cls(
            blind=Scorecard(features, Additive.from_dict(stored["classifier"], len(features))),
            peak_odds=PeakOdds(Additive.from_dict(stored["peak_odds"], 1)),
            bases=min(int(stored["bases"]), _MOST_BASES),
            contrast=float(stored["contrast"]),
            site_ratio=float(stored["site_ratio"]),
        )
        if not (
            reference.bases > 0 and reference.site_ratio > 0 and np.isfinite(reference.contrast)
        ):
            raise ValueError("its survey is impossible")
        return reference


def survey_size(bases_per_site: float) -> int:
    return int(min(_SITES * bases_per_site, _MOST_BASES))


def take_surveys(
    models: Sequence[Scorecard],
    blind: Scorecard,
    features: FeatureSet,
    evidence: CellEvidence,
    bases: int,
) -> list[SurveyedBins]:
    """Survey the same bins, whatever is to be predicted, with each of the `models`."""
    assert evidence.accessibility is not None
    length = min(_PIECE, max(evidence.genome.lengths.values()))
    pieces = spread_pieces(
        evidence.genome, evidence.accessibility, length // BIN * BIN + BIN, bases
    )
    parts = partitions(with_folds(pieces, features.fits.layout).sort("fold", "chrom", "start"))
    work = ordered_map(partial(_survey_part, models, blind, features, evidence), parts)
    found = [rows for part in tracked(work, "Measuring the sample", len(parts)) for rows in part]
    starts, blind_odds, *others = (np.concatenate(column) for column in zip(*found, strict=True))
    if not len(starts):
        raise InputError(NO_SIGNAL)
    return [
        SurveyedBins(starts, full, blind_odds, openness)
        for full, openness in zip(others[::2], others[1::2], strict=True)
    ]


def _survey_part(
    models: Sequence[Scorecard],
    blind: Scorecard,
    features: FeatureSet,
    evidence: CellEvidence,
    pieces: pl.DataFrame,
) -> list[list[Array]]:
    rows = []
    for found in features.of_pieces(evidence, pieces):
        # A piece without any signal was not sequenced, or not kept: it says nothing of quality.
        openness, owners = found.columns["accessibility:mean1"], found.block.owners
        has_signal = np.bincount(owners, openness > openness.min()) > 0
        kept = found.known & has_signal[owners]
        columns = [blind.additive.log_odds(found.matrix(blind.features))]
        for names, additive in models:
            matrix = found.matrix(names)
            reads = np.isin(list(map(kind_of, names)), ACCESSIBILITY_KINDS)
            columns += [additive.log_odds(matrix), additive.part(reads).log_odds(matrix[:, reads])]
        starts = found.block.bins["start"].to_numpy()
        rows.append([starts[kept], *(column[kept].astype(np.float32) for column in columns)])
    return rows


def _shift_to(log_odds: Array, sites: float) -> float:
    """Find what to add to all log odds, so that their probabilities sum to `sites`."""

    def excess(shift: float) -> float:
        return float(np.log(expit(log_odds + np.float32(shift)).sum() / sites))

    level = np.log(sites / (len(log_odds) - sites))
    return float(brentq(excess, level - log_odds.max() - 1, level - log_odds.min() + 1, xtol=1e-4))
