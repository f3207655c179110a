"""The sequences that peaks are told apart from."""

from enum import StrEnum
from typing import NamedTuple

import numpy as np

from epibind.analysis.discovery.examples import Examples
from epibind.genome.background import Tiles, cpg_strata, gc_strata, match_strata, sample_genome
from epibind.genome.regions import Regions
from epibind.genome.sequences import Sequences
from epibind.genome.shuffle import shuffle_dinucleotides
from epibind.genome.source import Genome
from epibind.runtime.jit import Array

_ENOUGH = 3000
"""So many negatives measure a rate of chance matches of 1% to within a fifth of itself."""

_MOST_PER_PEAK = 20
"""Beyond this, the peaks' own number limits what a test can tell."""

_SAMPLE_PER_PEAK_LETTER = 50
_SAMPLE_LETTERS = (30_000_000, 150_000_000)
"""A sample must be large to hold partners for CpG islands, which are 1% of a mammal's genome."""

_NATURAL_SHARE = 0.75
"""Among so many real windows, the quirks of a few shuffles are too diluted to pass for motifs."""


class Matching(StrEnum):
    NONE = "random"
    GC = "GC-matched"
    GC_AND_CPG = "CpG- and GC-matched"


class Negatives(NamedTuple):
    examples: Examples
    partners: Array
    """The row of the peak that each stands beside."""
    description: str
    natural: bool
    """Whether nearly all are real DNA, with its repeats, and not shuffles."""


def genome_sample(peaks: Regions, genome: Genome, rng: np.random.Generator) -> Regions:
    """Sample enough of the genome for partners, away from the peaks if their places are known."""
    letters = np.clip(_SAMPLE_PER_PEAK_LETTER * len(peaks.sequences.letters), *_SAMPLE_LETTERS)
    avoid = None if peaks.genome is None else peaks.table
    return sample_genome(genome, avoid, int(letters), rng)


def genome_tiles(peaks: Regions, genome: Genome, rng: np.random.Generator) -> Tiles:
    """Cut such a sample into windows as long as the longest peak."""
    return Tiles(genome_sample(peaks, genome, rng), int(peaks.sequences.lengths.max()))


def draw_negatives(
    peaks: Examples,
    tiles: Tiles | None,
    matching: Matching,
    rng: np.random.Generator,
    partners: int = 1,
) -> Negatives:
    """Draw so many `partners` of its length for each peak, or more if peaks are few.

    Without tiles, or where they have no partner left for a peak, its shuffle stands in.
    """
    partners = max(partners, min(-(-_ENOUGH // len(peaks)), _MOST_PER_PEAK))
    rows = np.tile(np.arange(len(peaks)), partners)
    parts, drawn = [], np.zeros(len(rows), bool)
    if tiles is not None:
        wanted, offered = _strata(peaks.sequences, tiles, matching)
        chosen = match_strata(wanted[rows], offered, rng)
        drawn = chosen >= 0
        parts.append(tiles.take(chosen[drawn], peaks.sequences.lengths[rows[drawn]]))
    if not drawn.all():
        parts.append(shuffle_dinucleotides(peaks.sequences.take(rows[~drawn]), rng))
    rows = np.concatenate([rows[drawn], rows[~drawn]])
    counts = {f"{matching} genomic windows": drawn.sum(), "dinucleotide shuffles": (~drawn).sum()}
    return Negatives(
        examples=Examples.unbound_only(Sequences.concatenate(parts), peaks.anchors[rows]),
        partners=rows,
        description=" and ".join(f"{count:,} {name}" for name, count in counts.items() if count),
        natural=bool(drawn.mean() > _NATURAL_SHARE),
    )


def _strata(peaks: Sequences, tiles: Tiles, matching: Matching) -> tuple[Array, Array]:
    if matching is Matching.GC_AND_CPG:
        return cpg_strata(peaks.letters, peaks.starts, peaks.composition), tiles.cpg_strata
    if matching is Matching.GC:
        return gc_strata(peaks.composition), gc_strata(tiles.composition)
    return np.zeros(len(peaks), int), np.zeros(len(tiles), int)


def flanks(peaks: Examples, reach: int) -> Examples:
    """Cut the stretches on either side of each summit's neighbourhood, where there is room.

    They share the peak's kind of DNA but rarely its site, so they stop a motif from learning
    what merely sets real DNA apart from shuffles.
    """
    rows = np.tile(np.arange(len(peaks)), 2)
    starts = np.concatenate([peaks.anchors - 4 * reach, peaks.anchors + 2 * reach])
    shift = np.clip(starts, 0, peaks.sequences.lengths[rows] - 2 * reach) - starts
    fits = np.abs(shift) <= reach
    fits &= peaks.sequences.lengths[rows] >= 2 * reach
    rows, starts = rows[fits], (starts + shift)[fits]
    pieces = peaks.sequences.crop(rows, starts, starts + 2 * reach)
    return Examples.unbound_only(pieces, np.full(len(rows), reach))
