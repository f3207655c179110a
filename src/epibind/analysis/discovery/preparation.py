"""Choose the peaks to learn from, draw their negatives, and deal both into folds."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from epibind.analysis.discovery.examples import FOLDS, Examples, TwoSets
from epibind.analysis.discovery.negatives import Matching, draw_negatives, genome_tiles
from epibind.analysis.discovery.overhang import Overhang
from epibind.analysis.discovery.settings import Settings
from epibind.analysis.methylation.binding import methylated_share
from epibind.genome.alphabet import METHYL
from epibind.genome.methylome import MethylatedGenome
from epibind.genome.regions import Regions
from epibind.genome.source import Genome
from epibind.runtime.errors import InputError, OptionError
from epibind.runtime.jit import Array
from epibind.stats.folds import assign_folds, evenly_spaced

LEAST_PEAKS = 10
"""With fewer, a fold could hold too few for any motif to reach significance."""

MOST_TRAINING_PEAKS = 20_000
"""This bounds time and memory. Sites are still called in every peak."""

_MOST_PARTNERS, _TRAINING_LETTERS = 3, 1_250_000
"""Short peaks have no flanks to train against, and three shuffles of each lower a model's error."""


@dataclass(frozen=True, eq=False)
class Prepared:
    every_peak: Examples
    tested: TwoSets
    """The peaks beside negatives that match them as closely as can be: for every test and count."""
    trained: TwoSets
    """The same peaks beside a second draw, for the final models, which so never see the first."""
    negatives: str
    natural: bool
    """Whether the negatives of `tested` are real DNA."""
    trained_natural: bool
    methylated_share: float | None
    """It is given only if models are to be trained on methylated letters."""


def prepare(
    peaks: Regions,
    settings: Settings,
    rng: np.random.Generator,
    *,
    background: Regions | None = None,
    genome: Genome | None = None,
) -> Prepared:
    """Use the `background` as negatives if there is one. `genome` serves peaks that have none."""
    six_letters = settings.methylation_model == "letters" and peaks.sequences.alphabet == METHYL
    overhang = Overhang.of(peaks.sequences, settings.left_flank or "", settings.right_flank or "")
    every_peak = Examples.from_peaks(peaks)
    if not six_letters:
        every_peak = every_peak.unmethylated()
    bound = _distinct(every_peak, peaks.groups, "peaks")
    folds = assign_folds(np.arange(len(bound)), FOLDS, rng)
    if background is None:
        source = _source_of_negatives(peaks.genome or genome, settings, six_letters)
        tiles = None if source is None else genome_tiles(peaks, source, rng)
        closest, close = Matching.GC_AND_CPG, Matching.GC
        if settings.negatives == "uniform":
            closest = close = Matching.NONE
        partners = min(_TRAINING_LETTERS // len(bound.sequences.letters), _MOST_PARTNERS)
        draws = [
            draw_negatives(bound, tiles, closest, rng),
            draw_negatives(bound, tiles, close, rng, partners if tiles is None else 1),
        ]
        pairs = [TwoSets(bound, draw.examples, folds, folds[draw.partners]) for draw in draws]
        description, natural = draws[0].description, [draw.natural for draw in draws]
    else:
        given = Examples.unbound_only(background.sequences, background.anchors)
        given = _distinct(given, background.groups, "background sequences")
        if not six_letters:
            given = given.unmethylated()
        pairs = [TwoSets(bound, given, folds, assign_folds(np.arange(len(given)), FOLDS, rng))] * 2
        description, natural = f"{len(given):,} background sequences", [True, True]
    tested, trained = (pair.changed(partial(overhang.around, rng=rng)) for pair in pairs)
    composition = np.vstack([part.sequences.composition for part in trained])
    return Prepared(
        every_peak=overhang.around(every_peak, rng),
        tested=tested,
        trained=trained,
        negatives=description,
        natural=natural[0],
        trained_natural=natural[1],
        methylated_share=methylated_share(composition) if six_letters else None,
    )


def _source_of_negatives(
    genome: Genome | None, settings: Settings, six_letters: bool
) -> Genome | None:
    if settings.negatives == "shuffled":
        return None
    if genome is None and settings.negatives is not None:
        raise OptionError(f"--negatives {settings.negatives} draws them from a --genome. Give one.")
    if six_letters and genome is not None and genome.alphabet != METHYL:
        raise OptionError(
            "Negatives from this --genome have no methylated letters, so a model over such letters "
            "would tell them from the sequences by that alone. Leave out --genome."
        )
    if isinstance(genome, MethylatedGenome) and not six_letters:
        return genome.plain
    return genome


def _distinct(examples: Examples, groups: Array, what: str) -> Examples:
    """Keep the strongest of each group: tests count every sequence as independent evidence."""
    _require_enough(groups, what)
    by_strength = np.argsort(-examples.bound, kind="stable")
    rows = by_strength[np.sort(np.unique(groups[by_strength], return_index=True)[1])]
    return examples.take(rows[evenly_spaced(len(rows), MOST_TRAINING_PEAKS)])


def hold_out(groups: Array, what: str, rng: np.random.Generator, folds: int = FOLDS) -> Array:
    """Mark one fold of whole groups."""
    _require_enough(groups, what)
    return assign_folds(groups, folds, rng) == 0


def _require_enough(groups: Array, what: str) -> None:
    if (distinct := len(np.unique(groups))) < LEAST_PEAKS:
        raise InputError(
            f"Only {distinct} distinct, usable {what}: at least {LEAST_PEAKS} are needed, so that "
            "some can be held out for testing."
        )
