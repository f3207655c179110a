"""Bins' labels and features."""

import numpy as np
import polars as pl
import pytest
from simulated_cuts import intervals

import epibind
from epibind.analysis.prediction.bins import Block
from epibind.analysis.prediction.evidence import Evidence
from epibind.analysis.prediction.features import Tracks, motif_columns
from epibind.analysis.prediction.folds import UNTRAINED, with_folds
from epibind.analysis.prediction.labels import CellType
from epibind.formats.intervals import read_intervals
from epibind.genome.signal import Steps
from epibind.genome.source import MemoryGenome

MOTIF = "jaspar:MA0018"


def test_labels_follow_their_definitions():
    peaks = read_intervals(intervals(np.array([1000]), 110, summit=1060))
    cell, bins = (
        CellType("", None, peaks, intervals(np.array([1900]), 10)),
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
    block = Block(pl.DataFrame({"chrom": ["x", "y"], "start": [100, 0], "end": [333, 120]}), 500)
    tracks, scorer = (
        Tracks(Evidence(genome, None, steps), block),
        epibind.load_motifs(MOTIF)[0].scorer(),
    )
    for (chrom, start, _), best in zip(
        block.bins.rows(), tracks.motif(scorer)[0][block.rows], strict=True
    ):
        scores = scorer.score_windows(genome.contigs[chrom]).max(axis=1)
        centres = np.arange(len(scores)) + scorer.width // 2
        assert best == pytest.approx(scores[centres // 50 == start // 50].max(initial=-20))
    assert tracks.signal.reshape(-1, 50).sum(axis=1)[block.rows].tolist() == [0] * 5 + [20, 150, 90]


def test_a_site_s_methylation_is_that_of_the_cpgs_within_it(cells):
    cell, given = cells[1]
    methylome = epibind.load_methylome(given["methylation"], cell.genome)
    block, scorer = (
        Block(intervals(np.array([0]), 20_000), 500),
        epibind.load_motifs(MOTIF)[0].scorer(),
    )
    tracks = Tracks(Evidence(cell.genome, methylome), block)
    columns, (best, centres, _) = (
        dict(motif_columns(tracks, "motif1", scorer)),
        tracks.motif(scorer),
    )
    positions, levels = methylome.measured(cell.peaks["chrom"][0], 0, 21_000)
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
