"""Differences between conditions under copy-number changes, global changes and spike-ins."""

import numpy as np
import polars as pl
import pytest
from simulated_reads import nearest, scattered, single_reads, write_bed

import epibind
from epibind.formats.bigwig import BigWig
from epibind.runtime.errors import InputError, OptionError

LENGTH = 1_300_000
SITES = np.arange(10_000, LENGTH - 5000, 16_000)
STRENGTHS = np.random.default_rng(0).integers(60, 250, len(SITES))
GAINS = np.arange(len(SITES)) % 10 == 0


@pytest.fixture
def experiment(tmp_path, write):
    """Write two replicates each of a, and of b with these changes. Return a function that calls."""

    def experiment(folds=1.0, amplicon=(0, 0), spike_ins=(0, 0), column=None, together=False):
        rng, rows = np.random.default_rng(1), []
        amplified = (amplicon[0] <= SITES) & (amplicon[1] > SITES)

        def background(changed, count=16_000):
            extra = 3 * count * (amplicon[1] - amplicon[0]) // LENGTH if changed else 0
            return np.append(rng.uniform(0, LENGTH, count), rng.uniform(*amplicon, extra))

        for changed, name in enumerate("ab"):
            means = STRENGTHS * folds * (1 + 3 * amplified) if changed else STRENGTHS
            control = single_reads(rng, background(changed), LENGTH)
            write_bed(control, tmp_path / f"{name}.input.bed")
            for number in "12":
                middles = np.append(background(changed), scattered(rng, SITES, rng.poisson(means)))
                reads = single_reads(rng, middles, LENGTH)
                foreign = single_reads(
                    rng, rng.uniform(99, 9e4, spike_ins[changed]), 10**5, "dm_2L"
                )
                path = tmp_path / f"{name}{number}.bed"
                write_bed(pl.concat([reads, foreign]) if together else reads, path)
                spiked = path if together else write_bed(foreign, path.with_suffix(".spike.bed"))
                extra = {"control": f"{name}.input.bed", "Spikein": spiked.name}
                rows.append(
                    {"condition": name, "reads": path.name}
                    | {key: extra[key] for key in extra if key == column}
                )
        pl.DataFrame(rows).write_csv(tmp_path / "sheet.csv")
        sizes = write("sizes", f"chr1\t{LENGTH}\n")
        return lambda **options: epibind.call_peaks(tmp_path / "sheet.csv", genome=sizes, **options)

    return experiment


def called(calls):
    """Return the row of differential.tsv for each site."""
    rows, distances = nearest(SITES, calls.differential["position"])
    assert (distances <= 30).all()
    return calls.differential[rows].with_columns(differs=pl.col("q_value") <= 0.01)


@pytest.mark.parametrize("column", ["control", None])
@pytest.mark.parametrize("amplicon", [(500_000, 900_000), (1_010_000, 1_060_000)])
def test_copy_number_is_not_differential_binding(experiment, column, amplicon):
    calls = experiment(1 + 3 * GAINS, amplicon, column=column)()
    rows, inside = called(calls), (amplicon[0] <= SITES) & (amplicon[1] > SITES)
    assert rows["differs"].filter(~GAINS).sum() <= 1
    assert rows["differs"].filter(GAINS).mean() >= 0.9
    assert rows["log2_copy_ratio"].filter(inside).median() == pytest.approx(-2, abs=0.25)
    assert rows["log2_copy_ratio"].filter(~inside).median() == pytest.approx(0, abs=0.1)
    assert calls.copy_number_from_controls == (column == "control")
    assert not calls.notes


@pytest.mark.parametrize(
    ("layout", "options"),
    [
        ({"column": "Spikein"}, {}),
        ({"column": "Spikein", "together": True}, {}),
        ({"together": True}, {"spike_in_contigs": "dm_*"}),
    ],
)
def test_a_spike_in_shows_a_loss_that_nothing_else_can(experiment, layout, options):
    calls = experiment(spike_ins=(2000, 6000), **layout)(**options)
    assert calls.replicates["spike_in_reads"].to_list() == pytest.approx(
        [2000, 2000, 6000, 6000], rel=0.01
    )
    assert called(calls)["log2_fold"].median() == pytest.approx(np.log2(3), abs=0.1)
    assert called(calls)["differs"].all()


def test_a_missing_spike_in_is_refused(experiment):
    call = experiment()
    with pytest.raises(OptionError, match="needs a spike_in column"):
        call(normalization="spike-in")
    with pytest.raises(InputError, match="no read of the spike-in"):
        call(spike_in_contigs="dm_*")


def test_under_a_global_change_only_what_holds_either_way_is_called(experiment, tmp_path):
    """Most sites lose two thirds. A tenth stay as they are, and a tenth gain threefold."""
    steady = np.roll(GAINS, 1)
    call = experiment(np.select([GAINS, steady], [3, 1], 1 / 3))
    calls = call(output=tmp_path / "out", report=False)
    rows = called(calls)
    assert rows["differs"].filter(GAINS).all()
    assert rows["differs"].filter(~GAINS).sum() <= 1
    assert rows["depends_on_normalization"].filter(~GAINS).mean() > 0.95
    assert "normalisation is doubtful" in calls.notes[0]
    listed = pl.read_csv(tmp_path / "out" / "depends_on_normalization.tsv", separator="\t")
    assert len(listed) == calls.differential["depends_on_normalization"].sum()
    assert called(call(normalization="tmm"))["differs"].filter(steady).all()
    by_background = called(call(normalization="background"))
    assert by_background["log2_fold"].median() == pytest.approx(np.log2(3), abs=0.15)


def test_tracks_and_heat_map_are_on_the_scale_of_the_test(experiment, tmp_path):
    call = experiment(spike_ins=(2000, 6000), column="Spikein")
    calls = call(output=tmp_path / "out", report=False)
    a, b = (
        BigWig.open(tmp_path / "out" / f"{name}.bigwig").values("chr1", 0, LENGTH) for name in "ab"
    )
    assert a[SITES].sum() / b[SITES].sum() == pytest.approx(3, rel=0.05)
    # A million fragments of 150 bp cover so many bases.
    assert np.sqrt(a.sum() * b.sum()) == pytest.approx(150e6, rel=0.05)
    assert np.corrcoef(a[SITES], STRENGTHS)[0, 1] > 0.95
    heat = calls.coverage.heat_map(["a"], calls.coverage.axis.starts[0] + SITES)
    np.testing.assert_allclose(heat[0, :, 49:51].mean(axis=1), a[SITES], rtol=0.1)
    call(output=tmp_path / "bare", report=False, tracks=False)
    assert not list((tmp_path / "bare").glob("*.bigwig"))
