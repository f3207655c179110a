"""Choose the training peaks and their negatives, and hold some of each out."""

from typing import NamedTuple

import numpy as np

from epibind.analysis.discovery.examples import Examples, Split
from epibind.analysis.discovery.negatives import draw_negatives, given_negatives
from epibind.genome.alphabet import METHYL, C, G, H, M
from epibind.genome.regions import Regions
from epibind.runtime.errors import InputError
from epibind.runtime.jit import Array
from epibind.stats.folds import assign_folds, evenly_spaced

LEAST_PEAKS = 10
MOST_TRAINING_PEAKS = 20_000
_FOLDS = 4


class Prepared(NamedTuple):
    data: Split
    negatives: str
    natural: bool
    methylated_share: float | None


def prepare(
    peaks: Regions,
    kind: str,
    sample: Regions | None,
    background: Regions | None,
    rng: np.random.Generator,
) -> Prepared:
    """The negatives are the `background` if there is one, and else of the given kind."""
    examples = Examples.from_peaks(peaks)
    by_strength = np.argsort(-examples.bound, kind="stable")
    rows = by_strength[evenly_spaced(len(peaks), MOST_TRAINING_PEAKS)]
    training, held_out = examples.take(rows), hold_out(peaks.groups[rows], "peaks", rng)
    if background is None:
        negatives = draw_negatives(training, held_out, kind, sample, rng)
    else:
        unseen = hold_out(background.groups, "background sequences", rng)
        negatives = given_negatives(background, unseen, MOST_TRAINING_PEAKS)
    parts = [
        part.take(np.flatnonzero(unseen == test))
        for test in (False, True)
        for part, unseen in ((training, held_out), negatives[:2])
    ]
    share = _methylated_share(parts) if peaks.sequences.alphabet == METHYL else None
    return Prepared(Split(*parts), negatives.description, negatives.natural, share)


def hold_out(groups: Array, what: str, rng: np.random.Generator, folds: int = _FOLDS) -> Array:
    if (distinct := len(np.unique(groups))) < LEAST_PEAKS:
        raise InputError(
            f"Only {distinct} distinct, usable {what}: at least {LEAST_PEAKS} are needed, so that "
            "some can be held out for testing."
        )
    return assign_folds(groups, folds, rng) == 0


def _methylated_share(parts: list[Examples]) -> float:
    counts = np.vstack([part.sequences.composition for part in parts]).sum(axis=0)
    return float(np.clip(counts[[M, H]].sum() / (counts[[C, G, M, H]].sum() + 1), 0.01, 0.5))
