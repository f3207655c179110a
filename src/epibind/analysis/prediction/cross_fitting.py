"""Learn the sequence's part of a model inside each fold.

To test fold k, the classifier is trained on each other fold j as read by a fit to neither.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Self

import numpy as np
import polars as pl

from epibind.analysis.discovery.run import first_motif_in_each_form
from epibind.analysis.learning.word_fit import WordCounts, fit_words
from epibind.analysis.prediction.features import WORD_WINDOW
from epibind.analysis.prediction.folds import FOLDS, UNTRAINED, FoldPlan
from epibind.analysis.prediction.labels import NEAR_SUMMIT, ProfiledCells
from epibind.analysis.prediction.sequence_fit import FoldFits, SequenceFit
from epibind.analysis.prediction.tuning import tuned_motif
from epibind.genome.alphabet import N
from epibind.genome.intervals import overlaps_any
from epibind.genome.regions import Regions
from epibind.genome.sequences import Sequences
from epibind.genome.source import fetch_windows
from epibind.motifs.motif import Motif
from epibind.motifs.sequence_model.words import WordTable
from epibind.runtime.errors import InputError
from epibind.runtime.jit import Array
from epibind.runtime.parallel import ordered_map
from epibind.runtime.progress import tracked
from epibind.stats.folds import evenly_spaced

LEAST_FOR_WORDS = 100
"""From fewer peaks, words add only noise to a motif."""

_MOST_PER_FOLD = 2500
"""Accuracy levels off near ten thousand peaks, while time goes on growing."""

_UNBOUND_PER_FOLD, _UNBOUND_WEIGHT = 3000, 2
"""However few the peaks, unbound windows are many, and together weigh twice as much."""

_MOST_FOR_A_MOTIF = 2000
"""A matrix has few weights, and so many sites fix them."""

_DISCOVERED_ID = re.compile(r"motif_?\d+|\d+-[A-Z]+|MEME-\d+")
"""`discover`, STREME, HOMER and MEME name what they learn like this, and exports say no more."""


def marked_if_learned(motif: Motif) -> Motif:
    is_discovered = any(map(_DISCOVERED_ID.fullmatch, (motif.id, motif.name)))
    return replace(motif, learned=True) if is_discovered else motif


@dataclass(frozen=True, eq=False)
class NestedFits:
    motifs: list[Motif]
    """Those given or, without any, those discovered in all folds."""
    fits: FoldFits
    inner: Mapping[int, Mapping[int, SequenceFit]]
    """By a row's fold and then by each other tested fold, the fit to neither."""


