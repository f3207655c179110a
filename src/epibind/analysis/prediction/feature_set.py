"""The features that one model reads, computed for any bins."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from epibind.analysis.prediction.bins import BinBlock
from epibind.analysis.prediction.catchitt import CatchittClassifier
from epibind.analysis.prediction.evidence import CellEvidence
from epibind.analysis.prediction.features import Columns, Tracks, word_columns
from epibind.analysis.prediction.folds import UNTRAINED
from epibind.analysis.prediction.sequence_fit import FoldFits, SequenceFit
from epibind.analysis.prediction.summit_classifier import SummitClassifier
from epibind.motifs.motif import Motif
from epibind.motifs.scoring import Scorer
from epibind.runtime.errors import InputError
from epibind.runtime.jit import Array

Classifier = SummitClassifier | CatchittClassifier
SETUPS: dict[str, type[Classifier]] = {"summits": SummitClassifier, "catchitt": CatchittClassifier}

_FIT_PAD = 700
"""A motif's or the words' features read no further than this from their bin."""


def kind_of(feature: str) -> str:
    return re.split(r"\d*:", feature)[0]


def scorers_of(motifs: Sequence[Motif], kind: str = "motif") -> dict[str, Scorer]:
    return {f"{kind}{number}": motif.scorer().compiled() for number, motif in enumerate(motifs, 1)}


@dataclass(frozen=True, eq=False)
class BinFeatures:
    fold: int
    block: BinBlock
    columns: Mapping[str, Array]
    known: Array
    """Whether each bin has any sequence."""

    def matrix(self, names: Sequence[str]) -> Array:
        if absent := [name for name in names if name not in self.columns]:
            raise InputError(f"The model is damaged: it reads {absent[0]!r}, which is no feature.")
        return np.array([self.columns[name] for name in names]).T


@dataclass(frozen=True, eq=False)
class FeatureSet:
    setup: type[Classifier]
    scorers: Mapping[str, Scorer]
    """By the name of their features. A fit's motif of the same name takes the place of one."""
    fits: FoldFits

    @cached_property
    def _reads_levels(self) -> bool:
        """Tell whether any motif reads methylation. Those of the fits are always plain."""
        replaced = self.fits.by_fold[UNTRAINED].motifs
        return any(
            scorer.reads_methylation
            for name, scorer in self.scorers.items()
            if name not in replaced
        )

    def of_pieces(self, evidence: CellEvidence, pieces: pl.DataFrame) -> Iterator[BinFeatures]:
        """Compute the features of pieces, a `fold` at a time."""
        for part in pieces.partition_by("fold"):
            fold, block = part["fold"][0], BinBlock(part, self.setup.pad, evidence.genome.lengths)
            tracks, fit = Tracks(evidence, block, self._reads_levels), self.fits.by_fold[fold]
            given = {name: self.scorers[name] for name in self.scorers if name not in fit.motifs}
            columns = _at(block.rows, self._motif_columns(tracks, given))
            columns |= _at(block.rows, self._fit_columns(tracks, fit))
            columns |= _at(block.rows, self.setup.context_columns(tracks))
            yield BinFeatures(fold, block, columns, tracks.composition[0][block.rows] > 0)

    def of_fits(
        self, evidence: CellEvidence, bins: pl.DataFrame, fits: Mapping[int, SequenceFit]
    ) -> dict[int, dict[str, Array]]:
        """Compute what other `fits` make of a few bins."""
        block, rows = BinBlock.around(bins, _FIT_PAD)
        tracks = Tracks(evidence, block, with_levels=False)
        return {key: _at(rows, self._fit_columns(tracks, fit)) for key, fit in fits.items()}

    def _fit_columns(self, tracks: Tracks, fit: SequenceFit) -> Columns:
        yield from self._motif_columns(tracks, fit.scorers)
        if fit.words:
            yield from word_columns(tracks, fit.words)

    def _motif_columns(self, tracks: Tracks, scorers: Mapping[str, Scorer]) -> Columns:
        for name, scorer in scorers.items():
            yield from self.setup.motif_columns(tracks, name, scorer)


def _at(rows: Array, columns: Columns) -> dict[str, Array]:
    return {name: values[rows].astype(np.float32) for name, values in columns}
