"""Probabilities and peaks in other cells."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from simulated_cuts import intervals, write_rows
from sklearn.metrics import average_precision_score

import epibind
from epibind.analysis.prediction.calling import peak_rows
from epibind.analysis.simulate.cell_type import simulate_cell_type
from epibind.analysis.simulate.reads import atac_fragments
from epibind.formats.bigwig import write_bigwig
from epibind.formats.intervals import read_intervals

MOTIF = "jaspar:MA0018"


def precision_of(prediction, cell):
    scores, summits = prediction.table["probability"].to_numpy(), cell.peaks["summit"].to_numpy()
    labels = np.zeros(len(scores))
    labels[(summits[:, None] + np.arange(-200, 201, 50)) // 50] = np.nan
    labels[summits // 50] = 1
    judged = np.isfinite(labels)
    return average_precision_score(labels[judged], scores[judged])


def share_right(prediction, cell):
    distances = prediction.peaks["summit"].to_numpy()[:, None] - cell.peaks["summit"].to_numpy()
    return (np.abs(distances) <= 100).any(axis=1).mean()


def test_a_model_carries_over_to_other_cells_at_another_depth(cells, trained):
    _, (_, _), (other, given) = cells
    prediction = epibind.predict_apply(trained.model, **given, precision=0.8)
    within = trained.curves["all evidence"].average_precision
    assert within > trained.curves["motif only"].average_precision + 0.2
    assert precision_of(prediction, other) > 0.9 * within
    probabilities = prediction.table["probability"].to_numpy()
    assert probabilities.sum() == pytest.approx(len(other.peaks), rel=0.25)
    summits = other.peaks["summit"].to_numpy()
    assert probabilities[summits // 50].mean() > 20 * probabilities[summits // 50 + 2].mean()
    assert (np.abs(prediction.peaks["summit"].to_numpy()[:, None] - summits) < 100).any(
        axis=1
    ).mean() > 0.75


def test_a_precision_out_of_reach_calls_no_peak(cells, trained, tmp_path):
    given = cells[2][1] | {"regions": intervals(np.array([0]), 100_000)}
    prediction = epibind.predict_apply(
        trained.model, **given, precision=1, sample_name="lung", output=tmp_path
    )
    assert "No CREB1 peak is predicted in lung" in prediction.report().headline
    assert not (tmp_path / "peaks.narrowPeak").read_text()
    assert prediction.table["end"].to_list() == list(range(50, 100_001, 50))
    # The region does hold sites, and the precision that the note offers calls them.
    offered = float(prediction.notes[-1].removesuffix(".").split()[-1])
    assert len(replace(prediction, precision=0.7, _called=[]).peaks) > 20
    assert replace(prediction, precision=offered).threshold < 1


@pytest.mark.slow
@pytest.mark.usefixtures("without_words")
def test_the_precision_holds_in_shallow_and_noisy_samples(tmp_path):
    """Only accessibility tells these sites apart, so noise in it must raise the threshold."""
    first, second = (
        simulate_cell_type(effect="none", closed_binding=0.02, seed=seed) for seed in (0, 1)
    )
    clean = write_rows(atac_fragments(first, 100_000), tmp_path / "clean.bed")
    model = epibind.predict_train(
        peaks=first.peaks, motifs=MOTIF, genome=first.genome, accessibility=clean
    ).model
    rng, weights = np.random.default_rng(0), []
    for depth, background in ((100_000, 0), (10_000, 0), (100_000, 0.75)):
        starts = rng.integers(600, 2_999_000, round(depth * background))
        reads = pl.concat(
            [atac_fragments(second, depth - len(starts), 1), intervals(starts, 100, chrom="chr1")],
            how="vertical_relaxed",
        )
        path = write_rows(reads, tmp_path / "new.bed")
        prediction = epibind.predict_apply(
            model, genome=first.genome, accessibility=path, precision=0.45
        )
        assert share_right(prediction, second) == pytest.approx(0.45, abs=0.05)
        assert len(prediction.peaks) > 500
        weights.append(prediction.trust)
    assert weights[0] == pytest.approx(1, abs=0.1)
    assert max(weights[1:]) < 0.85


def test_real_peaks_keep_their_precision_when_half_of_the_reads_are_background(
    real_data, tmp_path, without_words
):
    yeast, rng = real_data / "yeast", np.random.default_rng(0)
    reads, genome = (
        yeast / "atac_yeast_500k_SRR1822137.bedpe.gz",
        epibind.load_genome(yeast / "sacCer3.fa.gz"),
    )
    peaks, tested = read_intervals(yeast / "Reb1.narrowPeak"), "X,XI,XII,XIII,XIV,XV"
    model = epibind.predict_train(
        peaks=peaks,
        motifs=yeast / "Reb1.jaspar",
        genome=genome,
        accessibility=reads,
        chroms="II,IV,V,VII,XVI",
    ).model
    real = read_intervals(reads)["chrom", "start", "end"].sample(400_000, shuffle=True, seed=0)
    lengths = real["chrom"].replace_strict(dict(genome.lengths)).to_numpy()
    starts = rng.integers(0, lengths - 200)
    noise = real.with_columns(start=starts, end=starts + 150)
    noisy = write_rows(pl.concat([real[::2], noise[1::2]]), tmp_path / "noisy.bed")
    called = epibind.predict_apply(model, genome=genome, accessibility=noisy, chroms=tested).peaks
    pairs = called.with_row_index().join(peaks, "chrom")
    right = pairs.filter((pl.col("summit") - pl.col("summit_right")).abs() <= 100)[
        "index"
    ].n_unique()
    assert len(called) > 300
    assert 0.45 <= right / len(called) <= 0.55


def test_a_peak_s_best_bin_beats_its_close_neighbours_only():
    starts = np.array([0, 50, 100, 300, 400, 450, 0])
    probabilities = np.array([0.2, 0.1, 0.5, 0.3, 0.3, 0.2, 0.1])
    assert peak_rows(starts, probabilities).tolist() == [2, 3, 6]


def test_a_missing_input_is_named(cells, trained):
    _, given = cells[2]
    for kind in ("accessibility", "methylation"):
        with pytest.raises(epibind.InputError, match=f"needs --{kind}"):
            epibind.predict_apply(trained.model, **given | {kind: None})


def test_a_model_trained_on_reads_takes_a_track(cells, trained, tmp_path):
    other, given = cells[2]
    ends = pl.read_csv(given["accessibility"], separator="\t", has_header=False)[:, 1:].to_numpy()
    counts, starts = np.bincount(ends.ravel() // 25, minlength=60_000), np.arange(0, 1_500_000, 25)
    write_bigwig(
        [("1", starts, starts + 25, counts * 0.123)], {"1": 1_500_000}, tmp_path / "a.bigwig"
    )
    bedgraph = write_rows(intervals(starts, 25, value=counts * 7.5), tmp_path / "a.bedGraph")
    first, second = (
        epibind.predict_apply(trained.model, **given | {"accessibility": track})
        for track in (tmp_path / "a.bigwig", bedgraph)
    )
    assert np.allclose(first.table["probability"], second.table["probability"], atol=1e-3)
    assert precision_of(first, other) > 0.85 * trained.curves["all evidence"].average_precision
    assert "no footprints" in first.notes[0]


@pytest.mark.parametrize("version", [1, 2])
def test_each_stored_format_still_predicts(write, version):
    stored = Path(__file__).parents[2] / "stored"
    inputs = json.loads((stored / "binding-1.expected.json").read_text())["inputs"]
    expected = json.loads((stored / f"binding-{version}.expected.json").read_text())
    given = {name: write(name, text) for name, text in inputs.items()}
    prediction = epibind.predict_apply(stored / f"binding-{version}.json.gz", **given)
    assert prediction.table["probability"].to_numpy() == pytest.approx(
        np.array(expected["probabilities"]), rel=1e-3
    )
