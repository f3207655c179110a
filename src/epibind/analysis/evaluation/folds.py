"""Train the models of one fold, or reuse them from an earlier run."""

import hashlib
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from epibind.analysis.discovery.run import first_motif_in_each_form
from epibind.analysis.evaluation.layout import FetchedDataset
from epibind.analysis.methylation.binding import MethylationAnalysis
from epibind.genome.alphabet import METHYL
from epibind.genome.regions import Regions
from epibind.genome.shuffle import shuffle_dinucleotides
from epibind.motifs.motif import Motif
from epibind.runtime.progress import reporting_to
from epibind.runtime.version import __version__
from epibind.stats.curves import Curve
from epibind.stats.folds import evenly_spaced

TRAINING_NEGATIVES = ("shuffled", "random")
OUTSIDE = "outside"
REGIONAL = "regional"
"""The name of a model whose bits for methylation are not shown to be the site's own."""

_KINDS = ("pwm", "lslim")
_RANDOM_NEGATIVES = 10_000
"""These bound the time that a fold takes to train."""

_UNBOUND_WINDOWS = 50_000
"""These are searched for unbound matches, which few windows hold."""

_CHOOSING_PEAKS = 2000
"""Enough to measure an outside motif's AUROC to about 0.01."""


class FoldStore(Protocol):
    def load(self, key: str) -> list[Motif] | None: ...

    def save(self, key: str, motifs: list[Motif]) -> None: ...


@dataclass(frozen=True, eq=False)
class Fold:
    dataset: FetchedDataset
    number: int
    negatives: str


@dataclass(frozen=True, eq=False)
class FoldTrainer:
    store: FoldStore | None
    outside: list[Motif]
    seed: int
    letters: bool
    """Whether methylated models have six letters, as in the paper, rather than read levels."""

    def __call__(self, fold: Fold) -> list[Motif]:
        """Give a model of each form. Its id is the form, such as lslim_methyl."""
        peaks = _outside_fold(fold.dataset.peaks, fold.number)
        unbound = _outside_fold(fold.dataset.negatives, fold.number, _UNBOUND_WINDOWS)
        background = None
        if fold.negatives == "random":
            background = unbound.take(np.arange(min(len(unbound), _RANDOM_NEGATIVES)))
        if self.store is None:
            motifs = self._train(peaks, background, unbound)
        else:
            key = self._key(peaks, unbound, fold.negatives)
            if (stored := self.store.load(key)) is None:
                stored = self._train(peaks, background, unbound)
                self.store.save(key, stored)
            motifs = stored
        return [*motifs, self._best_outside(peaks, background)] if self.outside else motifs

    def _train(self, peaks: Regions, background: Regions | None, unbound: Regions) -> list[Motif]:
        motifs = first_motif_in_each_form(
            peaks, background, _KINDS, self.seed, letters=self.letters
        )
        if self.letters or not motifs or peaks.sequences.alphabet != METHYL:
            return motifs
        # All kinds cover the same columns, so one measurement serves them all.
        analysis = MethylationAnalysis(peaks, unbound, for_prediction=True)
        with reporting_to(None):  # the folds are the steps that count
            effect = analysis.measure(motifs[0])
        methylated = replace(effect.motif, name="site" if effect.judgement.is_causal else REGIONAL)
        forms = {motif.id.replace("plain", "methyl"): motif.model for motif in motifs}
        return motifs + [replace(methylated, id=form, model=model) for form, model in forms.items()]

    def _key(self, peaks: Regions, unbound: Regions, negatives: str) -> str:
        """Hash all that training sees, so that changed inputs are never met with old models."""
        settings = __version__, self.seed, self.letters, negatives, peaks.sequences.alphabet.name
        digest = hashlib.sha256(repr(settings).encode())
        for regions in (peaks, unbound):
            digest.update(regions.sequences.letters.data)
            if (codes := regions.sequences.level_codes) is not None:
                digest.update(codes.data)
            digest.update(regions.table.select("start", "anchor", "signal").write_csv().encode())
        return digest.hexdigest()[:24]

    def _best_outside(self, peaks: Regions, background: Regions | None) -> Motif:
        """Choose the outside motif that does best on the training data."""
        bound, *given = (
            regions.sequences.take(evenly_spaced(len(regions), _CHOOSING_PEAKS))
            for regions in filter(None, (peaks, background))
        )
        rng = np.random.default_rng(self.seed)
        unbound = given[0] if given else shuffle_dinucleotides(bound, rng)

        def area(motif: Motif) -> float:
            scorer = motif.scorer()
            return Curve.of(scorer.best_sites(bound).score, scorer.best_sites(unbound).score).auroc

        best = max(self.outside, key=area)
        return replace(best, id=OUTSIDE, name=best.label)


def _outside_fold(regions: Regions, fold: int, most: int | None = None) -> Regions:
    return regions.take(np.flatnonzero(regions.table["fold"].to_numpy() != fold)[:most])
