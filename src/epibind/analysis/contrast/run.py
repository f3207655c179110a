"""A contrast from end to end: prepare the sets, search, test, and describe each motif."""

from dataclasses import replace
from functools import partial

import numpy as np

from epibind.analysis.contrast.description import ContrastDescriber
from epibind.analysis.contrast.pair import MOST_LETTERS
from epibind.analysis.contrast.preparation import PreparedSets, prepare_sets, without_shared
from epibind.analysis.contrast.result import Contrast
from epibind.analysis.contrast.search import find_matrices
from epibind.analysis.contrast.settings import ContrastSettings
from epibind.analysis.contrast.testing import HeldOutTest, searched_outcome
from epibind.analysis.enrichment.bins import binned_enrichment
from epibind.analysis.enrichment.known import ComparedSet, known_enrichment
from epibind.genome.regions import Regions
from epibind.genome.source import Genome
from epibind.motifs.comparison import Library
from epibind.runtime.errors import InputError
from epibind.runtime.jit import Array
from epibind.runtime.parallel import started
from epibind.runtime.progress import announce

_OUTER_SHARE = 0.2
_ENOUGH_PEAKS = 300
"""A fold change's two ends are its outer fifths or, until those hold this many, its thirds."""

_LEAST_CHANGED = 10
"""A set of fewer could not have a part held out."""


def contrast_sets(
    foreground: Regions,
    background: Regions | None,
    settings: ContrastSettings,
    library: Library,
    *,
    genome: Genome | None = None,
    both_directions: bool = False,
) -> Contrast:
    """Compare two sets. Peak sets that overlap are compared without that part, in both directions.

    Without a background, windows of the genome stand in, or else shuffles of the foreground.
    """
    if background is not None and not settings.keep_duplicates:
        foreground, background, both_lost = without_shared(foreground, background)
        both_directions |= both_lost
    forward = _one_direction(
        prepare_sets(foreground, background, genome, settings), settings, library
    )
    if background is None or not both_directions:
        return forward
    turned = prepare_sets(background, foreground, genome, settings)
    return replace(forward, reverse=_one_direction(turned, settings, library))


def contrast_changes(
    peaks: Regions, changes: Array, settings: ContrastSettings, library: Library
) -> Contrast:
    """Compare the peaks of the highest fold changes with those of the lowest, and bin them all."""
    share = np.clip(_ENOUGH_PEAKS / len(changes), _OUTER_SHARE, 1 / 3)
    low = np.quantile(changes, share, method="higher")
    high = np.quantile(changes, 1 - share, method="lower")
    ends = [np.flatnonzero(end) for end in (changes > high, changes < low)]
    if min(map(len, ends)) < _LEAST_CHANGED:
        raise InputError(
            f"Too few of the {len(changes):,} usable peaks differ in fold change: each end needs "
            f"{_LEAST_CHANGED}. Give the table of all peaks, changed or not."
        )
    higher, lower = (replace(peaks.take(rows), skipped={}) for rows in ends)
    found = contrast_sets(higher, lower, settings, library, both_directions=True)
    announce("Testing the known motifs in each bin")
    bins = binned_enrichment(ComparedSet(peaks.sequences, groups=peaks.groups), changes, library)
    return replace(found, bins=bins, change_limits=(float(low), float(high)))


def _one_direction(sets: PreparedSets, settings: ContrastSettings, library: Library) -> Contrast:
    pair = sets.pair
    training = pair.take(
        *(used & ~out for used, out in zip(sets.searched, sets.held_out, strict=True))
    )
    trained = started(partial(find_matrices, training, settings, training=True))
    matrices = find_matrices(pair.take(*sets.searched), settings)
    test = HeldOutTest(trained(), pair.take(*sets.held_out).equally_long(), settings.sites)
    describer = ContrastDescriber(sets.foreground, sets.background, pair, settings, library)
    unexplained = pair.equally_long()
    for found in matrices:
        outcome = test.claim(found.matrix) or searched_outcome(found, unexplained, settings.sites)
        describer.add(found, outcome)
        unexplained = found.erased_from(unexplained)
    announce("Testing the known motifs")
    anchors = None if sets.are_promoters else sets.foreground.anchors
    known = known_enrichment(
        ComparedSet(pair.foreground, anchors),
        ComparedSet(pair.background),
        library,
        shuffled=sets.shuffled,
    )
    return Contrast(
        findings=describer.findings,
        peaks=sets.foreground,
        negatives=sets.description,
        set_aside={},
        settings=settings,
        background=sets.background,
        composition=sets.composition,
        enrichment=known,
        sampled=any(len(part.letters) > MOST_LETTERS for part in pair),
    )
