"""Training, scoring and comparing footprints."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import stats
from simulated_cuts import WIDTH, Chromatin, intervals, write_motifs, write_rows
from sklearn.metrics import average_precision_score, roc_auc_score

import epibind
from epibind.analysis.footprints.mixture import MULTINOMIAL, Mixture
from epibind.analysis.footprints.profiles import correlation_k_means
from epibind.stats.ranks import ks_p_value


@pytest.fixture(scope="module")
def cells():
    return Chromatin(5)


@pytest.fixture(scope="module")
def bound():
    return np.random.default_rng(0).random(600) < 0.4


@pytest.fixture(scope="module")
def reads(cells, bound, tmp_path_factory):
    return write_rows(
        cells.reads(cells.cuts(250_000, bound)), tmp_path_factory.mktemp("cuts") / "reads.bed"
    )


@pytest.fixture(scope="module")
def study(cells, bound, reads):
    return epibind.footprint_train(
        cells.sites(), cuts=reads, peaks=cells.sites().filter(bound), genome=cells.genome
    )


@pytest.mark.parametrize("concentration", [3.0, 200.0, MULTINOMIAL])
def test_flr_is_the_ratio_of_scipy_s_likelihoods(concentration):
    rng = np.random.default_rng(1)
    counts = rng.poisson(np.array([0, 0.3, 8, 5000])[:, None], (4, 60)) * 1.0
    expected, shapes = rng.gamma(2, size=(4, 60)), rng.gamma(4, size=(2, 60))
    flr = Mixture(shapes, np.array([0.7, 0.3]), concentration).flr(counts, expected)
    for row, own, value in zip(counts, expected, flr, strict=True):
        shares = own * shapes / (own * shapes).sum(axis=1, keepdims=True)
        logs = row @ np.log(shares).T
        if concentration < MULTINOMIAL:
            logs = stats.dirichlet_multinomial.logpmf(row, concentration * shares, int(row.sum()))
        assert value == pytest.approx(logs[1] - logs[0], rel=0.01, abs=1e-6)


def test_rank_tests_and_clusters_match_their_references():
    rng = np.random.default_rng(2)
    first, second = rng.normal(0.15, size=900), rng.normal(size=700)
    for one_sided, alternative in ((True, "less"), (False, "two-sided")):
        reference = stats.ks_2samp(first, second, alternative, "asymp").pvalue
        assert ks_p_value(first, second, one_sided) == pytest.approx(reference, rel=0.25)
    kinds = np.arange(200) % 2
    rows = rng.poisson(rng.gamma(2, size=(2, 40))[kinds] * rng.uniform(2, 50, (200, 1)))
    assert (correlation_k_means(rows, 2, rng) == kinds).mean() in (0, 1)


def test_planted_footprints_are_found_and_calibrated(study, bound):
    sites = study.sites
    assert study.has_footprint
    assert study.protection == pytest.approx(0.22, abs=0.07)
    assert roc_auc_score(bound, sites["flr"]) > 0.95
    assert abs(sites["probability"].mean() - bound.mean()) < 0.03
    reported = study.performance[0]
    assert reported["average_precision"] == pytest.approx(
        average_precision_score(bound, sites["probability"])
    )
    assert reported["auroc"] == pytest.approx(roc_auc_score(bound, sites["probability"]))
    assert (study.peaks["binding"] == "direct").mean() > 0.7


@pytest.mark.parametrize(
    "options",
    [{}, {"genome": None}, {"background": "bias", "overdispersion": False}],
    ids=["own background", "de novo", "as the paper"],
)
def test_footprints_are_found_without_labels(cells, bound, reads, options):
    alpha = cells.names == "ALPHA"
    found = epibind.footprint_train(
        cells.sites().filter(alpha), cuts=reads, **{"genome": cells.genome} | options
    )
    assert found.summary()["supervised"] is False
    assert roc_auc_score(bound[alpha], found.sites["probability"]) > 0.9


def test_cuts_that_follow_the_bias_give_no_footprint(cells, tmp_path):
    reads = write_rows(cells.reads(cells.cuts(250_000)), tmp_path / "unbound.bed")
    found = epibind.footprint_train(
        cells.sites().filter(cells.names == "BETA"), cuts=reads, genome=cells.genome
    )
    assert not found.has_footprint
    assert found.sites["probability"].max() < 0.01
    assert found.sites["flr"].max() < 5


def test_shuffled_labels_give_chance(cells, bound, reads):
    shuffled = np.random.default_rng(3).permutation(bound)
    found = epibind.footprint_train(
        cells.sites(), cuts=reads, peaks=cells.sites().filter(shuffled), genome=cells.genome
    )
    assert abs(roc_auc_score(shuffled, found.sites["probability"]) - 0.5) < 0.07


def test_awkward_sites_get_sensible_scores(cells, bound, study, tmp_path):
    length, cuts = len(cells.letters), cells.cuts(250_000, bound)
    counts = np.bincount(np.concatenate(cuts), minlength=length)
    deep = [cells.starts[bound][0], cells.starts[~bound][0]]
    for start in deep:
        counts[start - 100 : start + 100] *= 1_000_000
    at = np.flatnonzero(counts)
    track = write_rows(intervals(at, 1, value=counts[at]), tmp_path / "cuts.bedGraph")
    sites = pl.concat(
        [
            intervals(np.array([0, length - WIDTH, *deep]), WIDTH),
            intervals(np.array([5]), WIDTH).with_columns(chrom=pl.lit("other")),
        ]
    )
    scored = epibind.footprint_score(study.model, sites, cuts=track, genome=cells.genome)
    assert np.isfinite(scored["flr", "probability"].to_numpy()).all()
    assert scored["flr"][[0, 1, 4]].to_list() == [0, 0, 0]
    assert scored["flr"][2] > 0 > scored["flr"][3]


def test_a_model_carries_over_to_a_shallower_sample(cells, bound, study, tmp_path):
    reads = write_rows(cells.reads(cells.cuts(80_000, bound)), tmp_path / "shallow.bed")
    scored = epibind.footprint_score(study.model, cells.sites(), cuts=reads, genome=cells.genome)
    assert roc_auc_score(bound, scored["probability"]) > 0.85
    assert abs(scored["probability"].mean() - bound.mean()) < 0.1


def test_unusable_input_is_refused(cells, study, reads, tmp_path):
    few = write_rows(cells.reads(cells.cuts(3000)), tmp_path / "few.bed")
    with pytest.raises(epibind.InputError, match=r"too shallow to train on: \d+ cuts"):
        epibind.footprint_train(cells.sites(), cuts=few)
    with pytest.raises(epibind.InputError, match="Only 3 of the 600 sites"):
        epibind.footprint_train(cells.sites(), cuts=reads, peaks=cells.sites().head(3))
    with pytest.raises(epibind.InputError, match="overlap too much"):
        epibind.footprint_train(pl.concat([cells.sites().head(1)] * 50), cuts=reads)
    with pytest.raises(epibind.InputError, match="300 bp wide"):
        epibind.footprint_train(cells.regions(), cuts=reads)
    with pytest.raises(epibind.OptionError, match="--genome"):
        epibind.footprint_score(study.model, cells.sites(), cuts=reads)
    atac = Chromatin(5, assay="atac")
    other = write_rows(atac.reads(atac.cuts(20_000)), tmp_path / "atac.bed")
    with pytest.raises(epibind.InputError, match="looks like ATAC"):
        epibind.footprint_score(study.model, cells.sites(), cuts=other, genome=cells.genome)


def test_two_motifs_of_one_width_are_not_mixed(cells, study, reads):
    labels = np.where(cells.names == "ALPHA", "MA0001.2 ALPHA", "MA0002.1 OTHER")
    sites, given = cells.sites().with_columns(name=labels), {"cuts": reads, "genome": cells.genome}
    with pytest.raises(epibind.InputError, match=r"several motifs .*--motif"):
        epibind.footprint_train(sites, **given)
    for key in ("ma0001", "MA0001.2", "alpha"):
        chosen = epibind.footprint_score(study.model, sites, motif=key, **given)
        assert chosen["start"].to_list() == cells.starts[cells.names == "ALPHA"].tolist()


def test_the_commands_run_the_paper_s_analyses(cells, bound, reads, tmp_path, run):
    in_peak = bound | (np.arange(600) % 3 == 0)
    sites, genome = (
        write_rows(cells.sites(), tmp_path / "sites.bed"),
        cells.write_genome(tmp_path / "g.fa"),
    )
    chosen = {
        "own": in_peak,
        "<b>partner": bound,
        "tether": ~bound,
        "stranger": np.arange(600) % 2 == 0,
    }
    peaks = [
        write_rows(
            intervals(cells.starts - 40, 90, name=".", score=1.0 + bound).filter(rows),
            tmp_path / f"{name}.bed",
        )
        for name, rows in chosen.items()
    ]
    other = write_rows(cells.reads(cells.cuts(400_000)), tmp_path / "other.bed")
    given = ["--cuts", reads, "--genome", genome]
    status, _, errors = run(
        "footprint",
        "train",
        sites,
        *given,
        "--peaks",
        peaks[0],
        "--cobinders",
        *peaks[1:],
        "--compare",
        other,
        "-o",
        tmp_path / "out",
    )
    assert status == 0, errors
    cobinders = pl.read_csv(tmp_path / "out/cobinders.tsv", separator="\t")
    assert dict(cobinders["factor", "association"].rows()) == {
        "<b>partner": "direct",
        "tether": "indirect",
        "stranger": "none",
    }
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert (
        summary["comparison_p_values"]["flr"] < 1e-10 < 0.01 < summary["comparison_p_values"]["ds"]
    )
    assert summary["flr_signal_correlation"] > 0.5
    assert (tmp_path / "out/report.html").read_text().count("<figure>") == 6
    assert "<b>" not in (tmp_path / "out/report.html").read_text()

    status, output, _ = run("footprint", "score", tmp_path / "out/model.json", sites, *given)
    scored = pl.read_csv(output.encode(), separator="\t")
    trained = pl.read_csv(tmp_path / "out/sites.tsv", separator="\t")
    assert scored.columns == trained.columns[:9]
    assert np.corrcoef(scored["flr"], trained["flr"])[0, 1] > 0.98


def write_conditions(cells, folder, conditions, replicates=2):
    lines = ["condition,reads"]
    for name, options in conditions.items():
        for number in range(replicates):
            cuts = cells.cuts(cells.rng.integers(60_000, 120_000), scatter=0.2, **options)
            lines.append(
                f"{name},{write_rows(cells.reads(cuts), folder / f'{len(lines)}{number}.bed').name}"
            )
    (folder / "sheet.csv").write_text("\n".join(lines))
    return write_motifs(folder / "motifs.jaspar"), folder / "sheet.csv"


def test_planted_changes_rank_first(tmp_path, run):
    cells = Chromatin(6)
    conditions = {
        "rest": {"bound": cells.names == "GAMMA"},
        "<i>bound": {"bound": cells.names != "ALPHA"},
        "opened": {"bound": cells.names == "GAMMA", "opened": 1 + (cells.names == "ALPHA")},
    }
    files = write_conditions(cells, tmp_path, conditions)
    assert (
        run(
            "footprint",
            "diff",
            *files,
            "--genome",
            cells.write_genome(tmp_path / "g.fa"),
            "-o",
            tmp_path / "out",
        )[0]
        == 0
    )
    factors = pl.read_csv(tmp_path / "out/factors.tsv", separator="\t").filter(a="rest")
    protected = factors.filter(b="<i>bound").filter(pl.col("q_value") < 0.05)
    assert protected["motif"].to_list() == ["BETA"]
    assert protected["effect"][0] < -1
    (opened,) = factors.filter(b="opened").filter(pl.col("q_value") < 0.05).to_dicts()
    assert (opened["motif"], opened["accessibility"]) == ("ALPHA", pytest.approx(-1, abs=0.25))
    sites = pl.read_csv(tmp_path / "out/sites.tsv", separator="\t").filter(
        name="BETA", a="rest", b="<i>bound"
    )
    assert sites.filter(pl.col("start").is_in(cells.starts))["difference"].median() < -1
    assert "<i>" not in (tmp_path / "out/report.html").read_text()


@pytest.mark.parametrize("replicates", [1, 2])
def test_replicates_do_not_differ(tmp_path, replicates):
    cells = Chromatin(7)
    same = {"bound": cells.names == "GAMMA"}
    _, sheet = write_conditions(cells, tmp_path, {"a": same, "b": same}, replicates)
    found = epibind.footprint_diff(
        "jaspar:fungi", sheet, genome=cells.genome, regions=cells.regions()
    )
    assert not len(found.significant)
    assert (found.factors["p_value"] < 0.05).mean() < 0.08
    assert any("No condition has replicates" in note for note in found.notes) == (replicates == 1)


def test_a_change_in_one_replicate_is_no_finding(tmp_path):
    cells = Chromatin(8)
    motifs, sheet = write_conditions(cells, tmp_path, {"a": {}, "b": {}})
    write_rows(cells.reads(cells.cuts(100_000, cells.names == "BETA")), tmp_path / "10.bed")
    assert not len(epibind.footprint_diff(motifs, sheet, genome=cells.genome).significant)


def test_a_group_of_cells_is_chosen_in_every_sample(tmp_path, write):
    cells, wanted, other = Chromatin(9, assay="atac"), "A" * 16, "C" * 16
    for name in "ab":
        starts = np.concatenate(cells.cuts(30_000))
        barcodes = np.where(np.arange(len(starts)) < 10_000, wanted, other)
        write_rows(intervals(starts, 60, barcode=barcodes, reads=1), tmp_path / f"{name}.tsv")
    found = epibind.footprint_diff(
        write_motifs(tmp_path / "motifs.jaspar"),
        write("sheet.csv", "condition,reads\na,a.tsv\nb,b.tsv\n"),
        genome=cells.genome,
        regions=intervals(np.zeros(1, int), len(cells.letters)),
        barcodes=write("cells.csv", f"{wanted},T\n{other},B\n"),
        group="T",
    )
    assert [sample.cuts.total for sample in found.panel.samples] == [20_000, 20_000]


def test_the_first_stored_format_still_scores(write):
    stored = Path(__file__).parents[2] / "stored"
    expected = json.loads((stored / "footprint-1.expected.json").read_text())
    cuts = write("cuts.bedGraph", expected["cuts"])
    scored = epibind.footprint_score(
        stored / "footprint-1.json.gz",
        write("sites.bed", expected["sites"]),
        cuts=cuts,
        genome=write("g.fa", expected["genome"]),
    )
    assert scored["flr", "ds", "probability"].to_numpy() == pytest.approx(
        np.array(expected["scores"])
    )


def test_real_sets_beat_the_plain_combination(real_data):
    for name, genome, baseline in [
        ("Abf1_yeast", real_data / "yeast/sacCer3.fa.gz", 0.696),
        ("REST_K562", None, 0.908),
    ]:
        sites, cuts, peaks = (
            real_data / f"footprints/{name}.{part}.gz"
            for part in ("sites.bed", "cuts.bedGraph", "bound.bed")
        )
        found = epibind.footprint_train(sites, cuts=cuts, peaks=peaks, genome=genome).sites
        assert average_precision_score(found["bound"], found["probability"]) > baseline - 0.01


def test_results_do_not_depend_on_the_threads(cells, bound, reads, study):
    alone = epibind.footprint_train(
        cells.sites(), cuts=reads, peaks=cells.sites().filter(bound), genome=cells.genome, threads=1
    )
    assert alone.sites.equals(study.sites)
