"""Bins' labels and features."""

import numpy as np
import polars as pl
import pytest
from reference import random_dna, random_motif
from sequence_models import random_model
from simulated_cuts import intervals

import epibind
from epibind.analysis.prediction.bins import BinBlock
from epibind.analysis.prediction.evidence import CellEvidence, bin_means
from epibind.analysis.prediction.features import (
    WORD_WINDOW,
    Tracks,
    context_columns,
    motif_columns,
    word_columns,
)
from epibind.analysis.prediction.folds import UNTRAINED, with_folds
from epibind.analysis.prediction.labels import ProfiledCells
from epibind.commands.options import CutOptions
from epibind.commands.shared.signals import SignalFiles
from epibind.formats.intervals import read_intervals
from epibind.genome.alphabet import PLAIN
from epibind.genome.signal import Steps
from epibind.genome.source import MemoryGenome

MOTIF = "jaspar:MA0018"


def test_labels_follow_their_definitions():
    peaks = read_intervals(intervals(np.array([1000]), 110, summit=1060))
    cell, bins = (
        ProfiledCells("", None, peaks, intervals(np.array([1900]), 10)),
        intervals(np.arange(0, 2500, 50), 50),
    )
    assert (
        "".join(map(str, cell.bin_labels(bins)))
        == "0" * 17 + "2222" + "3" + "2222" + "0" * 12 + "1" + "0" * 11
    )
    assert (
        "".join(map(str, cell.region_labels(bins)))
        == "0" * 17 + "2222" + "3" + "1" + "0" * 12 + "1111" + "0" * 11
    )


