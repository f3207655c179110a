import json
from dataclasses import replace
from itertools import product

import numpy as np
import polars as pl
import pytest
from scipy import stats

import epibind
from epibind.analysis.discovery.run import first_motif_in_each_form
from epibind.analysis.evaluation.comparison import compare_models, judge
from epibind.analysis.evaluation.layout import draw_tiles, lay_out
from epibind.analysis.evaluation.run import FORMS, Evaluation
from epibind.analysis.simulate.cell_type import CRE, simulate_cell_type
from epibind.commands.evaluate import text
from epibind.commands.shared.experiments import load_experiments
from epibind.formats.calls import write_bismark
from epibind.formats.fasta import write_genome
from epibind.formats.intervals import write_narrowpeak
from epibind.genome.intervals import overlaps_any
from epibind.stats.curves import Curve, weighted_auc_pr
from epibind.stats.prentice import prentice_test
from epibind.study import Study

SHEET = "factor,condition,peaks,methylation\nTF,a,a.bed,a.cov\nTF,b,b.bed,b.cov\n"
SITES = 2500


def two_cell_types(folder, change=lambda cell: cell, first_seed=0, **options):
    for seed, name in enumerate("ab", first_seed):
        cell = simulate_cell_type(seed=seed, **options)
        cell = change(cell) if name == "b" else cell
        write_bismark(cell.calls, folder / f"{name}.cov")
        write_narrowpeak(cell.peaks, folder / f"{name}.bed")
    write_genome(cell.genome, folder / "genome.fa")
    (folder / "sheet.csv").write_text(SHEET)
    return folder / "sheet.csv", folder / "genome.fa"


def verdicts(result):
    return dict(result.verdicts["question", "helps"].rows())


