"""Which enzyme made the cuts, and whether they were shifted, as their sequence bias shows it.

Tn5 cuts the two strands 9 bp apart, so both strands show the same letters around the base in
the middle. ATAC cuts are moved there, however far they were moved before. DNase cuts stay put.
"""

from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from epibind.genome.alphabet import N
from epibind.genome.cuts import EITHER, FORWARD, REVERSE, Cuts, Layer
from epibind.genome.source import Genome, fetch_windows
from epibind.runtime.jit import Array
from epibind.runtime.parallel import ordered_map
from epibind.stats.folds import evenly_spaced

TN5_INSET = 4
_REACH = 24
"""Tn5 reads some 10 bases to either side, so the farthest offsets show only noise."""

_SAMPLE = 60_000
_SAMPLE_RUNS = 300
_ALIKE = 0.7
"""Profiles of one enzyme correlate above this once in register, and others far below."""


def letter_profiles(cuts: Cuts, genome: Genome | None) -> dict[int, Array | None]:
    """Show by strand which letters the enzyme favours around its cuts."""
    if genome is None:
        return {}
    profiles = ordered_map(partial(_profile, genome=genome), cuts.layers)
    return dict(zip((layer.strand for layer in cuts.layers), profiles, strict=True))


def aligned(
    cuts: Cuts,
    profiles: dict[int, Array | None],
    *,
    assay: str | None,
    shifted: bool,
    presumed: str | None,
) -> Cuts:
    """Move one file's cuts into register, given the `assay` that the user declares.

    That the file says it is `shifted`, and the `presumed` assay, decide only if the bias cannot.
    """
    if all(profile is None for profile in profiles.values()):
        assay = assay or presumed
    forward, reverse, either = (profiles.get(strand) for strand in (FORWARD, REVERSE, EITHER))
    if all(layer.strand == EITHER for layer in cuts.layers):
        return _track(cuts, either, assay)
    moves = None
    if assay != "dnase" and forward is not None and reverse is not None:
        moves = _tn5_moves(forward, reverse, assay == "atac" or shifted)
    if moves is None and (assay == "dnase" or (assay is None and not shifted)):
        return cuts
    moves = moves or ((0, 0) if shifted else (TN5_INSET, TN5_INSET))
    shifts = {FORWARD: moves[0], REVERSE: -moves[1], EITHER: 0}
    layers = [layer._replace(shift=shifts[layer.strand]) for layer in cuts.layers]
    return Cuts(layers, "atac", (TN5_INSET, TN5_INSET))


def _tn5_moves(forward: Array, reverse: Array, expected: bool) -> tuple[int, int] | None:
    """Find how far into its read each strand's cut has yet to go; None if this is not Tn5."""
    gap, likeness = _best_lag(forward, reverse, range(-12, 13))
    if likeness < _ALIKE:
        return (0, 0) if _share(forward, -3 - TN5_INSET, 2 - TN5_INSET) > _ALIKE else None
    if not expected and _share(forward, -3, 2) > _ALIKE and abs(gap) <= 1:
        return None  # DNase reads only the six bases at its cut
    twice, symmetry = _best_lag(forward, forward[::-1, ::-1], range(-12, 13))
    centred = symmetry > _ALIKE and twice % 2 == 0
    move = twice // 2 if centred else TN5_INSET * round(gap / 2 / TN5_INSET)
    return move, gap - move


def _track(cuts: Cuts, profile: Array | None, assay: str | None) -> Cuts:
    """Summed strands cannot be moved apart again, but their bias can be looked for where it lies."""
    if profile is None:
        inset = TN5_INSET if assay == "atac" else 0
        return replace(cuts, assay=assay or "dnase", inset=(inset, inset))
    lag, _ = _best_lag(profile, profile[::-1, ::-1], range(-1, 2))
    strongest = abs(int((profile**2).sum(axis=1).argmax()) - _REACH)
    centred = assay != "dnase" and strongest in (4, 5) and _share(profile, -3, 3) < _ALIKE
    inset = TN5_INSET if centred else 0
    return replace(cuts, assay="atac" if centred else assay or "dnase", inset=(inset, inset + lag))


def _profile(layer: Layer, genome: Genome) -> Array | None:
    """Give each letter's excess frequency by offset from the cut; None if that is mostly noise."""
    # Runs of neighbours, so that little of a large genome is read.
    size = len(layer.places)
    run = min(_SAMPLE, size) // _SAMPLE_RUNS + 1
    rows = np.unique(
        (evenly_spaced(size, _SAMPLE_RUNS)[:, None] + np.arange(run)).clip(0, size - 1)
    )
    sample, counts, at = layer.located(rows), layer.counts[rows].astype(int), pl.col("position")
    windows = fetch_windows(genome, sample.select("chrom", start=at - _REACH, end=at + _REACH + 1))
    columns = windows.letters.reshape(len(sample), -1).T[:-1]
    weights = np.minimum(counts, np.quantile(counts, 0.99))
    profile = np.array([np.bincount(column, weights, N + 1)[:4] for column in columns])
    profile = (profile - np.median(profile, axis=0)) / weights.sum()
    strengths = (profile**2).sum(axis=1)
    far = np.abs(np.arange(-_REACH, _REACH + 1)) > 16
    return profile if strengths[~far].mean() > 3.5 * strengths[far].mean() else None


def _best_lag(first: Array, second: Array, lags: range) -> tuple[int, float]:
    """Find how far to move the second profile to the right, and the correlation that this gives."""
    products = [(first * np.roll(second, lag, axis=0)).sum() for lag in lags]
    scale = np.linalg.norm(first) * np.linalg.norm(second)
    return lags[int(np.argmax(products))], float(max(products) / scale)


def _share(profile: Array, first: int, last: int) -> float:
    return float((profile[_REACH + first : _REACH + last + 1] ** 2).sum() / (profile**2).sum())
