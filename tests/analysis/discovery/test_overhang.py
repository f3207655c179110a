import numpy as np
import pytest
from planted_peaks import holds, peaks_with, search
from planted_sets import dna, regions

from epibind.analysis.discovery.examples import Examples
from epibind.analysis.discovery.overhang import Overhang
from epibind.genome.alphabet import decode


def test_reads_get_their_flanks_and_random_letters_beyond():
    reads = regions(["ACGTACGTAC", "GGGTTT"])
    overhang = Overhang.of(reads.sequences, "TTTTTTTTTTCA", "GA")
    padded = overhang.around(Examples.from_peaks(reads), np.random.default_rng(0))
    texts = [decode(padded.sequences[row]) for row in range(2)]
    assert [text[:-6] for text in texts] == ["TTTTTTCAACGTACGTACGA", "TTTTTTCAGGGTTTGA"]
    assert set("".join(texts)) == set("ACGT")
    assert padded.anchors.tolist() == [13, 11]


@pytest.mark.parametrize("word", ["TTGCGCAAT", "ATGACTCAT"])
def test_short_reads_give_no_blend_of_shifted_copies(word):
    (motif,) = search(peaks_with(0, 2000, [word], 20, share=0.33, noise=0.05)).motifs
    assert holds(motif, word)
    assert motif.width <= len(word) + 1
    assert np.sort(motif.frequencies.max(axis=1))[-len(word) :].mean() > 0.9


def test_a_site_may_end_in_the_constant_flank():
    rng = np.random.default_rng(0)
    ending = [read[:13] + "CCGATTA" for read in dna(rng, 200, 20)]
    reads = [*ending, *peaks_with(1, 1000, ["CCGATTAGCT"], 20, share=0.5)]
    found = search(reads, dna(rng, 2000, 20), right_flank="GCTAAGGC", max_motifs=1)
    assert holds(found.motifs[0], "CCGATTAGCT")
    assert found.motifs[0].width == 10
    overhanging = found.sites.filter(found.sites["site"].str.contains("NNN"))
    assert len(overhanging) >= 195
    assert found.sites["start"].min() >= 0
    assert found.sites["end"].max() == 20
