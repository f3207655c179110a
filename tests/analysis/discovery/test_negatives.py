import numpy as np
import pytest
from planted_sets import dna, regions

from epibind.analysis.discovery.examples import Examples
from epibind.analysis.discovery.negatives import Matching, draw_negatives, genome_tiles
from epibind.genome.alphabet import PLAIN
from epibind.genome.background import count_cpgs
from epibind.genome.source import MemoryGenome


@pytest.fixture(scope="module")
def genome():
    """Nine tenths lack CpGs, as most of a mammal's genome does."""
    rng = np.random.default_rng(0)
    poor, rich = dna(rng, 1, 900_000)[0], dna(rng, 1, 100_000)[0]
    while "CG" in poor:  # turning CCG into CGC makes a new one
        poor = poor.replace("CG", "GC")
    return MemoryGenome({"poor": PLAIN.encode(poor), "rich": PLAIN.encode(rich)})


def test_cpg_islands_get_partners_with_as_many_cpgs(genome):
    rng = np.random.default_rng(1)
    texts = dna(rng, 10, 200)
    peaks = regions(texts)
    assert count_cpgs(peaks.sequences).tolist() == [text.count("CG") for text in texts]
    tiles, means = genome_tiles(peaks, genome, rng), {}
    for matching in (Matching.GC, Matching.GC_AND_CPG):
        drawn = draw_negatives(Examples.from_peaks(peaks), tiles, matching, rng)
        means[matching] = count_cpgs(drawn.examples.sequences).mean()
    expected = count_cpgs(peaks.sequences).mean()
    assert means[Matching.GC] < expected / 2
    assert means[Matching.GC_AND_CPG] == pytest.approx(expected, abs=1.5)


def test_shuffles_stand_in_where_the_genome_has_no_partner(genome):
    rng = np.random.default_rng(2)
    peaks = regions(dna(rng, 10, 200, gc=0.9))
    tiles = genome_tiles(peaks, genome, rng)
    drawn = draw_negatives(Examples.from_peaks(peaks), tiles, Matching.GC, rng)
    assert (drawn.description, drawn.natural) == ("200 dinucleotide shuffles", False)
    np.testing.assert_array_equal(
        drawn.examples.sequences.composition, peaks.sequences.composition[drawn.partners]
    )