@pytest.fixture(scope="module")
def inhibited(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inhibited")
    sheet, genome = two_cell_types(folder, sites=SITES)
    return (
        sheet,
        genome,
        epibind.evaluate(
            sheet, genome=genome, output=folder / "out", folds=4, motifs="jaspar:CTCF,CREB1"
        ),
    )


def test_prentice_reduces_to_friedman_kruskal_wallis_and_wilcoxon():
    values = np.random.default_rng(0).integers(0, 6, (9, 3)) + np.arange(3)
    blocks, groups = np.indices(values.shape).reshape(2, -1)
    assert prentice_test(values.ravel(), groups, blocks) == pytest.approx(
        stats.friedmanchisquare(*values.T).pvalue
    )
    assert prentice_test(values.ravel(), groups, 0 * blocks) == pytest.approx(
        stats.kruskal(*values.T).pvalue
    )
    two = groups < 2
    expected = stats.mannwhitneyu(
        values[:, 1], values[:, 0], False, "greater", method="asymptotic"
    ).pvalue
    assert prentice_test(
        values.ravel()[two], groups[two], 0 * blocks[two], one_sided=True
    ) == pytest.approx(expected)


def test_prentice_is_quiet_when_only_blocks_differ():
    rng, blocks = np.random.default_rng(1), np.repeat([0, 1, 2], [20, 8, 12])
    p_values = [
        prentice_test(blocks + rng.random(40), np.arange(40) % 2, blocks, one_sided=True)
        for _ in range(600)
    ]
    assert 0.03 < np.mean(np.array(p_values) < 0.05) < 0.075


def test_weighted_areas_equal_repeating_the_sequences():
    rng = np.random.default_rng(2)
    scores, weights = rng.integers(0, 9, 60) + (np.arange(60) < 20), rng.integers(1, 4, (60, 5))
    expected = [
        Curve.of(np.repeat(scores[:20], w[:20]), np.repeat(scores[20:], w[20:])).auc_pr
        for w in weights.T
    ]
    np.testing.assert_allclose(weighted_auc_pr(scores[:20], scores[20:], weights), expected)


def test_a_gain_in_every_fold_is_not_called_inconsistent():
    rng, rows = np.random.default_rng(3), []
    for fold, negatives in product(range(10), ("shuffled", "random")):
        case = dict.fromkeys(("factor", "trained_on", "tested_on"), "TF") | {"fold": fold}
        case |= {"setting": "within", "training_negatives": negatives, "test_negatives": "genomic"}
        for model in FORMS:
            area = 0.3 + 0.04 * fold + (0.01 if "methyl" in model else 0)
            resampled = rng.normal(area, 0.002, 200).tolist()
            rows.append(case | {"model": model, "auc_pr": area, "resampled": resampled})
    areas = pl.DataFrame(rows)
    comparisons = compare_models(areas)
    result = Evaluation(areas, comparisons, judge(comparisons), pl.DataFrame(), {})
    row = result.verdicts.row(0, named=True)
    assert (row["within"], row["steady"], row["gain"]) == ("no", True, pytest.approx(0.01))
    assert text.headline(result).startswith("Methylation gives only a small gain")
    assert "Dependencies give no consistent gain." in text.factor_sentences(result)["TF"]


@pytest.mark.slow
def test_folds_keep_overlaps_together_and_matching_hides_the_region(inhibited):
    sheet, genome, _ = inhibited
    genome = epibind.load_genome(genome)
    experiments = load_experiments(Study.read(sheet).peak_sets(), genome)
    tiles = draw_tiles(genome, experiments, 200, 10, 0)
    a, b = lay_out(experiments, genome, tiles, 200, 10, 0)
    peaks = pl.concat([a.peaks, b.peaks])
    assert overlaps_any(a.peaks, b.peaks).sum() > 100
    assert not overlaps_any(tiles, peaks).any()
    for fold in range(10):
        assert not overlaps_any(peaks.filter(fold=fold), peaks.filter(pl.col("fold") != fold)).any()
    levels, bound = (
        np.nan_to_num(experiments[0].methylome.mean_levels(a.matched)),
        a.matched["bound"].to_numpy(),
    )
    assert Curve.of(levels[bound], levels[~bound]).auroc == pytest.approx(0.5, abs=0.01)


@pytest.mark.slow
def test_planted_inhibition_is_credited_and_dependencies_are_not(inhibited):
    *_, result = inhibited
    assert verdicts(result)["methylation"] == verdicts(result)["methylation_matched"] == "yes"
    assert verdicts(result)["dependencies"] == "no"
    gains = result.comparisons.filter(model="lslim_methyl", baseline="outside")
    assert (gains["low"] > 0).all()
    assert (gains["low"] < gains["difference"]).all()
    assert (result.areas["auc_pr"] > 1.5 * result.areas["random_auc_pr"]).all()


@pytest.mark.slow
def test_a_regional_trait_is_not_credited_but_a_variable_spacer_is(tmp_path):
    sheet, genome = two_cell_types(
        tmp_path, sites=1600, effect="none", closed_binding=0, words=(CRE, "RTGASTCAY")
    )
    result = epibind.evaluate(sheet, genome=genome, folds=4)
    found = verdicts(result)
    regional = result.comparisons.filter(
        model="lslim_methyl", baseline="lslim_plain", test_negatives="genomic"
    )
    assert regional.filter(training_negatives="random")["low"].min() > 0
    assert (found["methylation_matched"], found["dependencies"]) == ("no", "yes")


@pytest.mark.slow
def test_a_second_motif_is_no_dependency(tmp_path):
    cell = simulate_cell_type(sites=1600, effect="none", words=("RTGACTCAYN", "NAGATAAGRN"))
    write_narrowpeak(cell.peaks, tmp_path / "peaks.bed")
    (tmp_path / "sheet.csv").write_text("condition,peaks\nliver,peaks.bed\n")
    result = epibind.evaluate(tmp_path / "sheet.csv", genome=cell.genome, folds=4)
    assert result.verdicts.filter(question="dependencies")["within"].item() == "no"


@pytest.mark.slow
def test_finished_folds_are_reused_and_one_cell_type_has_no_across(inhibited, run, monkeypatch):
    sheet, genome, result = inhibited
    out, trained = sheet.parent / "out", []
    assert "within and across cell types" in (out / "report.html").read_text()
    stored = sorted((out / "folds").iterdir())
    assert len(stored) == 2 * 4 * 2
    stored[0].write_text("{")
    train = first_motif_in_each_form
    monkeypatch.setattr(
        "epibind.analysis.evaluation.folds.first_motif_in_each_form",
        lambda *given, **options: trained.append(given) or train(*given, **options),
    )
    again = epibind.evaluate(sheet, genome=genome, output=out, folds=4, report=False)
    assert len(trained) == 1
    assert again.areas.equals(result.areas.filter(pl.col("model") != "outside"))

    one = sheet.with_name("one.tsv")
    one.write_text(
        "My sheet\n\nFactor\tCell type\tPeaks\tAssay\nT/F\ta\ta.bed\tChIP-seq\n\t\t\t\n\ta\tx.bam\tATAC\n"
    )
    assert run("evaluate", one, "--genome", genome, "--folds", 2, "-o", one.parent / "one")[0] == 0
    rows = json.loads((one.parent / "one" / "summary.json").read_text())["verdicts"]
    assert {row["across"] for row in rows} == {"not assessable"}
    assert (one.parent / "one" / "models" / "T_F.a.pwm_plain.json").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("factor,peaks\nTF,a.bed\n", "needs a header with the columns condition"),
        (SHEET.replace("b.bed", "c.bed"), "line 3: no such file"),
        (SHEET.replace(",b,", ",,"), "line 3: the 'condition' column is empty"),
        (SHEET.replace("b.cov", ""), "no methylome"),
    ],
)
def test_a_bad_sheet_is_named(content, message, inhibited):
    sheet, genome, _ = inhibited
    sheet.with_name("bad.csv").write_text(content)
    with pytest.raises(epibind.InputError, match=message):
        epibind.evaluate(sheet.with_name("bad.csv"), genome=genome)


