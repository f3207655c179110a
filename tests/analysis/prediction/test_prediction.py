"""Genome-wide prediction, and determinants."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from simulated_cuts import intervals, write_rows
from sklearn.metrics import average_precision_score
from sklearn.svm import LinearSVC

import epibind
from epibind.analysis.prediction import pool
from epibind.analysis.prediction.bins import Block
from epibind.analysis.prediction.evidence import Evidence
from epibind.analysis.prediction.features import Tracks
from epibind.analysis.prediction.labels import CellType
from epibind.analysis.prediction.sequence_features import word_counts
from epibind.analysis.simulate.cell_type import simulate_cell_type
from epibind.analysis.simulate.reads import atac_fragments
from epibind.formats.bigwig import BigWig, write_bigwig
from epibind.formats.calls import write_bismark
from epibind.formats.fasta import write_genome
from epibind.formats.intervals import complete_intervals, read_intervals, write_narrowpeak
from epibind.genome.sequences import Sequences
from epibind.genome.signal import Steps
from epibind.genome.source import MemoryGenome
from epibind.stats.svm import fit_svm, svm_scores

MOTIF = "jaspar:MA0018"


@pytest.fixture(scope="module")
def cells(tmp_path_factory):
    """Two cell types on one genome, the second at a quarter of the depth."""
    folder, both = tmp_path_factory.mktemp("cells"), []
    for name, seed, depth in (("a", 0, 200_000), ("b", 1, 50_000)):
        cell = simulate_cell_type(sites=1500, seed=seed)
        write_bismark(cell.calls, folder / f"{name}.cov")
        write_narrowpeak(cell.peaks, folder / f"{name}.narrowPeak")
        reads = write_rows(atac_fragments(cell, depth, seed), folder / f"{name}.bed")
        both.append(
            (
                cell,
                {
                    "genome": cell.genome,
                    "accessibility": reads,
                    "methylation": folder / f"{name}.cov",
                },
            )
        )
    write_genome(cell.genome, folder / "genome.fa")
    return folder, *both


@pytest.fixture(scope="module")
def trained(cells):
    cell, given = cells[1]
    return epibind.predict_train(peaks=cell.peaks, motifs=MOTIF, **given)


def precision_of(prediction, cell):
    scores, summits = prediction.table["probability"].to_numpy(), cell.peaks["summit"].to_numpy()
    labels = np.zeros(len(scores))
    labels[(summits[:, None] + np.arange(-200, 201, 50)) // 50] = np.nan
    labels[summits // 50] = 1
    judged = np.isfinite(labels)
    return average_precision_score(labels[judged], scores[judged])


def test_labels_follow_their_definitions():
    peaks = complete_intervals(intervals(np.array([1000]), 110, summit=1060))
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
        Tracks(Evidence(genome, None, steps, 1, 1, None), block),
        epibind.load_motifs(MOTIF)[0].scorer(),
    )
    for (chrom, start, _), best in zip(
        block.bins.rows(), tracks.motif(scorer)[0][block.rows], strict=True
    ):
        scores = scorer.score_windows(genome.contigs[chrom]).max(axis=1)
        centres = np.arange(len(scores)) + scorer.width // 2
        assert best == pytest.approx(scores[centres // 50 == start // 50].max(initial=-20))
    assert tracks.signal.reshape(-1, 50).sum(axis=1)[block.rows].tolist() == [0] * 5 + [20, 150, 90]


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
    prediction = epibind.predict_apply(
        trained.model,
        **cells[2][1],
        precision=1,
        regions=intervals(np.array([0]), 300),
        output=tmp_path,
    )
    assert not (tmp_path / "peaks.narrowPeak").read_text()
    assert prediction.table["end"].to_list() == list(range(50, 301, 50))


def test_shuffled_peaks_teach_nothing(cells):
    cell, given = cells[1]
    summits = np.random.default_rng(1).integers(500, 1_499_000, 400)
    peaks = intervals(summits - 50, 100, summit=summits)
    curve = epibind.predict_train(
        peaks=peaks, motifs=MOTIF, genome=cell.genome, methylation=given["methylation"]
    ).curves["all evidence"]
    assert abs(curve.auroc - 0.5) < 0.05


def test_sampling_a_large_genome_changes_little(cells, trained, monkeypatch):
    monkeypatch.setattr(pool, "_ROWS", 5000)
    cell, given = cells[1]
    sampled = epibind.predict_train(peaks=cell.peaks, motifs=MOTIF, **given)
    for name, curve in trained.curves.items():
        assert sampled.curves[name].average_precision == pytest.approx(
            curve.average_precision, abs=0.06
        )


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
        epibind.predict_apply(trained.model, **given | {"accessibility": own})
        for own in (tmp_path / "a.bigwig", bedgraph)
    )
    assert np.allclose(first.table["probability"], second.table["probability"], atol=1e-3)
    assert precision_of(first, other) > 0.85 * trained.curves["all evidence"].average_precision
    assert "no footprints" in first.notes[0]


@pytest.mark.parametrize("setup", ["summits", "catchitt"])
def test_the_commands_compare_cell_types_and_kinds_of_motif(cells, tmp_path, run, setup):
    folder, _, (other, _) = cells
    rows = [
        f"<{name}>,ChIP-seq,{name}.narrowPeak,,{name}.cov\n<{name}>,ATAC-seq,,{name}.bed,"
        for name in "ab"
    ]
    (folder / "sheet.csv").write_text(
        "\n".join(["Cell type,assay,peaks,reads,methylation", *rows[: 1 + (setup == "summits")]])
    )
    genome = ["--genome", folder / "genome.fa"]
    status, _, errors = run(
        "predict",
        "train",
        folder / "sheet.csv",
        "--motifs",
        MOTIF,
        *genome,
        "--setup",
        setup,
        "-o",
        tmp_path / "model",
    )
    assert status == 0, errors
    performance = dict(
        pl.read_csv(tmp_path / "model/performance.tsv", separator="\t")[:, :2].rows()
    )
    assert performance["all evidence"] > performance["motif only"] + 0.1
    if setup == "summits":
        transfer = pl.read_csv(tmp_path / "model/transfer.tsv", separator="\t").pivot(
            "motifs", values="average_precision"
        )
        assert (transfer["lslim_methyl"] > transfer["pwm_plain"] + 0.03).all()
        assert transfer["setting"].to_list() == ["within", "across", "across", "within"]
        assert "<a>" not in (tmp_path / "model/report.html").read_text()

    given = ["--accessibility", folder / "b.bed", "--methylation", folder / "b.cov"]
    assert (
        run(
            "predict",
            "apply",
            tmp_path / "model/model.json",
            *genome,
            *given,
            "-o",
            tmp_path / "out",
        )[0]
        == 0
    )
    track = BigWig.open(tmp_path / "out/binding.bigwig").values("chr1", 0, 1_500_000)
    assert track[other.peaks["summit"]].mean() > 5 * track.mean()
    assert (
        len(read_intervals(tmp_path / "out/peaks.narrowPeak"))
        == json.loads((tmp_path / "out/summary.json").read_text())["peaks"]
        > 100
    )


def test_test_chromosomes_are_never_trained_on(cell):
    letters = cell.genome.contigs["chr1"]
    genome = MemoryGenome({"chr1": letters, "chr2": letters})
    models = [
        epibind.predict_train(
            peaks=pl.concat(
                [cell.peaks, cell.peaks.head(count).with_columns(chrom=pl.lit("chr2"))]
            ),
            motifs=MOTIF,
            genome=genome,
            test_chroms="chr2",
        )
        .model.predictors[0]
        .classifier.to_dict()
        for count in (50, 400)
    ]
    assert models[0] == models[1]


def test_the_first_stored_format_still_predicts(write):
    stored = Path(__file__).parents[2] / "stored"
    expected = json.loads((stored / "binding-1.expected.json").read_text())
    given = {name: write(name, text) for name, text in expected["inputs"].items()}
    prediction = epibind.predict_apply(stored / "binding-1.json.gz", **given)
    assert prediction.table["probability"].to_numpy() == pytest.approx(
        np.array(expected["probabilities"]), rel=1e-3
    )


def test_real_yeast_binding_is_predicted_better_than_by_the_motif(real_data):
    yeast = real_data / "yeast"
    curves = epibind.predict_train(
        peaks=yeast / "Rap1.narrowPeak",
        motifs=yeast / "Rap1.jaspar",
        genome=yeast / "sacCer3.fa.gz",
        accessibility=yeast / "atac.bigwig",
        test_chroms="X,XI,XII,XIII,XIV,XV",
    ).curves
    assert curves["motif only"].average_precision == pytest.approx(0.309, abs=0.03)
    assert curves["all evidence"].average_precision > 0.614


def test_the_svm_matches_liblinear_and_finds_a_ring():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(600, 4))
    labels = rows[:, 0] + rng.normal(size=600) > 0.5
    reference = LinearSVC(C=0.5, class_weight="balanced", fit_intercept=False, tol=1e-8).fit(
        rows, labels
    )
    assert fit_svm(rows, labels) == pytest.approx(reference.coef_[0], abs=0.005)
    ring = np.hypot(*rows[:, :2].T) > 1.2
    assert ((svm_scores(rows[:400], ring[:400], rows[400:], rng) > 0) == ring[400:]).mean() > 0.85


def test_words_are_counted_with_their_reverse_complements():
    counts = word_counts(Sequences.from_text(["AAAAANTTTT", "ACGTNNNNNN"]))
    assert {word: own.tolist() for word, own in counts.items()} == {"AAAA": [3, 0], "ACGT": [0, 1]}


def test_a_planted_determinant_is_found_and_shuffled_labels_give_chance(cells, tmp_path, run):
    folder, (cell, given), _ = cells
    (folder / "tracks.csv").write_text("sample,reads\n=own,a.bed\nother,b.bed\n")
    sets = [
        write_rows(cell.sites.filter(open=own)[:, :3], tmp_path / f"{own}.bed")
        for own in (True, False)
    ]
    options = [
        "--genome",
        folder / "genome.fa",
        "--tracks",
        folder / "tracks.csv",
        "--motifs",
        MOTIF,
    ]
    assert run("determinants", *sets, *options, "-o", tmp_path / "out")[0] == 0
    performance = pl.read_csv(tmp_path / "out/performance.tsv", separator="\t")
    assert performance.filter("separates")["evidence"].to_list() == ["tracks"]
    assert performance["auroc"][0] > 0.95
    assert pl.read_csv(tmp_path / "out/features.tsv", separator="\t")["feature"][0] == "'=own"

    mixed, tracks = (
        cell.sites.sample(fraction=1, shuffle=True, seed=0),
        {"own": given["accessibility"]},
    )
    null = epibind.determinants(
        mixed[:500], mixed[500:], genome=cell.genome, tracks=tracks, motifs=MOTIF
    )
    assert not null.performance["separates"].any()
    assert (null.performance["auroc"] - 0.5).abs().max() < 0.06
    drawn = epibind.determinants(cell.peaks, genome=cell.genome, tracks=tracks, motifs=MOTIF)
    assert drawn.performance.filter(evidence="tracks")["auroc"].item() > 0.65
    with pytest.raises(epibind.InputError, match="in both sets"):
        epibind.determinants(sets[0], sets[0], genome=cell.genome)


def test_sequence_determinants_are_told_apart(cell):
    elsewhere = cell.sites.with_columns(pl.col("start", "end") + 300)
    found = epibind.determinants(
        cell.sites[:600], elsewhere[:600], genome=cell.genome, motifs=MOTIF
    )
    assert found.performance["evidence"].to_list() == ["motifs", "4-mers"]
    assert found.performance["separates"].all()


def test_results_do_not_depend_on_the_threads(cells, trained):
    cell, given = cells[1]
    alone = epibind.predict_train(peaks=cell.peaks, motifs=MOTIF, **given, threads=1)
    assert alone.model.to_dict() == trained.model.to_dict()
