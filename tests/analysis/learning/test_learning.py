import json

import numpy as np
import pytest
from reference import random_dna, reverse_complement

import epibind
from epibind.analysis.learning.frame import choose_frame
from epibind.analysis.learning.masking import mask_copies
from epibind.analysis.learning.word_kernel import smoothed
from epibind.commands.shared.inputs import load_regions
from epibind.commands.shared.known_text import short_name
from epibind.genome.alphabet import PLAIN, N
from epibind.genome.sequences import Sequences
from epibind.genome.source import MemoryGenome
from epibind.stats.curves import Curve

SITES = ("TGACGTCA", "CCAATCGG")


def planted(rng, count, length=60, spread=10):
    """Half hold one site and half the other, which no single motif can describe."""
    texts = []
    for row, text in enumerate(unbound(rng, count, length)):
        at = length // 2 + rng.integers(-spread, spread - 8)
        texts.append(text[:at] + SITES[row % 2] + text[at + 8 :])
    return texts


def unbound(rng, count, length=60):
    return [random_dna(rng, length) for _ in range(count)]


def auroc(model, positives, negatives):
    scores = (epibind.score(model, each)["score"].to_numpy() for each in (positives, negatives))
    return Curve.of(*scores).auroc


def test_smoothing_multiplies_by_a_factor_for_each_mismatch():
    table = np.random.default_rng(0).normal(size=4**3 + 1).astype(np.float32)
    words = np.indices((4, 4, 4)).reshape(3, -1).T
    expected = 0.3 ** (words[:, None] != words).sum(axis=2) @ table[:-1]
    assert smoothed(table.copy(), 0.3) == pytest.approx([*expected - expected.mean(), 0], abs=1e-4)


def test_the_model_beats_its_first_motif_and_is_the_same_on_any_threads(tmp_path):
    rng = np.random.default_rng(0)
    peaks, background = planted(rng, 300), unbound(rng, 300)
    learned = epibind.learn(peaks, background=background, factor="X", output=tmp_path, threads=2)
    tests = planted(rng, 300), unbound(rng, 300)
    assert auroc(tmp_path / "model.json", *tests) > 0.98 > 0.85 > auroc(learned.motifs[0], *tests)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["held_out"]["auroc"] > 0.95
    assert learned.report().headline.startswith("X: the model ranks a bound sequence above")
    consensuses = " ".join(pattern.motif.consensus for pattern in learned.patterns)
    assert all(site in consensuses or reverse_complement(site) in consensuses for site in SITES)
    again = epibind.learn(peaks, background=background, factor="X", threads=1)
    assert again.model.to_dict() == learned.model.to_dict()


def test_shuffled_labels_give_chance_and_say_so():
    rng = np.random.default_rng(1)
    texts = rng.permutation(planted(rng, 300) + unbound(rng, 300)).tolist()
    learned = epibind.learn(texts[:300], background=texts[300:], length=40, seed=3)
    assert learned.model.window == 40
    assert learned.summary()["held_out"]["auroc"] == pytest.approx(0.5, abs=0.12)
    probabilities = epibind.score(learned.model, unbound(rng, 200, 40))["probability"]
    assert probabilities.mean() == pytest.approx(0.5, abs=0.05)
    assert probabilities.std() < 0.1
    assert "no sequence signal" in learned.report().html()


def test_reads_are_learned_with_their_constant_flanks():
    """Only a site that begins in the flank is bound."""
    rng = np.random.default_rng(2)
    reads = ["GTCA" + text for text in unbound(rng, 200, 16)]
    model = epibind.learn(reads, left_flank="AATGAC", right_flank="TTTTTT").model
    assert model.window == 50
    tests = (
        [left + "GTCA" + text + "TTTTTT" for text in unbound(rng, 99, 16)]
        for left in ("AATGAC", "AACTGA")
    )
    assert auroc(model, *tests) > 0.9


def test_a_methylome_tells_apart_sites_of_the_same_sequence(cell, cell_files):
    methylome = epibind.load_methylome(cell_files / "calls.cov", cell.genome)
    peaks = cell.peaks.filter(cell.peaks["start"] < 1_000_000)
    model = epibind.learn(peaks, genome=cell.genome, methylation=methylome, length=60).model
    sites = cell.sites.filter(cell.sites["start"] > 1_001_000)
    regions = sites.select("chrom", sites["start"] - 25, sites["end"] + 25)
    scores = epibind.score(model, regions, genome=cell.genome, methylation=methylome)["score"]
    assert Curve.labelled(scores.to_numpy(), sites["bound"].to_numpy()).auroc > 0.8


def test_few_peaks_are_sent_to_discover():
    texts = unbound(np.random.default_rng(3), 99)
    with pytest.raises(epibind.InputError, match=r"Only 99 distinct.*epibind discover"):
        epibind.learn(texts + texts)


@pytest.mark.parametrize(("spread", "window"), [(15, 200), (200, 400)])
def test_long_peaks_without_summits_are_seen_whole_if_their_sites_lie_anywhere(spread, window):
    rng = np.random.default_rng(4)
    peaks = load_regions(planted(rng, 400, 400, spread), None, None, None, None)
    assert choose_frame(peaks, None, 0, rng).length == window


def test_peaks_from_fasta_are_masked_in_the_genome_but_repeats_are_not():
    rng = np.random.default_rng(5)
    forward, reverse, repeat = unbound(rng, 3, 41)
    parts = [forward, reverse_complement(reverse), *[repeat] * 5]
    genome = MemoryGenome({"chr1": PLAIN.encode(random_dna(rng, 100).join(parts))})
    letters = genome.contigs["chr1"]
    mask_copies(letters, Sequences.from_text([forward, reverse, repeat]), np.full(3, 20))
    assert [(letters[at : at + 41] == N).mean() for at in (0, 141, 282, 423)] == [1, 1, 0, 0]


def test_real_peaks_are_told_apart_better_than_by_ls_gkm(real_data):
    train, background, *tests = (
        real_data / f"sequence_models/MYC.{part}.fa.gz"
        for part in ("train", "train_negatives", "test", "test_negatives")
    )
    assert auroc(epibind.learn(train, background=background).model, *tests) > 0.904


@pytest.mark.slow
def test_hard_negatives_leave_the_words_a_say_beside_a_strong_motif(real_data):
    peaks = real_data / "hg19/peaks/HepG2.CTCF.conservative.narrowPeak.gz"
    learned = epibind.learn(peaks, genome=real_data / "hg19/chr20.fa.gz")
    assert learned.extra_negatives > 10_000
    assert learned.model.words.entries.any()
    assert "CTCF" in short_name(learned.patterns[0].identity)
