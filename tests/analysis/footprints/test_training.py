"""Training footprints, and scoring sites with them."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import stats
from simulated_cuts import WIDTH, WORDS, Chromatin, intervals, write_rows
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.model_selection import cross_val_predict

import epibind
from epibind.analysis.footprints.mixture import MULTINOMIAL, Mixture
from epibind.analysis.footprints.profiles import correlation_k_means
from epibind.analysis.footprints.shrinkage import learned_penalties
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
        cells.sites(),
        cuts=reads,
        peaks=cells.sites().filter(bound),
        genome=cells.genome,
        factor="CREB1",
        sample_name="liver",
    )


@pytest.mark.parametrize("concentration", [3.0, 200.0, MULTINOMIAL])
def test_flr_is_the_ratio_of_scipy_s_likelihoods(concentration):
    rng = np.random.default_rng(1)
    counts = rng.poisson(np.array([0, 0.3, 8, 5000])[:, None], (4, 60)) * 1.0
    expected, shapes = rng.gamma(2, size=(4, 60)), rng.gamma(4, size=(2, 60))
    flr = Mixture(shapes, np.array([0.7, 0.3]), concentration).flr(counts, expected)
    for row, rates, value in zip(counts, expected, flr, strict=True):
        shares = rates * shapes / (rates * shapes).sum(axis=1, keepdims=True)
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
    assert study.report().headline == "CREB1 leaves a footprint in liver"
    low, high = study.cut_ratio.interval
    assert low < 0.2 / (1 - 0.8 * 4 / 50) < high < 1.5 * low  # 4 bases of the flanks are spared too
    assert study.shape_gain.interval[0] > 0.3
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
    ids=["by site", "de novo", "as the paper"],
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
    assert found.summary()["footprint"] == "none"
    assert found.sites["probability"].max() < 0.01
    assert found.sites["flr"].max() < 5


def test_shuffled_labels_give_chance(cells, bound, reads):
    shuffled = np.random.default_rng(3).permutation(bound)
    found = epibind.footprint_train(
        cells.sites(), cuts=reads, peaks=cells.sites().filter(shuffled), genome=cells.genome
    )
    assert abs(roc_auc_score(shuffled, found.sites["probability"]) - 0.5) < 0.07
    assert found.shape_gain.interval[0] < 0


def test_awkward_sites_get_sensible_scores(cells, bound, study, tmp_path):
    length, cuts = len(cells.letters), cells.cuts(250_000, bound)
    counts = np.bincount(np.concatenate(cuts), minlength=length)
    deep = [cells.starts[kind][cells.openness[kind].argmax()] for kind in (bound, ~bound)]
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
        "studied": in_peak,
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


@pytest.mark.parametrize("version", [1, 2])
def test_every_stored_format_still_scores(write, version):
    stored = Path(__file__).parents[2] / "stored"
    expected = json.loads((stored / f"footprint-{version}.expected.json").read_text())
    cuts = write("cuts.bedGraph", expected["cuts"])
    scored = epibind.footprint_score(
        stored / f"footprint-{version}.json.gz",
        write("sites.bed", expected["sites"]),
        cuts=cuts,
        genome=write("g.fa", expected["genome"]),
    )
    assert scored["flr", "ds", "probability"].to_numpy() == pytest.approx(
        np.array(expected["scores"])
    )


def test_sites_that_dip_by_chance_are_no_footprint(cells, bound, tmp_path):
    """Each site's motif is cut more or less than its flanks, as in real chromatin."""
    counts = np.bincount(np.concatenate(cells.cuts(250_000)), minlength=len(cells.letters))
    motifs, rng = cells.starts[:, None] + np.arange(WIDTH), np.random.default_rng(4)
    counts[motifs] = rng.poisson(counts[motifs] * rng.gamma(2, 0.55, (600, 1)))
    at = np.flatnonzero(counts)
    track = write_rows(intervals(at, 1, value=counts[at]), tmp_path / "cuts.bedGraph")
    found = epibind.footprint_train(
        cells.sites(), cuts=track, peaks=cells.sites().filter(bound), genome=cells.genome
    )
    assert found.report().headline == "No footprint of site in cuts.bedGraph"
    assert "direct" not in found.peaks["binding"]


