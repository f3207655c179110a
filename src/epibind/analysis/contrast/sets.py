"""Make two sets fit to compare: no near-duplicates, and a like composition or a warning."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from epibind.analysis.contrast.words import window_codes
from epibind.genome.alphabet import C, G, H, M, N, cpg_starts
from epibind.genome.background import gc_strata, match_strata
from epibind.genome.regions import Regions
from epibind.genome.sequences import Sequences
from epibind.runtime.jit import Array

_WORD = 16
"""Unrelated sequences hardly ever share a word this long."""

_SHARED_SHARE = 0.35
"""Copies that differ at one base in 16 share this much of their words."""

_LEAST_SHARED = 10
"""Two sites of one wide motif share fewer of the sampled words."""

_MOST_MATCHED = 10
"""More partners for each sequence would hardly narrow any comparison."""

_TELLING_DIFFERENCE = {"gc": 0.03, "cpg": 0.1, "methylation": 0.1}
"""From here on, a difference in composition alone shows in the counts of sites."""


def duplicate_groups(sequences: Sequences) -> Array:
    """Give for each sequence the first of those that it nearly repeats, or else its own number.

    It repeats one with which it shares a good part of its 16-mers, on either strand. A fixed
    quarter of all 16-mers stands for them all.
    """
    sequences, parts = sequences.unmethylated(), []
    for rows, block in sequences.blocks():
        codes, owners = window_codes(block.letters, block.bounds, _WORD)
        hashes = np.minimum(codes[::2], codes[1::2]) * 0x1E3779B97F4A7C15
        kept = hashes >> 62 == 0
        parts.append((hashes[kept], owners[::2][kept] + rows.start))
    hashes, owners = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(hashes, kind="stable")
    new_word, owners = np.diff(hashes[order], prepend=-1) != 0, owners[order].astype(np.int64)
    firsts = owners[new_word][new_word.cumsum() - 1]
    distinct = new_word | (np.diff(owners, prepend=-1) != 0)
    count, repeated = len(sequences), distinct & ~new_word
    needed = np.maximum(
        _SHARED_SHARE * np.bincount(owners[distinct], minlength=count), _LEAST_SHARED
    )
    pairs, shared = np.unique(owners[repeated] * count + firsts[repeated], return_counts=True)
    seen: dict[bytes, int] = {}
    groups = np.array([seen.setdefault(sequences[row].tobytes(), row) for row in range(count)])
    for pair in pairs[shared >= needed[pairs // count]]:
        groups[pair // count] = min(groups[pair // count], groups[pair % count])
    return groups


def without(regions: Regions, dropped: Array, reason: str) -> Regions:
    if not dropped.any():
        return regions
    skipped = regions.skipped | {reason: int(dropped.sum())}
    return replace(regions.take(np.flatnonzero(~dropped)), skipped=skipped)


def unmatched(ours: Sequences, theirs: Sequences, kind: str, rng: np.random.Generator) -> Array:
    """Mark the background that is left once each of ours has as many partners as most can."""
    wanted, offered = (_strata(part, kind) for part in (ours, theirs))
    for copies in range(_MOST_MATCHED, 0, -1):
        chosen = match_strata(np.tile(wanted, copies), offered, rng)
        if (chosen >= 0).mean() >= 0.95:
            break
    return ~np.isin(np.arange(len(theirs)), chosen)


def _strata(sequences: Sequences, kind: str) -> Array:
    gc = gc_strata(sequences.composition)
    return gc if kind == "gc" else gc // 2 + 100 * (5 * _traits(sequences)["cpg"]).astype(int)


class Trait(NamedTuple):
    foreground: float
    background: float
    differs: bool
    """By enough to drive the result, and by more than two standard errors."""


def compare_composition(ours: Sequences, theirs: Sequences) -> dict[str, Trait]:
    """Compare GC content, observed over expected CpGs and, if any is, the methylated share."""
    first, second, traits = _traits(ours), _traits(theirs), {}
    for name, telling in _TELLING_DIFFERENCE.items():
        a, b = first[name], second[name]
        if name != "methylation" or a.any() or b.any():
            error = np.sqrt(a.var() / len(a) + b.var() / len(b))
            differs = abs(a.mean() - b.mean()) > max(telling, 2 * error)
            traits[name] = Trait(float(a.mean()), float(b.mean()), bool(differs))
    return traits


def _traits(sequences: Sequences) -> dict[str, Array]:
    counts = sequences.composition
    known = np.maximum(counts[:, :N].sum(axis=1), 1)
    gc = counts[:, [C, G, M, H]].sum(axis=1) / known
    places = np.flatnonzero(cpg_starts(sequences.letters))
    cpgs = np.diff(np.searchsorted(places, sequences.bounds))
    return {
        "gc": gc,
        "cpg": cpgs / np.maximum(known * (gc / 2) ** 2, 1),
        "methylation": counts[:, M] / np.maximum(cpgs, 1),
    }
