"""A model's probabilities along a genome, and its peaks."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import batched
from typing import Any, Self

import numpy as np
import polars as pl

from epibind.analysis.prediction.adaptation import Scorecard
from epibind.analysis.prediction.bins import PIECE, partitions
from epibind.analysis.prediction.evidence import CellEvidence
from epibind.analysis.prediction.feature_set import FeatureSet
from epibind.analysis.prediction.folds import with_folds
from epibind.analysis.prediction.model import BindingModel, Predictor
from epibind.analysis.prediction.summit_classifier import SummitClassifier
from epibind.genome.contigs import canonical
from epibind.genome.intervals import overlap_groups
from epibind.genome.placement import contig_ends
from epibind.motifs.scanning.territory import Territory
from epibind.runtime.errors import InputError
from epibind.runtime.parallel import broadcast, cluster_map, workers
from epibind.runtime.progress import tracked
from epibind.runtime.results import Result

_LEAST_Q_VALUE = 0.005
"""Precisions are known to a hundredth."""


@dataclass(frozen=True, eq=False, repr=False)
class Prediction(Result, package="predict_apply"):
    """Probabilities, which are computed as they are asked for."""

    model: BindingModel
    predictor: Predictor
    """One of the model's, adapted to this sample."""
    trust: float | None
    """The weight of this sample's accessibility, where that of training has 1."""
    evidence: CellEvidence
    territory: Territory
    precision: float
    sample: str | None = None
    threads: int | None = None
    scheduler: str | None = None
    _called: list[pl.DataFrame] = field(default_factory=list)
    """The bins that reach the precision, once all have been seen."""

    @classmethod
    def of(
        cls, model: BindingModel, evidence: CellEvidence, territory: Territory, precision: float
    ) -> Self:
        """Choose the predictor that the evidence allows, and adapt it to the sample."""
        predictor, trust = model.predictors[0 if evidence.bias else -1], None
        evidence = replace(evidence, least_footprint_score=model.least_footprint_score)
        if not model.reads_ranks:
            evidence = replace(evidence, ranks=None)
        if predictor.reference and isinstance(predictor.classifier, SummitClassifier):
            full = Scorecard(predictor.features, predictor.classifier.additive)
            adapted = predictor.reference.adapt(full, model.feature_set, evidence)
            (features, additive), trust = adapted.scorecard, adapted.trust
            predictor = Predictor(features, SummitClassifier(additive), adapted.thresholds)
        return cls(model, predictor, trust, evidence, territory, precision)

    @property
    def threshold(self) -> float:
        return self.predictor.thresholds.reaching(self.precision)

    def batches(self) -> Iterator[pl.DataFrame]:
        """Yield chrom, start, end and probability, in order and in bounded memory."""
        pieces = with_folds(self.territory.pieces(PIECE), self.model.fits.layout)
        parts, called = _partitions_of_whole_blocks(pieces), []
        with workers(self.threads, scheduler=self.scheduler):
            work = partial(
                _predict, self.predictor, broadcast(self.model.feature_set), self.evidence
            )
            for batch in tracked(cluster_map(work, parts), "Predicting", len(parts)):
                called.append(batch.filter(pl.col("probability") >= self.threshold))
                yield batch
        self._called[:] = [pl.concat(called)]

    @cached_property
    def table(self) -> pl.DataFrame:
        return pl.concat(self.batches())

    @cached_property
    def peaks(self) -> pl.DataFrame:
        """Join called bins into peaks. The q-value is one minus the precision expected there."""
        if not self._called:
            deque(self.batches(), maxlen=0)
        bins, (before, after) = self._called[0], self.predictor.classifier.peak_margins
        ends = contig_ends(bins, self.evidence.genome.lengths)
        bins = bins.with_columns(
            (pl.col("start") - before).clip(0), end=(pl.col("end") + after).clip(0, ends)
        )
        best = pl.col("probability").arg_max()
        peaks = bins.group_by(pl.Series("run", overlap_groups(bins)), maintain_order=True).agg(
            pl.col("chrom").first(),
            pl.col("start").min(),
            pl.col("end").max(),
            signal=pl.col("probability").max(),
            summit=((pl.col("start") + pl.col("end")) // 2).get(best),
        )
        precisions = self.predictor.thresholds.precision_at(peaks["signal"].to_numpy())
        return peaks.drop("run").with_columns(q_value=(1 - precisions).clip(_LEAST_Q_VALUE))

    @property
    def notes(self) -> list[str]:
        notes = []
        if len(self.model.predictors) > 1 and not self.evidence.bias:
            notes.append("A track shows no footprints, so the model did without them.")
        if self.evidence.accessibility is not None and self.trust is None:
            notes.append(
                "This model cannot allow for a sample's quality, so the precision holds only if "
                "the accessibility is as deep and as clean as in training. A model trained anew, "
                "with the default --setup, can."
            )
        if self.threshold == np.inf:
            best = self.predictor.thresholds.precisions.max(initial=0)
            remedy = f"Try --precision {best:g}." if best else "Train on more peaks or evidence."
            notes.append(
                f"No peak is called: the precision never reaches {self.precision:g}. {remedy}"
            )
        return notes

    def summary(self) -> dict[str, Any]:
        return {
            "factor": self.model.factor,
            "motifs": [motif.label for motif in self.model.motifs],
            "bases": self.territory.size,
            "peaks": len(self.peaks),
            "threshold": self.threshold,
            "accessibility_weight": self.trust,
            "notes": self.notes,
        }

    def __repr__(self) -> str:
        return f"<Prediction over {self.territory.size:,} bp: see .peaks, .table or .batches()>"


def require_inputs(model: BindingModel, given: Iterable[str]) -> None:
    if absent := [f"--{kind}" for kind in model.needs if kind not in given]:
        raise InputError(
            f"This model needs {' and '.join(absent)}. Give it for these cells, or train a model "
            "without it."
        )


def _partitions_of_whole_blocks(pieces: pl.DataFrame) -> list[pl.DataFrame]:
    """Each fold in a partition is a block. Where short contigs mix folds, take more at a time."""
    parts = partitions(pieces)
    folds = int(np.mean([part["fold"].n_unique() for part in parts]))
    return [pl.concat(group) for group in batched(parts, folds, strict=False)]


def _predict(
    predictor: Predictor, features: FeatureSet, evidence: CellEvidence, pieces: pl.DataFrame
) -> pl.DataFrame:
    parts = []
    for found in features.of_pieces(evidence, pieces.with_row_index()):
        block = found.block
        # Mitochondria look wide open, but nuclear factors do not reach them.
        nuclear = np.array([canonical(chrom) != "m" for chrom in block.pieces["chrom"].to_list()])
        probabilities = predictor.classifier.probabilities(found.matrix(predictor.features))
        parts.append(
            block.bins.with_columns(
                probability=probabilities * (found.known & nuclear[block.owners]),
                piece=block.pieces["index"].gather(block.owners),
            )
        )
    return pl.concat(parts).sort("piece", maintain_order=True).drop("piece")