@pytest.mark.slow
def test_explain_finds_planted_inhibition_with_averaged_fold_models(inhibited):
    sheet, genome, _ = inhibited
    models = sheet.parent / "out" / "models" / "TF.a.lslim_methyl.json"
    result = epibind.explain(models, sheet, genome=genome, output=sheet.parent / "why")
    pair = epibind.explain(epibind.load_motifs(models)[:2], sheet, genome=genome)
    each = [
        epibind.explain(models, sheet, genome=genome, motif=name).peaks["score_a"]
        for name in ("fold1", "fold2")
    ]
    np.testing.assert_allclose(pair.peaks["score_a"], np.mean(each, axis=0), atol=1e-5)
    for kind in ("only_a", "only_b"):
        assert result.test("score", kind, "signed_rank")["effect"] > 0.75
    assert result.test("score", "common", "correlation")["p_value"] < 0.01
    swapped = epibind.explain(models, sheet, genome=genome, conditions="B,A")
    assert (
        swapped.test("score", "only_a", "signed_rank")["n"]
        == result.test("score", "only_b", "signed_rank")["n"]
    )
    assert "goes with binding differences" in (sheet.parent / "why" / "report.html").read_text()


@pytest.mark.slow
def test_explain_is_quiet_when_binding_ignores_methylation(inhibited, tmp_path):
    sheet, genome = two_cell_types(
        tmp_path, first_seed=2, sites=SITES, effect="none", closed_binding=1
    )
    result = epibind.explain(inhibited[2].models["TF", "a", "lslim_methyl"], sheet, genome=genome)
    assert result.tests.filter(measure="score")["p_value"].min() > 0.01


@pytest.mark.slow
def test_coverage_gaps_do_not_pose_as_differences(inhibited, tmp_path):
    calls = simulate_cell_type(sites=SITES).calls.filter(pl.col("position") // 50_000 % 2 == 0)
    sheet, genome = two_cell_types(tmp_path, lambda cell: replace(cell, calls=calls), sites=SITES)
    result = epibind.explain(
        inhibited[2].models["TF", "a", "pwm_methyl"], sheet, genome=genome, output=tmp_path / "o"
    )
    assert (result.peaks["score_change"] == 0).all()
    assert "Too few of the TF sites differ" in (tmp_path / "o" / "report.html").read_text()
