"""Discovery from end to end: prepare the data, search, then describe each motif."""

import numpy as np

from epibind.discovery.description import Describer
from epibind.discovery.examples import Examples, Split
from epibind.discovery.negatives import Negatives, draw_negatives, given_negatives
from epibind.discovery.refinement import facing_its_match, refine
from epibind.discovery.result import Discovery
from epibind.discovery.search import Search
from epibind.discovery.settings import Settings
from epibind.genome.alphabet import METHYL, C, G, H, M
from epibind.genome.background import sample_genome
from epibind.genome.regions import Regions
from epibind.motifs.comparison import Library
from epibind.runtime.errors import InputError, OptionError
from epibind.runtime.jit import Array
from epibind.runtime.progress import announce
from epibind.stats.folds import assign_folds, evenly_spaced

LEAST_PEAKS = 10
MOST_TRAINING_PEAKS = 20_000
_FOLDS = 4
_SAMPLE_LETTERS = (30_000_000, 150_000_000)


def discover_motifs(
    peaks: Regions, settings: Settings, library: Library, background: Regions | None = None
) -> Discovery:
    """`library` names the motifs. A `background` replaces the negatives of `settings`."""
    if peaks.genome is None and settings.negatives in ("gc", "uniform"):
        raise OptionError("Genomic negatives need peaks with a --genome, not FASTA.")
    rng = np.random.default_rng(settings.seed)
    announce("Drawing negatives")
    examples = Examples.from_peaks(peaks)
    rows = np.argsort(-examples.bound, kind="stable")[
        evenly_spaced(len(peaks), MOST_TRAINING_PEAKS)
    ]
    training, held_out = examples.take(rows), _hold_out(peaks.groups[rows], "peaks", rng)
    sample = None
    if peaks.genome is not None:
        letters = int(np.clip(50 * len(training.sequences.letters), *_SAMPLE_LETTERS))
        sample = sample_genome(peaks.genome, peaks.table, letters, rng)
    if background is None:
        negatives = draw_negatives(training, held_out, settings.negatives or "gc", sample, rng)
    else:
        unseen = _hold_out(background.groups, "background sequences", rng)
        negatives = given_negatives(background, unseen, MOST_TRAINING_PEAKS)

    share = _methylated_share(training, negatives) if peaks.sequences.alphabet == METHYL else None
    parts = [
        part.take(np.flatnonzero(unseen == test))
        for test in (False, True)
        for part, unseen in ((training, held_out), negatives[:2])
    ]
    data = Split(*parts)
    search = Search(data, settings, negatives.natural)
    search.run()
    describer = Describer(peaks, examples, background if sample is None else sample, library, share)
    for rank, candidate in enumerate(search.candidates[: settings.max_motifs], 1):
        announce(f"Training motif {rank}")
        others = [other for other in search.candidates if other is not candidate]
        turned = facing_its_match(candidate, library)
        describer.add(turned, refine(turned, others, data, settings, share))
    return Discovery(describer.findings, peaks, negatives.description, search.set_aside, settings)


def _hold_out(groups: Array, what: str, rng: np.random.Generator) -> Array:
    if (distinct := len(np.unique(groups))) < LEAST_PEAKS:
        raise InputError(
            f"Only {distinct} distinct, usable {what}: at least {LEAST_PEAKS} are needed, so that "
            "some can be held out for testing."
        )
    return assign_folds(groups, _FOLDS, rng) == 0


def _methylated_share(peaks: Examples, negatives: Negatives) -> float:
    counts = np.vstack([part.sequences.composition for part in (peaks, negatives.examples)]).sum(0)
    return float(np.clip(counts[[M, H]].sum() / (counts[[C, G, M, H]].sum() + 1), 0.01, 0.5))
