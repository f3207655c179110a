"""Comparing footprints between conditions."""

import numpy as np
import polars as pl
import pytest
from simulated_cuts import Chromatin, intervals, write_motifs, write_rows

import epibind
from epibind.analysis.footprints.accessibility_change import log_deviations
from epibind.analysis.footprints.contrasts import Change, Contrasts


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


@pytest.mark.slow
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


def write_sheet(cells, folder, header, samples):
    """Each sample is its fields, and then its cuts."""
    lines = [f"{header},reads"]
    for *fields, cuts in samples:
        reads = write_rows(cells.reads(cuts), folder / f"{len(lines)}.bed")
        lines.append(",".join([*map(str, fields), reads.name]))
    (folder / "sheet.csv").write_text("\n".join(lines))
    return write_motifs(folder / "motifs.jaspar"), folder / "sheet.csv"


@pytest.mark.slow
def test_a_paired_design_finds_what_donors_hide(tmp_path):
    cells = Chromatin(10)
    alpha = cells.names == "ALPHA"
    samples = [
        (name, donor, cells.cuts(70_000, opened=np.where(alpha, level * gain, 1)))
        for donor, level in enumerate((0.5, 1, 2))
        for name, gain in (("treated", 1.3), ("control", 1))
    ]
    files = write_sheet(cells, tmp_path, "condition,donor", samples)
    given = {"genome": cells.genome, "regions": cells.regions()}
    assert not len(epibind.footprint_diff(*files, **given).significant)
    (found,) = epibind.footprint_diff(*files, design="donor", **given).significant.to_dicts()
    assert found["motif"] == "ALPHA"
    assert found["accessibility"] == pytest.approx(np.log2(1.3), abs=0.08)
    with pytest.raises(epibind.OptionError, match="--design names 'batch'"):
        epibind.footprint_diff(*files, design="batch", **given)


@pytest.mark.slow
@pytest.mark.parametrize("naked", [True, False], ids=["naked DNA", "closed chromatin"])
def test_samples_of_uneven_quality_do_not_differ(tmp_path, naked):
    """ALPHA's regions are the strong ones, and GAMMA is bound: background flattens both."""
    cells = Chromatin(11)
    bound, opened = cells.names == "GAMMA", np.where(cells.names == "ALPHA", 4, 1)

    def cuts(noise):
        signal = cells.cuts(100_000, bound, opened=opened)
        background = cells.cuts(noise, None if naked else bound, naked=True)
        return [np.append(*strand) for strand in zip(signal, background, strict=True)]

    samples = [(name, cuts(noise)) for name, noise in (("clean", 0), ("noisy", 250_000)) * 2]
    files = write_sheet(cells, tmp_path, "condition", samples)
    found = epibind.footprint_diff(*files, genome=cells.genome, regions=cells.regions())
    assert not len(found.significant)
    assert found.factors["accessibility"].abs().max() < 0.08
    assert "differ in quality" in " ".join(found.report().conclusion.lead)


def test_blacklisted_regions_are_not_compared(tmp_path):
    cells = Chromatin(12, regions=200)
    beta = cells.names == "BETA"
    samples = [("a", cells.cuts(40_000, beta)), ("b", cells.cuts(40_000))]
    files = write_sheet(cells, tmp_path, "condition", samples)
    given = {"genome": cells.genome, "regions": cells.regions()}
    assert epibind.footprint_diff(*files, **given).significant["motif"].to_list() == ["BETA"]
    found = epibind.footprint_diff(*files, blacklist=cells.sites().filter(beta), **given)
    assert not len(found.significant)
    assert any(f"{beta.sum()} of 200 regions" in remark for remark in found.record.remarks)


def test_contrasts_are_those_of_least_squares():
    design = np.array([[1, 0, 0], [0, 1, 0], [1, 0, 1], [0, 1, 1]], float)
    contrasts = Contrasts.of(design, [(0, 1)], np.full(4, 50.0))
    assert contrasts.tested[0] == pytest.approx([0.5, -0.5, 0.5, -0.5])
    assert contrasts.residual @ design == pytest.approx(0)
    assert contrasts.freedom == 1


def test_two_readings_cost_a_clear_change_no_power():
    """Where the readings of the replicates' noise differ in sign, that is no unusual scatter."""
    contrasts = Contrasts.of(np.repeat(np.eye(2), 2, axis=0), [(0, 1)], np.full(4, 50.0))
    samples = np.random.default_rng(0).normal(size=(2, 4, 800))
    samples[:, :, 0], samples[0, :, 1], samples[1, :, 1] = [8, 8, 0, 0], [8, 8, 0, 0], [0, 0, 8, 8]
    readings = [
        [Change(row @ each, np.full(800, row @ row), np.full(800, 128)) for row in contrasts.rows]
        for each in samples
    ]
    (effects,), (p_values,) = contrasts.test(readings, np.ones(800, bool))
    assert effects[:2] == pytest.approx([8, 0])
    assert p_values[0] < 1e-6
    assert p_values[1] == 1
    assert p_values[2:].min() > 1e-3


@pytest.mark.parametrize("expected", [0.3, 1, 3, 30])
def test_chance_gives_no_deviation_at_any_depth(expected):
    counts = np.random.default_rng(0).poisson(expected, 200_000)
    assert abs(log_deviations(counts, expected).mean()) < 0.005
