"""The sequences that peaks are told apart from."""

from typing import NamedTuple

import numpy as np

from epibind.analysis.discovery.examples import Examples
from epibind.genome.background import Tiles, gc_strata, match_strata
from epibind.genome.regions import Regions
from epibind.genome.sequences import Sequences
from epibind.genome.shuffle import shuffle_dinucleotides
from epibind.runtime.jit import Array
from epibind.stats.folds import evenly_spaced

_ENOUGH = 3000
_MOST_PER_PEAK = 20


class Negatives(NamedTuple):
    examples: Examples
    held_out: Array
    description: str
    natural: bool
    """Whether most are real DNA, with its repeats, and not shuffles."""


def draw_negatives(
    peaks: Examples, held_out: Array, kind: str, sample: Regions | None, rng: np.random.Generator
) -> Negatives:
    """Partners for each peak, of its length and in its fold; several each if peaks are few.

    Where the genome has no partner left for a peak, its shuffle stands in.
    """
    rows = np.tile(np.arange(len(peaks)), min(-(-_ENOUGH // len(peaks)), _MOST_PER_PEAK))
    lengths = peaks.sequences.lengths[rows]
    parts, drawn = [], np.zeros(len(rows), bool)
    if sample is not None and kind != "shuffled":
        tiles = Tiles(sample, int(lengths.max()))
        wanted, offered = gc_strata(peaks.sequences.composition)[rows], gc_strata(tiles.composition)
        chosen = match_strata(wanted * (kind == "gc"), offered * (kind == "gc"), rng)
        drawn = chosen >= 0
        parts.append(tiles.take(chosen[drawn], lengths[drawn]))
    if not drawn.all():
        parts.append(shuffle_dinucleotides(peaks.sequences.take(rows[~drawn]), rng))
    rows = np.concatenate([rows[drawn], rows[~drawn]])
    counts = {
        f"{'GC-matched' if kind == 'gc' else 'random'} genomic windows": drawn.sum(),
        "dinucleotide shuffles": (~drawn).sum(),
    }
    return Negatives(
        Examples.unbound_only(Sequences.concatenate(parts), peaks.anchors[rows]),
        held_out[rows],
        " and ".join(f"{count:,} {name}" for name, count in counts.items() if count),
        natural=bool(drawn.mean() > 0.9),
    )


def given_negatives(background: Regions, held_out: Array, most: int) -> Negatives:
    rows = evenly_spaced(len(background), most)
    examples = Examples.unbound_only(background.sequences, background.anchors).take(rows)
    return Negatives(examples, held_out[rows], f"{len(rows):,} background sequences", natural=True)


def flanks(peaks: Examples, reach: int) -> Examples:
    """The stretches on either side of each summit's neighbourhood, where there is room.

    They share the peak's kind of DNA but rarely its site, so they stop a motif from learning
    what merely sets real or open DNA apart from the other negatives.
    """
    rows = np.tile(np.arange(len(peaks)), 2)
    starts = np.concatenate([peaks.anchors - 4 * reach, peaks.anchors + 2 * reach])
    shift = np.clip(starts, 0, peaks.sequences.lengths[rows] - 2 * reach) - starts
    fits = np.abs(shift) <= reach
    fits &= peaks.sequences.lengths[rows] >= 2 * reach
    rows, starts = rows[fits], (starts + shift)[fits]
    pieces = peaks.sequences.crop(rows, starts, starts + 2 * reach)
    return Examples.unbound_only(pieces, np.full(len(rows), reach))