def test_a_footprint_at_few_sites_is_found_without_labels(cells, tmp_path):
    few = np.arange(600) % 7 == 0
    reads = write_rows(cells.reads(cells.cuts(400_000, few)), tmp_path / "few.bed")
    found = epibind.footprint_train(cells.sites(), cuts=reads, genome=cells.genome)
    assert found.has_footprint
    assert roc_auc_score(few, found.sites["probability"]) > 0.95


def test_pile_ups_are_marked_and_do_not_lead(tmp_path):
    """The first six regions are copies of one repeat, and the next is a tower."""
    cells, bound, piled = Chromatin(13), np.arange(600) % 2 == 0, np.arange(600) < 7
    stretches = cells.starts[:6, None] + np.arange(-350, 350)
    cells.letters[stretches] = cells.letters[stretches[0]]
    cells.openness[:7] = [150] * 6 + [3000]
    reads = write_rows(cells.reads(cells.cuts(250_000, bound | piled)), tmp_path / "reads.bed")
    given = {"cuts": reads, "genome": cells.genome}
    found = epibind.footprint_train(cells.sites(), **given)
    assert found.sites["pile_up"].to_list() == piled.tolist()
    for scored in (found.sites, epibind.footprint_score(found.model, cells.sites(), **given)):
        assert not piled[scored["flr"].arg_sort(descending=True)[:10]].any()
        assert scored["ds"].arg_max() == 6


def test_whatever_is_left_out_is_counted(cells, bound, reads, study):
    stray = intervals(np.arange(30) * 500, WIDTH, name="site", score=10.0, strand="+")
    stray = stray.with_columns(chrom=pl.lit("chrUn"))
    found = epibind.footprint_train(
        pl.concat([cells.sites(), stray]),
        cuts=reads,
        peaks=pl.concat([cells.sites().filter(bound), stray.head(20)]),
        genome=cells.genome,
        blacklist=intervals(np.array([0]), 15_000).with_columns(chrom=pl.lit("1")),
    )
    said = " ".join(found.record.remarks)
    assert "30 of 630 sites" in said
    assert f"20 of {bound.sum() + 20} peaks" in said
    assert "10 of 630 sites (2%) overlap the blacklist" in said
    assert found.sites["start"][:590].to_list() == cells.starts[10:].tolist()
    assert found.performance[0]["bound"] == bound[10:].sum()
    assert set(found.peaks.filter(chrom="chrUn")["binding"]) == {"undetermined"}
    given = {"cuts": reads, "genome": cells.genome, "blacklist": cells.sites().head(7)}
    assert len(epibind.footprint_score(study.model, cells.sites(), **given)) == 593


