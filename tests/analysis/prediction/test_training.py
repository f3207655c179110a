"""Training, and the honesty of its figures."""

import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from simulated_cuts import intervals

import epibind
from epibind.analysis.prediction import pool, training
from epibind.analysis.prediction.evidence import CellEvidence
from epibind.analysis.prediction.folds import UNTRAINED, with_folds
from epibind.analysis.prediction.held_out import held_out_scores
from epibind.analysis.simulate.cell_type import simulate_cell_type
from epibind.formats.bigwig import BigWig
from epibind.formats.calls import write_bismark
from epibind.formats.intervals import read_intervals, write_narrowpeak
from epibind.genome.alphabet import N
from epibind.genome.source import MemoryGenome
from epibind.motifs.motif import Motif, count_letters

MOTIF = "jaspar:MA0018"


def in_chromosomes(cell, count=6):
    """The same cell type, with its genome cut into contigs."""
    letters = cell.genome.contigs["chr1"]
    size = len(letters) // count
    genome = MemoryGenome({f"c{at}": letters[at * size : (at + 1) * size] for at in range(count)})
    number = pl.col("summit") // size
    peaks = cell.peaks.with_columns(
        pl.col("start", "end", "summit") - number * size, chrom="c" + number.cast(pl.String)
    )
    return genome, peaks


@pytest.mark.slow
def test_a_held_out_chromosome_s_peaks_cannot_touch_its_scores(cell, monkeypatch):
    """Neither through the words nor through a motif, in the classifier's features or its own."""
    genome, peaks = in_chromosomes(cell, 4)
    peaks = peaks.group_by("chrom", maintain_order=True).head(40)
    moved = peaks.with_columns(pl.col("start", "end", "summit") + 170 * (pl.col("chrom") == "c3"))
    motif, seen = replace(epibind.load_motifs(MOTIF)[0], learned=True), []

    def kept(pool, folds, setup, seed):
        seen.append((pool.folds, held_out_scores(pool, folds, setup, seed)))
        raise InterruptedError

    monkeypatch.setattr(training, "held_out_scores", kept)
    for table in (peaks, moved):
        with pytest.raises(InterruptedError):
            epibind.predict_train(peaks=table, motifs=motif, genome=genome, threads=1)
    (folds, first), (_, second) = seen
    same = [np.array_equal(first[folds == fold], second[folds == fold]) for fold in range(4)]
    assert same == [True, False, False, False]


@pytest.mark.slow
@pytest.mark.usefixtures("without_words")
def test_a_motif_counted_from_random_peaks_teaches_nothing(cell):
    summits = np.sort(np.random.default_rng(1).integers(500, 299_000, 28))
    sites = cell.genome.contigs["chr1"][summits[:, None] + np.arange(-60, 60)]
    memorised = Motif.from_counts("M1", "M1", count_letters(sites, 4))
    peaks = intervals(summits - 50, 100, summit=summits)
    regions = intervals(np.array([0]), 300_000)
    areas = [
        epibind.predict_train(peaks=peaks, motifs=motif, genome=cell.genome, regions=regions)
        .curves["all evidence"]
        .auroc
        for motif in (memorised, replace(memorised, learned=True), replace(memorised, id="motif1"))
    ]
    assert areas[0] > 0.8
    assert areas[1] == areas[2] == pytest.approx(0.5, abs=0.15)


