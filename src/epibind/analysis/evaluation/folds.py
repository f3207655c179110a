"""Train the models of one fold, or reuse them from an earlier run."""

import hashlib
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
import polars as pl

from epibind.analysis.discovery.run import first_motif_in_each_form
from epibind.analysis.evaluation.layout import Dataset
from epibind.genome.regions import Regions
from epibind.genome.shuffle import shuffle_dinucleotides
from epibind.motifs.motif import Motif
from epibind.runtime.version import __version__
from epibind.stats.curves import Curve
from epibind.stats.folds import evenly_spaced

TRAINING_NEGATIVES = ("shuffled", "random")
OUTSIDE = "outside"
_RANDOM_NEGATIVES = 10_000
_CHOOSING_PEAKS = 2000


class FoldStore(Protocol):
    def load(self, key: str) -> list[Motif] | None: ...

    def save(self, key: str, motifs: list[Motif]) -> None: ...


@dataclass(frozen=True, eq=False)
class Fold:
    dataset: Dataset
    number: int
    negatives: str


def train_fold(store: FoldStore | None, outside: list[Motif], seed: int, fold: Fold) -> list[Motif]:
    """Each model's id is its form, such as lslim_methyl."""
    dataset, others = fold.dataset, pl.col("fold") != fold.number
    peaks, background = Regions.from_windows(dataset.peaks.filter(others), dataset.genome), None
    if fold.negatives == "random":
        windows = dataset.negatives.filter(others).head(_RANDOM_NEGATIVES)
        background = Regions.from_windows(windows, dataset.genome)
    key = _key(peaks, background, seed)
    if (motifs := store.load(key) if store else None) is None:
        motifs = first_motif_in_each_form(peaks, background, ("pwm", "lslim"), seed)
        if store:
            store.save(key, motifs)
    return [*motifs, _best_of(outside, peaks, background, seed)] if outside else motifs


def _key(peaks: Regions, background: Regions | None, seed: int) -> str:
    """Of all that training sees, so that changed inputs are never met with old models."""
    digest = hashlib.sha256(f"{__version__} {seed} {peaks.sequences.alphabet.name}".encode())
    for regions in filter(None, (peaks, background)):
        digest.update(regions.sequences.letters.tobytes())
        digest.update(regions.table.select("start", "anchor", "signal").write_csv().encode())
    return digest.hexdigest()[:24]


def _best_of(motifs: list[Motif], peaks: Regions, background: Regions | None, seed: int) -> Motif:
    """The outside motif that does best on the training data."""
    bound, *given = (
        regions.sequences.take(evenly_spaced(len(regions), _CHOOSING_PEAKS))
        for regions in filter(None, (peaks, background))
    )
    unbound = given[0] if given else shuffle_dinucleotides(bound, np.random.default_rng(seed))

    def area(motif: Motif) -> float:
        scorer = motif.scorer()
        return Curve.of(scorer.best_sites(bound).score, scorer.best_sites(unbound).score).auroc

    best = max(motifs, key=area)
    return replace(best, id=OUTSIDE, name=best.label)