def test_bins_hold_their_best_site_and_a_track_s_values():
    rng = np.random.default_rng(0)
    genome = MemoryGenome(
        {
            name: rng.integers(4, size=size).astype(np.uint8)
            for name, size in (("x", 333), ("y", 120))
        }
    )
    steps = Steps(
        {"y": (np.array([0, 70], np.int32), np.array([10, 118], np.int32), np.array([2.0, 5.0]))}
    )
    block = BinBlock(pl.DataFrame({"chrom": ["x", "y"], "start": [100, 0], "end": [333, 120]}), 500)
    tracks, scorer = (
        Tracks(CellEvidence(genome, None, steps), block),
        epibind.load_motifs(MOTIF)[0].scorer(),
    )
    for (chrom, start, _), best in zip(
        block.bins.rows(), tracks.motif(scorer)[0][block.rows], strict=True
    ):
        scores = scorer.score_windows(genome.contigs[chrom]).max(axis=1)
        centres = np.arange(len(scores)) + scorer.width // 2
        assert best == pytest.approx(
            scores[centres // 50 == start // 50].max(initial=-20), abs=1e-4
        )
    assert bin_means(steps, block.windows)[block.rows].tolist() == [0] * 5 + [0.4, 3, 1.8]


def test_a_site_s_methylation_is_that_of_the_cpgs_within_it(cells):
    cell, given = cells[1]
    methylome = epibind.load_methylome(given["methylation"], cell.genome)
    block, scorer = (
        BinBlock(intervals(np.array([0]), 20_000), 500),
        epibind.load_motifs(MOTIF)[0].scorer(),
    )
    tracks = Tracks(CellEvidence(cell.genome, methylome), block)
    columns, (best, centres, _) = (
        dict(motif_columns(tracks, "motif1", scorer)),
        tracks.motif(scorer),
    )
    positions, levels = methylome.contigs[cell.peaks["chrom"][0]][:2]
    assert columns["methylation:motif1_methylated"].any()
    for row in block.rows:
        chosen = max((row, row - 1, row + 1), key=lambda at: best[at])
        start = centres[chosen] - 500 - scorer.width // 2
        inside = levels[(positions >= start) & (positions + 2 <= start + scorer.width)]
        assert columns["methylation:motif1_methylated"][row] == pytest.approx(
            inside.sum(), abs=1e-5
        )
        assert columns["methylation:motif1_unmethylated"][row] == pytest.approx(
            (1 - inside).sum(), abs=1e-5
        )


def test_pieces_are_cut_where_the_fold_changes():
    layout = pl.DataFrame(
        [("a", 100, 300, 0), ("a", 300, 420, 2)], ["chrom", "start", "end", "fold"], orient="row"
    )
    pieces = pl.DataFrame(
        [("b", 0, 70), ("a", 0, 200), ("a", 250, 600)], ["chrom", "start", "end"], orient="row"
    )
    assert with_folds(pieces, layout).rows() == [
        ("b", 0, 70, UNTRAINED),
        ("a", 0, 100, UNTRAINED),
        ("a", 100, 200, 0),
        ("a", 250, 300, 0),
        ("a", 300, 450, 2),
        ("a", 450, 600, UNTRAINED),
    ]


@pytest.mark.parametrize(("kind", "width"), [("pwm", 4), ("pwm", 5), ("pwm", 23), ("lslim", 9)])
def test_a_bin_sums_the_odds_of_its_sites(kind, width):
    rng = np.random.default_rng(width)
    motif, text = random_motif(rng, kind, width), random_dna(rng, 600, "ACGT" * 20 + "N")
    block = BinBlock(intervals(np.array([0]), 600, chrom="x"), 200)
    tracks = Tracks(CellEvidence(MemoryGenome({"x": PLAIN.encode(text)})), block)
    best, centres, odds = tracks.motif(motif.scorer())
    scores = motif.scorer().score_windows(PLAIN.encode(text))
    middles = np.arange(len(text)) + width // 2
    for number, row in enumerate(block.rows):
        sites = scores[middles // 50 == number]
        assert best[row] == pytest.approx(sites.max(initial=-20), abs=1e-4)
        assert scores[centres[row] - 200 - width // 2].max() == pytest.approx(best[row], abs=1e-4)
        assert odds[0, row] == pytest.approx((2 ** sites[sites > best[row] - 8]).sum(), rel=1e-3)
    assert odds[1:].sum(axis=1) == pytest.approx([odds[0].sum()] * 2, rel=0.01)


def test_words_are_summed_in_the_window_about_each_bin():
    rng = np.random.default_rng(0)
    words, letters = random_model(rng, word=10).words, PLAIN.encode(random_dna(rng, 600))
    block = BinBlock(intervals(np.array([100]), 400, chrom="x"), 700)
    columns = dict(word_columns(Tracks(CellEvidence(MemoryGenome({"x": letters})), block), words))
    track, weights = words.track(letters), WORD_WINDOW.weights(10)
    expected = [track[start - 75 : start + 116] @ weights for start in range(100, 500, 50)]
    assert columns["words:score"][block.rows] == pytest.approx(expected, abs=1e-4)


def test_a_footprint_is_read_at_strong_sites_only(cells):
    cell, given = cells[1]
    cuts = SignalFiles.open(given["accessibility"], CutOptions()).read(cell.genome)
    evidence = CellEvidence.of(cell.genome, None, cuts)
    block = BinBlock(intervals(np.array([1000, 30_000]), 20_000, chrom="chr1"), 500)
    tracks, scorer = Tracks(evidence, block), epibind.load_motifs(MOTIF)[0].scorer()
    footprints = dict(motif_columns(tracks, "motif1", scorer))["footprint:motif1"]
    best, centres, _ = tracks.motif(scorer)
    counts, rates = cuts.along(block.windows), evidence.bias.propensities(tracks.plain, cuts.inset)
    assert np.count_nonzero(footprints) > 30
    for row in block.rows:
        wide, narrow = (slice(centres[row] - n, centres[row] + n + 1) for n in (33, 8))
        expected = counts[wide].sum() * rates[narrow].sum() / rates[wide].sum()
        ratio = np.log2((expected + 3) / (counts[narrow].sum() + 3))
        assert footprints[row] == pytest.approx(ratio if best[row] >= 8 else 0, abs=1e-6)


def test_short_contigs_that_share_a_margin_have_the_features_that_each_has_alone():
    rng = np.random.default_rng(0)
    lengths = {"a": 333, "b": 2500, "c": 50, "d": 4100, "e": 700}
    genome = MemoryGenome(
        {name: rng.integers(4, size=n).astype(np.uint8) for name, n in lengths.items()}
    )
    steps = Steps(
        {
            name: (np.arange(n, dtype=np.int32), np.arange(1, n + 1, dtype=np.int32), rng.random(n))
            for name, n in lengths.items()
        }
    )
    pieces = pl.DataFrame({"chrom": list(lengths), "start": 0, "end": [333, 2500, 50, 1000, 700]})
    evidence, scorer = (
        CellEvidence(genome, accessibility=steps),
        epibind.load_motifs(MOTIF)[0].scorer(),
    )

    def features(block):
        tracks = Tracks(evidence, block)
        columns = [*motif_columns(tracks, "motif1", scorer), *context_columns(tracks)]
        return np.column_stack([values[block.rows] for _, values in columns])

    shared = BinBlock(pieces, 2000, lengths)
    alone = np.vstack([features(BinBlock(piece, 2000)) for piece in pieces.iter_slices(1)])
    assert BinBlock(pieces, 2000).bounds[-1] - shared.bounds[-1] == 3 * 40
    np.testing.assert_allclose(features(shared), alone, atol=1e-9)