@pytest.mark.slow
def test_the_saved_model_has_not_memorised_its_peaks(cell):
    summits = np.sort(np.random.default_rng(1).integers(500, 299_000, 150))
    regions = intervals(np.array([0]), 300_000)
    result = epibind.predict_train(
        peaks=intervals(summits - 50, 100, summit=summits),
        motifs=MOTIF,
        genome=cell.genome,
        regions=regions,
    )
    assert "cannot be told from chance" in result.report().headline
    features, evidence = result.model.feature_set, CellEvidence(cell.genome)
    pieces = with_folds(regions.with_columns(chrom=pl.lit("chr1")), result.model.fits.layout)
    scores = {}
    for name, given in (
        ("as applied", pieces),
        ("fit to all", pieces.with_columns(fold=UNTRAINED)),
    ):
        parts = [
            found.block.bins.with_columns(score=found.columns["words:score"])
            for found in features.of_pieces(evidence, given)
        ]
        values = pl.concat(parts).sort("start")["score"].to_numpy()
        scores[name] = (values[summits // 50].mean() - values.mean()) / values.std()
    assert abs(scores["as applied"]) < 0.3 < 1 < scores["fit to all"]


@pytest.mark.slow
def test_without_motifs_the_sequence_is_learned_from_the_peaks(cell):
    genome, peaks = in_chromosomes(cell)
    result = epibind.predict_train(
        peaks=peaks, genome=genome, chroms="c1,c2", test_chroms="c0", factor="CREB"
    )
    assert "TGACGTCA" in result.model.motifs[0].consensus
    assert result.curves["all evidence"].average_precision > 0.25
    assert "CREB" in result.report().headline
    with pytest.raises(epibind.InputError, match="Give the factor's --motifs"):
        epibind.predict_train(peaks=peaks[::10], genome=genome)


@pytest.mark.usefixtures("without_words")
def test_short_contigs_without_a_peak_count_as_unbound(cell):
    genome, peaks = in_chromosomes(cell, 1500)
    result = epibind.predict_train(
        peaks=peaks, motifs=MOTIF, genome=genome, chroms=list(genome.lengths)[:300]
    )
    assert result.model.fits.layout["chrom"].n_unique() == 300


@pytest.mark.usefixtures("without_words")
def test_what_cannot_be_tested_is_refused(cell):
    genome = MemoryGenome(
        {"chr1": cell.genome.contigs["chr1"], "gap": np.full(1_500_000, N, np.uint8)}
    )
    changes = {
        "Nothing unbound": {"regions": cell.peaks.head(50)},
        "No peak lies on the --test-chroms": {"test_chroms": "gap"},
        "only N": {"peaks": cell.peaks.with_columns(chrom=pl.lit("gap"))},
    }
    for message, change in changes.items():
        with pytest.raises(epibind.InputError, match=message):
            epibind.predict_train(
                **{"peaks": cell.peaks, "motifs": MOTIF, "genome": genome} | change
            )


def test_few_peaks_do_no_worse_than_the_motif(cells):
    cell, _ = cells[1]
    for start in (0, 300_000, 600_000):
        regions = intervals(np.array([start]), 80_000)
        curves = epibind.predict_train(
            peaks=cell.peaks, motifs=MOTIF, genome=cell.genome, regions=regions
        ).curves
        assert curves["all evidence"].true[-1] < 50
        assert curves["all evidence"].average_precision >= curves["motif only"].average_precision


@pytest.mark.usefixtures("without_words")
def test_folds_are_whole_chromosomes_and_what_is_left_out_is_counted(cell):
    genome, peaks = in_chromosomes(cell)
    absent = pl.concat([peaks.with_columns(chrom=pl.lit("elsewhere"))] * 9)
    given = pl.concat([peaks.filter(pl.col("chrom") != "c5"), absent])
    result = epibind.predict_train(peaks=given, motifs=MOTIF, genome=genome)
    layout = result.model.fits.layout
    assert result.held_out == "chromosomes, in four folds"
    assert layout["chrom", "start", "end"].rows() == [(f"c{at}", 0, 250_000) for at in range(5)]
    assert set(layout["fold"]) == {0, 1, 2, 3}
    said = " ".join(result.record.remarks)
    assert f"{len(absent):,} of {len(given):,} peaks" in said
    assert "not trained on: 1 (c5)" in said


@pytest.mark.slow
@pytest.mark.usefixtures("without_words")
def test_each_option_reaches_the_training(cell):
    given = {
        "peaks": cell.peaks,
        "motifs": MOTIF,
        "genome": cell.genome,
        "regions": intervals(np.array([0]), 400_000),
    }
    both = [epibind.load_motifs(name)[0] for name in (MOTIF, "jaspar:MA0139")]
    changes = [
        {},
        {"seed": 1},
        {"relaxed_peaks": cell.sites},
        {"motifs": both},
        {"motifs": both, "motif": "MA0139"},
        {"regions": intervals(np.array([0]), 100_000)},
    ]
    areas = [
        epibind.predict_train(**given | change).curves["all evidence"].auroc for change in changes
    ]
    assert len(set(areas)) == len(changes)


@pytest.mark.slow
@pytest.mark.usefixtures("without_words")
def test_sampling_a_large_genome_changes_little(cells, monkeypatch):
    cell, given = cells[1]
    given = given | {"accessibility": None}
    whole = epibind.predict_train(peaks=cell.peaks, motifs=MOTIF, **given)
    monkeypatch.setattr(pool, "_ROWS", 8000)
    monkeypatch.setattr(pool, "_MOST_SITES", 350)
    sampled = epibind.predict_train(peaks=cell.peaks, motifs=MOTIF, **given)
    for name, curve in whole.curves.items():
        assert sampled.curves[name].true[-1] == pytest.approx(curve.true[-1])
        assert sampled.curves[name].average_precision == pytest.approx(
            curve.average_precision, abs=0.06
        )


@pytest.mark.slow
@pytest.mark.usefixtures("without_words")
def test_a_motif_that_reads_methylation_carries_over_better_than_a_plain_one(tmp_path):
    """Only its methylation decides whether a site is bound, and no accessibility gives that away."""
    rows = ["condition,peaks,methylation"]
    for seed, name in enumerate("ab"):
        cell = simulate_cell_type(sites=800, closed_binding=1, seed=seed)
        write_bismark(cell.calls, tmp_path / f"{name}.cov")
        write_narrowpeak(cell.peaks, tmp_path / f"{name}.narrowPeak")
        rows.append(f"{name},{name}.narrowPeak,{name}.cov")
    (tmp_path / "sheet.csv").write_text("\n".join(rows))
    result = epibind.predict_train(tmp_path / "sheet.csv", motifs=MOTIF, genome=cell.genome)
    transfer = result.transfer.pivot("motifs", values="average_precision")
    assert transfer["setting"].to_list() == ["within", "across", "across", "within"]
    assert (transfer["lslim_methyl"] > transfer["pwm_plain"] + 0.03).all()
    assert "Does a motif that reads methylation carry over better?" in result.report().html()


@pytest.mark.slow
@pytest.mark.usefixtures("without_words")
@pytest.mark.parametrize(("setup", "names"), [("summits", "ab"), ("catchitt", "a")])
def test_the_commands_train_on_a_sheet_and_predict(cells, tmp_path, run, setup, names):
    folder, _, (other, _) = cells
    rows = [f"<{n}>,ChIP-seq,{n}.narrowPeak,\n<{n}>,ATAC-seq,,{n}.bed" for n in names]
    (folder / "sheet.csv").write_text("\n".join(["Cell type,assay,peaks,reads", *rows]))
    (folder / "part.bed").write_text("chr1\t0\t500000\n")
    places = ["--genome", folder / "genome.fa", "--regions", folder / "part.bed"]
    model, out = tmp_path / "model", tmp_path / "out"
    chosen = ["--motifs", MOTIF, "--setup", setup]
    status, _, errors = run("predict", "train", folder / "sheet.csv", *chosen, *places, "-o", model)
    assert status == 0, errors
    performance = dict(pl.read_csv(model / "performance.tsv", separator="\t")[:, :2].rows())
    assert performance["all evidence"] > performance["motif only"] + 0.1
    assert "<a>" not in (model / "report.html").read_text()
    if setup == "summits":
        assert len(pl.read_csv(model / "transfer.tsv", separator="\t")) == 4

    given = ["--accessibility", folder / "b.bed", *places]
    assert run("predict", "apply", model / "model.json", *given, "-o", out)[0] == 0
    track = BigWig.open(out / "binding.bigwig").values("chr1", 0, 500_000)
    assert (
        track[other.peaks["summit"].filter(other.peaks["end"] < 500_000)].mean() > 5 * track.mean()
    )
    called = json.loads((out / "summary.json").read_text())["peaks"]
    assert len(read_intervals(out / "peaks.narrowPeak")) == called > 100


@pytest.mark.usefixtures("without_words")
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
    assert curves["all evidence"].average_precision > 0.75


@pytest.mark.usefixtures("without_words")
def test_results_do_not_depend_on_the_threads(cells):
    cell, given = cells[1]
    motif = replace(epibind.load_motifs(MOTIF)[0], learned=True)
    given = given | {"peaks": cell.peaks, "regions": intervals(np.array([0]), 150_000)}
    alone, together = (epibind.predict_train(motifs=motif, **given, threads=n) for n in (1, 3))
    assert alone.model.to_dict() == together.model.to_dict()
