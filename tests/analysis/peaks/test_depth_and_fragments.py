"""Events from libraries that are very deep, fragmented, or made by CUT&RUN."""

import numpy as np
import polars as pl
import pysam
import pytest
from simulated_reads import fragments, nearest, scattered, single_reads, write_bed

import epibind
from epibind.runtime.errors import OptionError


@pytest.fixture
def call(tmp_path, write):
    def call(rows, length, **options):
        reads = write_bed(rows, tmp_path / "reads.bed") if isinstance(rows, pl.DataFrame) else rows
        return epibind.call_peaks(reads, genome=write("sizes", f"chr1\t{length}\n"), **options)

    return call


def cut_and_run(rng, sites, length):
    """Each site has its own mix of short fragments and of nucleosomes, three deep to either side."""
    depths = rng.integers(60, 600, len(sites))
    short = scattered(rng, sites, rng.poisson(depths * rng.uniform(0.15, 0.4, len(sites))), 12)
    long = [rng.uniform(500, length - 500, 6000)]
    for shift, share in ((150, 0.25), (335, 0.1), (520, 0.05)):
        for side in (-1, 1):
            places = sites + side * rng.normal(shift, 15, len(sites))
            counts = rng.poisson(depths * share * rng.gamma(3, 1 / 3, len(sites)))
            long.append(scattered(rng, places, counts, 20))
    short, long = np.append(short, rng.uniform(500, length - 500, 1500)), np.concatenate(long)
    lengths = rng.normal(60, 12, len(short)).clip(25), rng.normal(170, 15, len(long))
    return fragments(np.append(short, long), np.concatenate(lengths))


def test_the_nucleosomes_of_cut_and_run_are_not_events(call, tmp_path):
    sites = np.arange(100) * 20_000 + 10_000
    rows = cut_and_run(np.random.default_rng(0), sites, 2_000_000)
    calls = call(rows, 2_000_000, output=tmp_path / "out")
    assert (nearest(sites, calls.events["position"])[1] <= 15).sum() >= 97
    assert len(calls.events) <= 103
    assert "nucleosomes" in (tmp_path / "out" / "report.html").read_text()


def test_fragments_can_be_chosen_by_length(call):
    sites = np.arange(30) * 20_000 + 10_000
    rows = cut_and_run(np.random.default_rng(1), sites, 600_000)
    wanted = (rows["end"] - rows["start"]).is_between(50, 120)
    calls = call(rows, 600_000, min_fragment=50, max_fragment=120)
    assert calls.replicates["outside_size_range"][0] == (~wanted).sum()
    assert (nearest(sites, calls.events["position"])[1] <= 15).sum() >= 29


def test_single_reads_cannot_be_chosen_by_length(call):
    rng = np.random.default_rng(0)
    with pytest.raises(OptionError, match="single reads"):
        call(single_reads(rng, rng.uniform(0, 9000, 99), 9000), 9000, max_fragment=120)


def test_deep_sites_are_resolved_even_if_most_are_close_pairs(call):
    rng, first = np.random.default_rng(0), np.arange(24) * 5000 + 3000
    sites = np.unique(np.append(first, first + np.resize([0, 100, 100, 140], 24)))
    bound = scattered(rng, sites, rng.integers(1000, 8000, len(sites)))
    calls = call(
        single_reads(rng, np.append(bound, rng.uniform(0, 125e3, 10**5)), 125_000), 125_000
    )
    assert (nearest(sites, calls.events["position"])[1] <= 10).all()
    assert len(calls.events) == len(sites)


def test_a_plateau_of_reads_is_background(call):
    rng = np.random.default_rng(0)
    middles = np.append(rng.uniform(0, 10**6, 20_000), rng.uniform(500_000, 520_000, 200_000))
    assert len(call(single_reads(rng, middles, 10**6), 10**6).events) == 0


def write_marked(rows, path, length):
    """Write a BAM in which every read but the first at a place is flagged as a duplicate."""
    flags = (
        16 * (pl.col("strand") == "-") + 1024 * ~pl.struct("start", "strand").is_first_distinct()
    )
    lines = rows.select(
        pl.format("r\t{}\tchr1\t{}\t42\t36M\t*\t0\t0\t*\t*", flags, pl.col("start") + 1)
    )
    sam = path.with_suffix(".sam")
    sam.write_text(f"@SQ\tSN:chr1\tLN:{length}\n" + "\n".join(lines.to_series()) + "\n")
    pysam.view("-b", "-o", str(path), str(sam), catch_stdout=False)
    return path


@pytest.mark.parametrize(("copies", "background"), [(1, 150_000), (3, 3000), (2, 40_000)])
def test_flagged_reads_are_kept_as_far_as_chance_explains_them(call, tmp_path, copies, background):
    rng, sites = np.random.default_rng(0), np.arange(12) * 5000 + 2500
    molecules = np.append(scattered(rng, sites, [2000] * 12), rng.uniform(0, 60_000, background))
    rows = single_reads(rng, molecules, 60_000)
    amplified = rows[np.repeat(np.arange(len(rows)), rng.geometric(1 / copies, len(rows)))]
    calls = call(write_marked(amplified, tmp_path / "reads.bam", 60_000), 60_000)
    assert len(calls.events) == 12
    assert calls.counts["reads"].mean() == pytest.approx(2000, rel=0.1)
    assert calls.replicates["reads"][0] == pytest.approx(len(rows), rel=0.1)


def test_a_cap_on_duplicates_can_be_fixed(call):
    rng = np.random.default_rng(0)
    rows = single_reads(rng, rng.uniform(0, 5000, 20_000), 5000)
    used = call(rows, 5000, max_duplicates=1).replicates["reads"][0]
    assert used == rows.select("start", "strand").n_unique()


@pytest.mark.parametrize("paired", [False, True])
def test_short_contigs_hold_their_events_and_no_others(tmp_path, write, paired):
    rng = np.random.default_rng(0)
    contigs = np.append(rng.integers(0, 1500, 60_000), np.repeat(np.arange(0, 1500, 100), 120))
    middles = np.append(rng.uniform(100, 400, 60_000), rng.normal(250, 20, 1800))
    names = pl.Series([f"scaffold{number}" for number in contigs])
    if paired:
        rows = fragments(middles, np.full(len(middles), 200), names)
    else:
        middles[:60_000] = rng.uniform(-100, 600, 60_000)
        rows = single_reads(rng, middles, 500, names)
    sizes = write("sizes", "".join(f"scaffold{number}\t500\n" for number in range(1500)))
    events = epibind.call_peaks(write_bed(rows, tmp_path / "reads.bed"), genome=sizes).events
    assert events["chrom"].to_list() == [f"scaffold{number}" for number in range(0, 1500, 100)]
    assert (events["position"] - 250).abs().max() <= 15