@dataclass(frozen=True, eq=False)
class _Windows:
    """The windows at summits and far from any, in the folds that are trained on."""

    sequences: Sequences
    is_peak: Array
    folds: Array

    @classmethod
    def draw(cls, cells: Sequence[ProfiledCells], plan: FoldPlan, seed: int) -> Self:
        summits = pl.concat([cell.summits for cell in cells]).sort("chrom", "start")
        # Cell types and replicates share sites, which should count once.
        summits = summits.filter(
            (pl.col("start").diff().over("chrom") >= WORD_WINDOW.length // 4).fill_null(True)
        )
        half, parts = WORD_WINDOW.length // 2, []
        for fold in plan.outside([])["fold"].unique().sort():
            pieces = plan.pieces.filter(fold=fold)
            bound = summits.filter(overlaps_any(summits, pieces))
            unbound = _random_bases(pieces, np.random.default_rng([seed, fold]))
            near = bound.with_columns(pl.col("start") - NEAR_SUMMIT, pl.col("end") + NEAR_SUMMIT)
            unbound = unbound.filter(~overlaps_any(unbound, near))
            bound = bound[evenly_spaced(len(bound), _MOST_PER_FOLD)]
            parts += [
                bound.with_columns(is_peak=True, fold=fold),
                unbound.with_columns(is_peak=False, fold=fold),
            ]
        table = pl.concat(parts).with_columns(pl.col("start") - half, end=pl.col("start") + half)
        sequences = fetch_windows(cells[0].evidence.genome, table).unmethylated()
        usable = np.flatnonzero(2 * sequences.composition[:, N] < sequences.lengths)
        if not table["is_peak"][usable].any():
            raise InputError("The genome has only N where the peaks are. Check its build.")
        is_peak, folds = (table[name].to_numpy()[usable] for name in ("is_peak", "fold"))
        return cls(sequences.take(usable), is_peak, folds)

    def outside(self, folds: frozenset[int]) -> Array:
        return ~np.isin(self.folds, list(folds))

    def for_a_motif(self, held_out: frozenset[int], *, peaks: bool = True) -> Sequences:
        rows = np.flatnonzero(self.outside(held_out) & (self.is_peak == peaks))
        return self.sequences.take(rows[evenly_spaced(len(rows), _MOST_FOR_A_MOTIF)])


def cross_fit(
    cells: Sequence[ProfiledCells], given: list[Motif], plan: FoldPlan, *, words: bool, seed: int
) -> NestedFits:
    """Fit words, if they are wanted and the peaks suffice, and tune the motifs."""
    windows, folds = _Windows.draw(cells, plan, seed), [*range(FOLDS), UNTRAINED]
    if (count := windows.is_peak.sum()) < LEAST_FOR_WORDS and not given:
        raise InputError(
            f"Only {count} peaks can be trained on, and learning the sequence takes "
            f"{LEAST_FOR_WORDS}. Give the factor's --motifs."
        )
    starts = dict.fromkeys(folds, given) if given else _discovered(windows, plan, seed)
    pairs = [(fold, fold) for fold in folds]
    pairs += [(j, k) for j, k in product(range(FOLDS), plan.tested) if k not in (j, UNTRAINED)]
    tables: dict[frozenset[int], WordTable] = {}
    if words and count >= LEAST_FOR_WORDS:
        counts = WordCounts.of(windows.sequences, WORD_WINDOW)
        tables = _each_once(
            partial(_fit_words, windows, counts), map(frozenset, pairs), "Learning words"
        )

    def fit(job: tuple[frozenset[int], tuple[Motif, ...]]) -> SequenceFit:
        held_out, motifs = job
        peaks = windows.for_a_motif(held_out)
        tuned = {
            f"motif{number}": tuned_motif(motif, peaks)
            for number, motif in enumerate(motifs, 1)
            if motif.learned
        }
        if tables and motifs and not motifs[0].learned:
            tuned["tuned"] = tuned_motif(motifs[0], peaks)
        return SequenceFit(tuned, tables.get(held_out))

    jobs = {(j, k): (frozenset([j, k]), tuple(starts[k])) for j, k in pairs}
    done = _each_once(fit, jobs.values(), "Tuning motifs")
    fits = {pair: done[job] for pair, job in jobs.items()}
    return NestedFits(
        starts[UNTRAINED],
        FoldFits(plan.layout, {fold: fits[fold, fold] for fold in folds}),
        {fold: {k: fits[j, k] for j, k in pairs if j == fold != k} for fold in folds},
    )


def _each_once[Job, Done](
    work: Callable[[Job], Done], jobs: Iterable[Job], step: str
) -> dict[Job, Done]:
    distinct = list(dict.fromkeys(jobs))
    return dict(
        zip(distinct, tracked(ordered_map(work, distinct), step, len(distinct)), strict=True)
    )


def _discovered(windows: _Windows, plan: FoldPlan, seed: int) -> dict[int, list[Motif]]:
    """Discover the first motif outside each tested fold. It is used only if all have one."""

    def first(fold: int) -> list[Motif]:
        parts = (windows.for_a_motif(frozenset([fold]), peaks=kind) for kind in (True, False))
        peaks, unbound = (
            Regions.from_sequences(part, list(map(str, range(len(part))))) for part in parts
        )
        return [
            replace(motif, id="motif1", name=motif.consensus, learned=True)
            for motif in first_motif_in_each_form(peaks, unbound, ["pwm"], seed)
        ]

    found = _each_once(first, [*plan.tested, UNTRAINED], "Discovering a motif")
    return {
        fold: found.get(fold, found[UNTRAINED]) if all(found.values()) else []
        for fold in [*range(FOLDS), UNTRAINED]
    }


def _fit_words(windows: _Windows, counts: WordCounts, held_out: frozenset[int]) -> WordTable:
    """Fit words, on a scale that all fits share: unbound windows vary by one unit."""
    rows, is_peak = np.flatnonzero(windows.outside(held_out)), windows.is_peak
    odds = is_peak[rows].sum() / (~is_peak[rows]).sum()
    table = fit_words(counts, rows, is_peak, np.where(is_peak, 1, _UNBOUND_WEIGHT * odds)).sum(
        axis=0
    )
    return WordTable.rounded(table / max(counts.scores(table, rows[~is_peak[rows]]).std(), 1e-9))


def _random_bases(pieces: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    ends = (pieces["end"] - pieces["start"]).cum_sum().to_numpy()
    drawn = np.sort(rng.integers(ends[-1], size=_UNBOUND_PER_FOLD))
    rows = np.searchsorted(ends, drawn, side="right")
    start = pl.col("end") + drawn - ends[rows]
    return pieces[rows].select("chrom", start=start, end=start + 1)
