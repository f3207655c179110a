"""Learning from end to end: negatives, motifs, words, and a test on held-out peaks."""

import numpy as np

from epibind.analysis.learning.examples import FOLDS, Centred, Role, TrainingWindows
from epibind.analysis.learning.frame import choose_frame
from epibind.analysis.learning.hard_negatives import with_hard_negatives
from epibind.analysis.learning.held_out import TEST_FOLD, HeldOut
from epibind.analysis.learning.motifs import find_motifs
from epibind.analysis.learning.negatives import (
    drawn_unbound,
    far_ends,
    given_unbound,
    unbound_pool,
)
from epibind.analysis.learning.patterns import word_patterns
from epibind.analysis.learning.result import Learning
from epibind.analysis.learning.settings import LearningSettings
from epibind.analysis.learning.training import CrossFit
from epibind.genome.regions import Regions
from epibind.genome.source import Genome
from epibind.motifs.comparison import Library
from epibind.runtime.errors import InputError
from epibind.runtime.jit import Array
from epibind.runtime.progress import announce
from epibind.stats.folds import assign_folds

LEAST_PEAKS = 100
"""With fewer, words add nothing to a motif, and a fifth is too few to test on."""


def learn_model(
    peaks: Regions,
    settings: LearningSettings,
    library: Library,
    *,
    name: str,
    background: Regions | None = None,
    genome: Genome | None = None,
) -> Learning:
    """Tell the peaks from the `background`, or else from the `genome`, or else from shuffles."""
    rng, pool = np.random.default_rng(settings.seed), None
    groups = peaks.groups
    _require_enough(groups, "peaks", "`epibind discover` can find a motif in fewer.")
    announce("Drawing negatives")
    whole = Centred(peaks.sequences, peaks.anchors, assign_folds(groups, FOLDS, rng))
    flanks = settings.left_flank, settings.right_flank
    frame = choose_frame(peaks, settings.length, len("".join(flanks)), rng)
    bound = whole.cropped(frame.length)
    if background is None:
        pool = None if genome is None else unbound_pool(peaks, genome, rng)
        unbound, description, natural = drawn_unbound(bound, pool, rng)
    else:
        _require_enough(background.groups, "background sequences", "Give more, or leave it out.")
        unbound, description, natural = given_unbound(background, frame.length, rng)

    seen_peaks = peaks.take(np.flatnonzero(bound.folds != TEST_FOLD))
    seen_negatives = unbound.take(np.flatnonzero(unbound.folds != TEST_FOLD)) if natural else None
    motifs = find_motifs(seen_peaks, seen_negatives, settings, library)

    windows = TrainingWindows.of(frame, bound.flanked(*flanks), Role.PEAK)
    windows += TrainingWindows.of(frame, unbound.flanked(*flanks), Role.NEGATIVE)
    if pool is not None:
        windows = with_hard_negatives(
            windows, windows.folds != TEST_FOLD, motifs, pool.sequences, rng
        )
    elif background is None:
        windows += TrainingWindows.of(frame, far_ends(whole, frame.length), Role.EXTRA)
    fit = CrossFit.of(windows, motifs).pruned(np.flatnonzero(windows.folds != TEST_FOLD))
    announce("Testing the model")
    model = fit.model(name)
    return Learning(
        model=model,
        held_out=HeldOut.of(fit),
        motifs=motifs,
        identities=[library.identify(motif.frequencies) for motif in motifs],
        patterns=word_patterns(model.words, windows, library),
        peaks=peaks,
        negatives=description,
        natural=natural,
        extra_negatives=int((windows.roles == Role.EXTRA).sum()),
    )


def _require_enough(groups: Array, what: str, remedy: str) -> None:
    if (distinct := len(np.unique(groups))) < LEAST_PEAKS:
        raise InputError(
            f"Only {distinct} distinct, usable {what}: a model of the whole sequence needs at "
            f"least {LEAST_PEAKS}. {remedy}"
        )
