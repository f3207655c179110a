"""A model's probabilities along a genome, and its peaks."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np
import polars as pl

from epibind.analysis.prediction.bins import BIN, PIECE, partitions
from epibind.analysis.prediction.evidence import Evidence
from epibind.analysis.prediction.labels import REGION
from epibind.analysis.prediction.model import BindingModel, Predictor, block_features, scorers_of
from epibind.genome.contigs import canonical
from epibind.genome.intervals import overlap_groups
from epibind.motifs.scanning.territory import Territory
from epibind.motifs.scoring import Scorer
from epibind.runtime.errors import InputError
from epibind.runtime.parallel import cluster_map, workers
from epibind.runtime.progress import tracked
from epibind.runtime.results import Result


@dataclass(frozen=True, eq=False, repr=False)
class Prediction(Result, package="predict_apply"):
    """Probabilities, which are computed as they are asked for."""

    model: BindingModel
    evidence: Evidence
    territory: Territory
    precision: float
    threads: int | None = None
    scheduler: str | None = None
    _called: list[pl.DataFrame] = field(default_factory=list)
    """The bins that reach the precision, once all have been seen."""

    @property
    def predictor(self) -> Predictor:
        return self.model.predictors[0 if self.evidence.bias else -1]

    @property
    def threshold(self) -> float:
        return self.predictor.threshold_for(self.precision)

    def batches(self) -> Iterator[pl.DataFrame]:
        """chrom, start, end and probability, in order and in bounded memory."""
        parts, called = partitions(self.territory.pieces(PIECE)), []
        work = partial(_predict, self.predictor, self.evidence, scorers_of(self.model.motifs))
        with workers(self.threads, scheduler=self.scheduler):
            for batch in tracked(cluster_map(work, parts), "Predicting", len(parts)):
                called.append(batch.filter(pl.col("probability") >= self.threshold))
                yield batch
        self._called[:] = [pl.concat(called)]

    @cached_property
    def table(self) -> pl.DataFrame:
        return pl.concat(self.batches())

    @cached_property
    def peaks(self) -> pl.DataFrame:
        """Runs of called bins. The q-value is one minus the precision that was held out."""
        for _ in () if self._called else self.batches():
            pass
        bins, own = self._called[0], self.predictor
        reach = (0, REGION - BIN) if own.classifier.name == "catchitt" else (BIN, BIN)
        lengths = np.array(
            [self.evidence.genome.lengths[chrom] for chrom in bins["chrom"]], np.int64
        )
        ends = np.minimum(bins["end"].to_numpy() + reach[1], lengths)
        bins = bins.with_columns((pl.col("start") - reach[0]).clip(0), end=ends)
        best = pl.col("probability").arg_max()
        peaks = bins.group_by(pl.Series("run", overlap_groups(bins)), maintain_order=True).agg(
            pl.col("chrom").first(),
            pl.col("start").min(),
            pl.col("end").max(),
            signal=pl.col("probability").max(),
            summit=((pl.col("start") + pl.col("end")) // 2).get(best),
        )
        reached = np.searchsorted(own.thresholds, peaks["signal"], side="right") - 1
        return peaks.drop("run").with_columns(q_value=(1 - own.precisions[reached]).clip(0.005))

    @property
    def notes(self) -> list[str]:
        notes = []
        if self.predictor is not self.model.predictors[0]:
            notes.append("A track shows no footprints, so the model did without them.")
        if self.threshold == np.inf:
            best = self.predictor.precisions.max(initial=0)
            notes.append(
                "No peak is called: the model's held-out precision never reached "
                f"{self.precision:g}. Try --precision {best:g}."
            )
        return notes

    def summary(self) -> dict[str, Any]:
        return {
            "motifs": [motif.label for motif in self.model.motifs],
            "bases": self.territory.size,
            "peaks": len(self.peaks),
            "threshold": self.threshold,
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


def _predict(
    predictor: Predictor, evidence: Evidence, scorers: Mapping[str, Scorer], pieces: pl.DataFrame
) -> pl.DataFrame:
    block, columns, known = block_features(type(predictor.classifier), evidence, scorers, pieces)
    if absent := [name for name in predictor.features if name not in columns]:
        raise InputError(f"The model is damaged: it reads {absent[0]!r}, which is no feature.")
    # Mitochondria look wide open, but nuclear factors do not reach them.
    nuclear = np.array([canonical(chrom) != "m" for chrom in pieces["chrom"]])[block.owners]
    features = np.array([columns[name] for name in predictor.features]).T
    return block.bins.with_columns(
        probability=predictor.classifier.probabilities(features) * (known & nuclear)
    )
