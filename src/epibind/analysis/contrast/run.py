"""A contrast from end to end: prepare the sets, search, test, and describe each motif."""

import numpy as np

from epibind.analysis.contrast.description import Describer
from epibind.analysis.contrast.known import known_enrichment
from epibind.analysis.contrast.pair import MOST_LETTERS, Pair
from epibind.analysis.contrast.result import Contrast
from epibind.analysis.contrast.search import find_matrices
from epibind.analysis.contrast.sets import (
    compare_composition,
    duplicate_groups,
    unmatched,
    without,
)
from epibind.analysis.contrast.settings import ContrastSettings
from epibind.analysis.contrast.testing import FOLDS, HeldOutTest
from epibind.analysis.discovery.preparation import LEAST_PEAKS, hold_out
from epibind.genome.regions import Regions
from epibind.genome.sequences import Sequences
from epibind.genome.shuffle import shuffle_dinucleotides
from epibind.motifs.comparison import Library
from epibind.runtime.errors import InputError
from epibind.runtime.jit import Array
from epibind.runtime.progress import announce

_SHUFFLED_LETTERS = 300_000
_MOST_SHUFFLES = 20


def contrast_sets(
    foreground: Regions, background: Regions | None, settings: ContrastSettings, library: Library
) -> Contrast:
    """Shuffles of the foreground stand in for a missing background."""
    announce("Preparing the sets")
    rng = np.random.default_rng(settings.seed)
    foreground, background, groups = _distinct(foreground, background, settings.keep_duplicates)
    ours, (our_groups, their_groups) = foreground.sequences, np.split(groups, [len(foreground)])
    unseen = hold_out(our_groups, "foreground sequences", rng, FOLDS)
    if background is None:
        copies = min(-(-_SHUFFLED_LETTERS // len(ours.letters)), _MOST_SHUFFLES)
        rows = np.tile(np.arange(len(ours)), copies)
        theirs, their_unseen = shuffle_dinucleotides(ours.take(rows), rng), unseen[rows]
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
    pair = Pair(ours, theirs)
    test = HeldOutTest(pair, [unseen, their_unseen], settings)
    describer = Describer(foreground, background, pair, settings, library)
    for found in find_matrices(pair, settings):
        describer.add(found, test.claim(found.matrix))
    announce("Testing the known motifs")
    return Contrast(
        describer.findings,
        foreground,
        f"{len(theirs):,} {'background sequences' if background else 'dinucleotide shuffles'}",
        {},
        settings,
        background,
        compare_composition(*pair),
        known_enrichment(pair, library.motifs),
        sampled=any(len(part.letters) > MOST_LETTERS for part in pair),
    )


def _distinct(
    foreground: Regions, background: Regions | None, keep: bool
) -> tuple[Regions, Regions | None, Array]:
    """Both sets without their near-duplicates, and the `duplicate_groups` of what is left."""
    parts = [part.sequences for part in (foreground, background) if part]
    if len({frozenset(part[row].tobytes() for row in range(len(part))) for part in parts}) < len(
        parts
    ):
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
