from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from reference import all_windows, random_dna, random_motif

from epibind.formats.motifs.stored import read_stored
from epibind.genome.alphabet import METHYL, PLAIN, cpg_starts, reverse_complement
from epibind.genome.cpgs import CpGs, CpGTable
from epibind.genome.methylome import MethylatedGenome, Methylome
from epibind.genome.sequences import Sequences
from epibind.genome.source import MemoryGenome, fetch_windows
from epibind.motifs.background import Background
from epibind.motifs.cpg_bits import CpGBits
from epibind.motifs.motif import Motif
from epibind.motifs.p_values import score_tail

WIDTH = 8


def partly_measured(rng, length):
    """A random contig, its genome under a methylome, and the levels by position."""
    text = random_dna(rng, length)
    letters = PLAIN.encode(text)
    cpgs = np.flatnonzero(cpg_starts(letters))
    cpgs = cpgs[rng.random(len(cpgs)) < 0.7].astype(np.int32)
    levels = (rng.integers(0, 51, len(cpgs)) / 50).astype(np.float32)
    methylome = Methylome(CpGTable.of({"c": CpGs(cpgs, levels, None)}), 0.5)
    genome = MethylatedGenome(MemoryGenome({"c": letters}), methylome)
    return text, genome, dict(zip(cpgs.tolist(), levels.tolist(), strict=True))


def windows(starts, length):
    return pl.DataFrame({"chrom": "c", "start": starts, "end": np.add(starts, length)})


def with_bits(rng, plain):
    frequencies = rng.dirichlet(np.ones(6), plain.width)
    bits = CpGBits(rng.normal(0, 2, (plain.width - 1, 2)))
    return replace(plain, frequencies=frequencies, methylated_share=0.1, cpg_bits=bits)


def test_levels_survive_fetching_cropping_joining_and_blocks():
    _, genome, truth = partly_measured(np.random.default_rng(0), 3000)
    starts = np.array([2900, -20, 500, 520, 1500])
    cropped = fetch_windows(genome, windows(starts, 200)).crop(np.arange(5), 7, np.full(5, 190))
    joined = Sequences.concatenate([cropped, Sequences.from_text(["AMHCG"], METHYL)])
    for rows, block in joined.blocks(300):
        places, levels = block.cpgs()
        for place, level in zip(places, levels, strict=True):
            row = np.searchsorted(block.bounds, place, side="right") - 1
            offset, row = place - block.starts[row], row + rows.start
            expected = truth.get(starts[row] + 7 + offset, np.nan) if row < 5 else offset == 1
            assert level == pytest.approx(float(expected), nan_ok=True)


@pytest.mark.parametrize("kind", ["pwm", "lslim", "slim"])
def test_scores_follow_levels_and_an_unmeasured_cpg_adds_nothing(kind):
    rng = np.random.default_rng(1)
    text, genome, truth = partly_measured(rng, 300)
    plain = random_motif(rng, kind, WIDTH)
    motif = Motif.from_dict(with_bits(rng, plain).to_dict())
    sequences, scorer = fetch_windows(genome, windows([0], 300)), motif.scorer()
    starts, reverse, expected = [], [], []
    for start, strand, score, _ in all_windows(plain, text):
        for offset in range(WIDTH - 1):
            if start + offset in truth:
                low, high = motif.cpg_bits.table[offset if strand == "+" else WIDTH - 2 - offset]
                score += low + (high - low) * truth[start + offset]
        starts.append(start), reverse.append(strand == "-"), expected.append(score)
    starts, reverse = np.array(starts), np.array(reverse)
    scanned = scorer.score_sequences(sequences)[starts, reverse.astype(int)]
    assert scanned == pytest.approx(expected, abs=1e-3)
    assert scorer.score_at(sequences, 0 * starts, starts, reverse) == pytest.approx(
        expected, abs=1e-5
    )
    least = np.quantile(expected, 0.9) + 1e-3
    good = np.array(expected) >= least
    np.testing.assert_array_equal(scorer.matches(sequences, least), (starts[good], reverse[good]))


def test_p_values_allow_for_the_levels():
    rng = np.random.default_rng(2)
    _, genome, _ = partly_measured(rng, 200_000)
    sequences = fetch_windows(genome, windows([0], 200_000))
    scorer = with_bits(rng, random_motif(rng, "pwm", WIDTH)).scorer()
    threshold = score_tail(scorer, Background.of(sequences, None)).threshold(0.005)
    assert (scorer.score_sequences(sequences) >= threshold).mean() == pytest.approx(0.005, rel=0.1)


@pytest.mark.parametrize(
    ("kind", "share", "bits"),
    [("pwm", None, True), ("markov", 0.1, False), ("lslim", None, True), ("lslim", 0.1, False)],
)
def test_a_reverse_complement_scores_the_other_strand_alike(kind, share, bits):
    rng = np.random.default_rng(3)
    motif = random_motif(rng, kind, WIDTH, share)
    motif = with_bits(rng, motif) if bits else motif
    turned = Motif.from_dict(motif.reverse_complement().to_dict())
    sites = rng.integers(6, size=(200, WIDTH)).astype(np.uint8)
    assert turned.scorer().score_sites(reverse_complement(sites)) == pytest.approx(
        motif.scorer().score_sites(sites)
    )
    assert turned.reverse_complement().frequencies == pytest.approx(motif.frequencies)


def test_files_of_format_version_2_still_open():
    (motif,) = read_stored(Path(__file__).parents[1] / "stored" / "motifs-2.json")
    sites = np.array([METHYL.encode(site) for site in ("AMHT", "ACGT")])
    assert motif.scorer().score_sites(sites) == pytest.approx([-3.105396, 0.894604])
