"""From the given sets to those that are searched and tested."""

from dataclasses import dataclass

import numpy as np

from epibind.analysis.contrast.pair import Pair
from epibind.analysis.contrast.sets import (
    Trait,
    compare_composition,
    duplicate_groups,
    unmatched,
    without,
)
from epibind.analysis.contrast.settings import ContrastSettings
from epibind.analysis.contrast.testing import FOLDS
from epibind.analysis.discovery.examples import Examples
from epibind.analysis.discovery.negatives import Matching, draw_negatives, genome_tiles
from epibind.analysis.discovery.preparation import LEAST_PEAKS, hold_out
from epibind.genome.intervals import overlaps_any
from epibind.genome.regions import Regions
from epibind.genome.sequences import Sequences
from epibind.genome.source import Genome
from epibind.runtime.errors import InputError
from epibind.runtime.jit import Array
from epibind.runtime.progress import announce

SHARED = "shared with the other set"
_SUBSET_SHARE = 0.9
"""A set that lies this nearly within the other is a selection from it, such as the gained peaks."""

_TELLING_OVERLAP = 0.05
"""Two sets of peaks share more than this; peaks and random windows share less."""

_LEAST_MATCHED = 0.5
"""Fewer partners per foreground sequence would add more noise than their likeness removes."""


@dataclass(frozen=True, eq=False)
class PreparedSets:
    foreground: Regions
    background: Regions | None
    """None if it was drawn from the genome, or shuffled."""
    pair: Pair
    held_out: tuple[Array, Array]
    searched: tuple[Array, Array]
    """By mask. Where the sets differ in composition, the search sees a like background."""
    composition: dict[str, Trait]
    description: str
    shuffled: bool

    @property
    def are_promoters(self) -> bool:
        return "strand" in self.foreground.table.columns


def without_shared(foreground: Regions, background: Regions) -> tuple[Regions, Regions, bool]:
    """Drop the peaks that both sets have, and say whether they were two overlapping peak sets.

    A set that is a selection from the other stays whole, and is compared with the rest.
    """
    if None in (foreground.genome, background.genome) or "strand" in foreground.table.columns:
        return foreground, background, False
    sets = foreground, background
    shared = [overlaps_any(one.table, other.table) for one, other in (sets, sets[::-1])]
    within = [bool(mask.mean() >= _SUBSET_SHARE) for mask in shared]
    if is_selection := within[0] != within[1]:
        shared[within.index(True)][:] = False
    if any(mask.any() and (~mask).sum() < LEAST_PEAKS for mask in shared):
        raise InputError(
            "The two sets share nearly all their peaks. Give one table of the peaks with their fold "
            "changes or, if the sets are meant to be paired, pass --keep-duplicates."
        )
    overlap = not is_selection and max(mask.mean() for mask in shared) >= _TELLING_OVERLAP
    ours, theirs = (without(part, mask, SHARED) for part, mask in zip(sets, shared, strict=True))
    return ours, theirs, bool(overlap)


def prepare_sets(
    foreground: Regions,
    background: Regions | None,
    genome: Genome | None,
    settings: ContrastSettings,
) -> PreparedSets:
    announce("Preparing the sets")
    rng = np.random.default_rng(settings.seed)
    foreground, background, groups = _distinct(foreground, background, settings.keep_duplicates)
    ours, (our_groups, their_groups) = foreground.sequences, np.split(groups, [len(foreground)])
    unseen = hold_out(our_groups, "foreground sequences", rng, FOLDS)
    if background is None:
        fits = genome is not None and genome.alphabet == ours.alphabet
        tiles = genome_tiles(foreground, genome, rng) if genome is not None and fits else None
        drawn = draw_negatives(Examples.from_peaks(foreground), tiles, Matching.GC_AND_CPG, rng)
        theirs, their_unseen = drawn.examples.sequences, unseen[drawn.partners]
        description, shuffled = drawn.description, not drawn.natural
    else:
        if settings.match:
            spare = unmatched(ours, background.sequences, settings.match, rng)
            background, their_groups = without(background, spare, "unmatched"), their_groups[~spare]
        theirs = background.sequences
        their_unseen = np.where(
            np.isin(their_groups, our_groups),
            np.isin(their_groups, our_groups[unseen]),
            hold_out(their_groups, "background sequences", rng, FOLDS),
        )
        description, shuffled = f"{len(theirs):,} background sequences", False
    composition = compare_composition(ours, theirs)
    alike = np.ones(len(theirs), bool)
    if composition["gc"].differs or composition["cpg"].differs:
        matched = ~unmatched(ours, theirs, "gc-cpg", rng)
        if matched.sum() >= _LEAST_MATCHED * len(ours) and (matched & ~their_unseen).any():
            alike = matched
    return PreparedSets(
        foreground=foreground,
        background=background,
        pair=Pair(ours, theirs),
        held_out=(unseen, their_unseen),
        searched=(np.ones(len(ours), bool), alike),
        composition=composition,
        description=description,
        shuffled=shuffled,
    )


def _distinct(
    foreground: Regions, background: Regions | None, keep: bool
) -> tuple[Regions, Regions | None, Array]:
    """Drop both sets' near-duplicates, and give the `duplicate_groups` of what is left."""
    parts = [part.sequences for part in (foreground, background) if part]
    contents = {frozenset(part[row].tobytes() for row in range(len(part))) for part in parts}
    if len(contents) < len(parts):
        raise InputError("Both sets hold the same sequences. Give a background that differs.")
    groups, count = duplicate_groups(Sequences.concatenate(parts)), len(foreground)
    dropped = (groups != np.arange(len(groups))) & (not keep)
    if background is not None:
        if (~dropped[count:]).sum() < LEAST_PEAKS <= len(background):
            raise InputError(
                "Nearly all background sequences repeat one another or the foreground. Give "
                "other sequences or, if they are meant to be paired, pass --keep-duplicates."
            )
        background = without(background, dropped[count:], "near-duplicates")
    return without(foreground, dropped[:count], "near-duplicates"), background, groups[~dropped]