@pytest.mark.slow
def test_a_batch_trains_each_motif_as_if_alone(cells, bound, tmp_path, run):
    alpha = cells.names == "ALPHA"
    names = np.where(np.arange(600) < 3, "<b>/rare", cells.names)
    reads = write_rows(cells.reads(cells.cuts(250_000, bound & alpha)), tmp_path / "reads.bed")
    sites = write_rows(cells.sites().with_columns(name=names), tmp_path / "sites.bed")
    peaks = write_rows(cells.sites().filter(bound), tmp_path / "peaks.bed")
    sheet, genome = tmp_path / "chip.csv", cells.write_genome(tmp_path / "g.fa")
    sheet.write_text("factor,motif,peaks\nAlpha,,peaks.bed\nB1,beta,peaks.bed\n")
    command = ["footprint", "batch", sites, "--cuts", reads, "--genome", genome, "--sheet", sheet]
    status, _, errors = run(*command, "-o", tmp_path / "out")
    assert status == 0, errors
    factors = pl.read_csv(tmp_path / "out/factors.tsv", separator="\t")
    rows = factors.rows_by_key("factor", named=True, unique=True)
    assert factors["factor"][0] == "ALPHA"
    assert [rows[name]["footprint"] == "found" for name in WORDS] == [True, False, False]
    assert [rows[name]["flr_auroc"] is None for name in WORDS] == [False, False, True]
    assert "too shallow" in rows["<b>/rare"]["failure"]
    alone = epibind.footprint_train(sites, motif="ALPHA", cuts=reads, peaks=peaks, genome=genome)
    together = pl.read_csv(tmp_path / "out/factors/ALPHA/sites.tsv", separator="\t")
    assert together["probability"].to_list() == pytest.approx(alone.sites["probability"].to_list())
    assert rows["ALPHA"]["flr_auroc"] == pytest.approx(
        roc_auc_score(together["bound"], together["flr"]), abs=1e-4
    )
    assert (tmp_path / "out/factors/ALPHA/report.html").exists()
    assert "<b>" not in (tmp_path / "out/report.html").read_text()
    sheet.write_text("factor,peaks\nDelta,peaks.bed\n")
    assert "no site is named 'Delta'" in run(*command, "-o", tmp_path / "out")[2]


def test_learned_penalties_prune_noise_and_spare_signal():
    rng = np.random.default_rng(5)
    features, groups = rng.normal(size=(2000, 40)), np.repeat([0, 1], [4, 36])
    labels = rng.logistic(size=2000) < features[:, :4].sum(axis=1)
    penalties = learned_penalties(features, labels, groups, np.array([30.0, 30.0]))
    assert 0.7 < penalties[0] < 1.6  # the inverse of the true weights' square
    assert penalties[-1] > 200


def test_real_cuts_add_to_the_motif_and_beat_the_plain_combination(real_data):
    """The margins need the shape: the letters and the depth alone fall short of both."""
    sites, cuts, peaks = (
        real_data / f"footprints/Reb1_yeast.{part}.gz"
        for part in ("sites.bed", "cuts.bedGraph", "bound.bed")
    )
    genome = real_data / "yeast/sacCer3.fa.gz"
    found = epibind.footprint_train(sites, cuts=cuts, peaks=peaks, genome=genome).sites
    bound = found["bound"].to_numpy()
    plain = np.column_stack([found["flr"].arcsinh(), found["ds"].log1p(), found["score"]])
    peer = cross_val_predict(LogisticRegression(), plain, bound, cv=4, method="decision_function")
    precision = average_precision_score(bound, found["probability"])
    assert precision > average_precision_score(bound, peer) + 0.025
    assert precision > average_precision_score(bound, found["without_shape"]) + 0.01


def test_real_atac_shows_reb1_s_footprint_and_none_of_abf1(real_data):
    yeast = real_data / "yeast"
    genome = epibind.load_genome(yeast / "sacCer3.fa.gz")
    scans = [epibind.scan(yeast / f"{name}.jaspar", genome=genome) for name in ("Abf1", "Reb1")]
    found = epibind.footprint_batch(
        pl.concat(scan.table for scan in scans),
        cuts=yeast / "atac_yeast_500k_SRR1822137.bedpe.gz",
        genome=genome,
    )
    abf1, reb1 = found.studies.values()
    assert (abf1.footprint, reb1.footprint) == ("none", "found")
    start, end = pl.col("start"), pl.col("chrom").replace_strict(dict(genome.lengths))
    rdna = (pl.col("chrom") == "chrXII") & start.is_between(451_000, 491_000)
    for study in (abf1, reb1):
        first = study.sites.top_k(10, by="flr")
        assert not len(first.filter(rdna | (start < 8000) | (start > end - 8000)))


def test_results_do_not_depend_on_the_threads(cells, bound, reads, study):
    alone = epibind.footprint_train(
        cells.sites(), cuts=reads, peaks=cells.sites().filter(bound), genome=cells.genome, threads=1
    )
    assert alone.sites.equals(study.sites)
