"""From files to cuts, their bias, and the corrected tracks."""

import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from simulated_cuts import Chromatin, intervals, write_rows

import epibind
from epibind.analysis.footprints.bias import Bias
from epibind.analysis.footprints.bias_choice import choose_bias, word_table
from epibind.commands.options import CutOptions
from epibind.commands.shared.cuts import CutFiles, load_bias
from epibind.formats.bigwig import BigWig, write_bigwig
from epibind.genome.cuts import CutBatch, Cuts, Layer
from epibind.genome.intervals import covered, overlaps_any
from epibind.runtime.memo import remembering


@pytest.fixture(scope="module")
def dnase():
    return Chromatin(1, regions=200)


@pytest.fixture(scope="module")
def atac():
    return Chromatin(2, regions=200, assay="atac")


def read(path, genome=None, **options):
    return CutFiles.open(path, CutOptions(**options)).read(genome)


def by_base(cuts, length):
    return cuts.along(intervals(np.array([0]), length))[:-1]


def tally(cuts, length):
    return np.bincount(np.concatenate(cuts), minlength=length)


@given(
    st.lists(st.integers(0, 60), min_size=1),
    st.lists(st.tuples(st.integers(-9, 70), st.integers(1, 30)), min_size=1),
    st.integers(-4, 4),
)
def test_windows_hold_what_brute_force_counts(positions, spans, shift):
    distinct, counts = np.unique(np.array(positions, np.int32), return_counts=True)
    cuts = Cuts(
        [
            Layer.tally(0, {"chr1": 0}, [CutBatch(0 * distinct, distinct, counts)])._replace(
                shift=shift
            )
        ]
    )
    starts, widths = np.array(spans).T
    windows = intervals(starts, widths)
    bases = [
        at if at < start + width else None
        for start, width in spans
        for at in range(start, start + width + 1)
    ]
    expected = [positions.count(at - shift) if at is not None and at >= 0 else 0 for at in bases]
    assert cuts.along(windows).tolist() == expected
    assert cuts.count(windows).sum() == sum(expected)
    inside = [at in positions for at in bases]
    assert covered(windows, intervals(np.array(positions), 1)).tolist() == inside


def test_every_format_gives_the_same_cuts(dnase, tmp_path):
    cuts, length = dnase.cuts(30_000), len(dnase.letters)
    truth = tally(cuts, length)
    at = np.flatnonzero(truth)
    write_bigwig(
        [("chr1", at, at + 1, truth[at] * 0.37)], {"chr1": length}, tmp_path / "scaled.bigwig"
    )
    files = [
        write_rows(dnase.reads(cuts), tmp_path / "reads.bed"),
        write_rows(
            intervals(at, 1, value=truth[at]).with_columns(chrom=pl.lit("1")), tmp_path / "cuts.txt"
        ),
        write_rows(intervals(np.concatenate(cuts), 1), tmp_path / "bases.bed"),
        (tmp_path / "scaled.bigwig").rename(tmp_path / "no suffix"),
    ]
    for path in files:
        found = read(path, dnase.genome)
        assert (found.assay, found.inset) == ("dnase", (0, 0))
        assert (by_base(found, length) == truth).all()


def test_coverage_is_not_taken_for_cuts(dnase, tmp_path):
    depth = np.convolve(tally(dnase.cuts(30_000), len(dnase.letters)), np.ones(50, int), "same")
    at = np.flatnonzero(depth)
    with pytest.raises(epibind.InputError, match="looks like coverage"):
        read(write_rows(intervals(at, 1, value=depth[at]), tmp_path / "coverage.bedGraph"))


@pytest.mark.parametrize("moved", [(0, 0), (4, 4), (4, 5), (4, 3), (5, 4), (8, 8)])
@pytest.mark.parametrize(("name", "assay"), [("a.bed", None), ("a.tn5.tagAlign", "atac")])
def test_tn5_cuts_are_shifted_exactly_once(atac, tmp_path, moved, name, assay):
    cuts = atac.cuts(20_000)
    found = read(write_rows(atac.reads(cuts, moved), tmp_path / name), atac.genome, assay=assay)
    assert found.assay == "atac"
    assert (by_base(found, len(atac.letters)) == tally(cuts, len(atac.letters))).all()


def test_a_study_decodes_a_file_once_however_its_steps_name_it(atac, tmp_path, monkeypatch):
    path = write_rows(atac.reads(atac.cuts(20_000)), tmp_path / "a.bed")
    monkeypatch.chdir(tmp_path)
    with remembering(tmp_path):
        first = read(path, atac.genome, assay="atac")
        path.write_text("chr1\t5\t41\t.\t0\t+\n")
        again, as_dnase = read("a.bed", atac.genome), read(path, atac.genome, assay="dnase")
    assert (by_base(again, len(atac.letters)) == by_base(first, len(atac.letters))).all()
    assert (as_dnase.assay, as_dnase.total) == ("dnase", first.total)


def test_without_a_genome_the_format_decides_the_shift(write):
    def places(path, **options):
        return np.flatnonzero(by_base(read(path, **options), 400)).tolist()

    cells = "chr1\t100\t200\tAAACGAAAGAAAGCAT-1\t7\nchr1\t110\t300\tTTTCGAAAGAAAGCAT-1\t1\n"
    fragments = write("fragments.tsv", cells)
    assert places(fragments, assay="atac") == [100, 110, 199, 299]
    assert places(write("new.tsv", cells.replace("\n", "\t+\n"))) == [100, 110, 199, 299]
    assert places(write("pairs.bed", "chr1\t100\t200\n"), assay="atac") == [104, 195]
    groups = write("cells.csv", "barcode,type\nAAACGAAAGAAAGCAT-1,B\nTTTCGAAAGAAAGCAT-1,T cell\n")
    assert places(fragments, barcodes=groups, group="t cell") == [110, 299]
    with pytest.raises(epibind.InputError, match="B, T cell"):
        places(fragments, barcodes=groups, group="NK")
    with pytest.raises(epibind.InputError, match="none of the listed cells"):
        places(fragments, barcodes=write("bare.txt", "AAACGAAAGAAAGCAT\n"))


def test_naked_dna_gives_the_planted_propensities_despite_unmappable_stretches(tmp_path):
    naked = Chromatin(3, regions=1000)
    naked.letters[:400_000] = naked.rng.choice(4, 400_000, p=[0.1, 0.4, 0.4, 0.1])
    reads = naked.reads(naked.cuts(1_500_000, naked=True)).filter(pl.col("start") > 400_000)
    table = epibind.footprint_bias(
        write_rows(reads, tmp_path / "naked.bed"), genome=naked.genome, output=tmp_path / "bias.txt"
    )
    assert np.corrcoef(np.log([table["propensity"], naked.table]))[0, 1] > 0.98
    assert np.corrcoef(load_bias(tmp_path / "bias.txt").tables[0], naked.table)[0, 1] > 0.98


def test_a_table_is_checked_against_the_cuts(dnase, tmp_path):
    cuts = read(write_rows(dnase.reads(dnase.cuts(60_000)), tmp_path / "reads.bed"), dnase.genome)
    right = choose_bias(cuts, dnase.genome, Bias(dnase.table[None]))
    assert (right.source, right.notes) == ("table", [])
    one_off = np.tile(dnase.table.reshape(1024, 4).mean(axis=1), 4)
    assert choose_bias(cuts, dnase.genome, Bias(one_off[None])).bias.register == -4
    wrong = choose_bias(cuts, dnase.genome, Bias(dnase.table[None, ::-1]))
    assert wrong.source == "sample"
    assert "another enzyme or protocol" in wrong.notes[0]


def test_bad_tables_name_their_fault(dnase, tmp_path):
    table = word_table(Bias(dnase.table[None]))
    for rows, message in [
        (table[:-1], "4,095 of the 4,096"),
        (table.with_columns(pl.col("propensity").log()), "line .*logarithms"),
    ]:
        with pytest.raises(epibind.InputError, match=message):
            load_bias(write_rows(rows, tmp_path / "table.txt"))


def test_correction_finds_the_regions_and_removes_the_bias(atac, tmp_path, run):
    cuts = atac.cuts(150_000, bound=np.arange(200) % 2 == 0)
    reads, genome = (
        write_rows(atac.reads(cuts), tmp_path / "a.bed"),
        atac.write_genome(tmp_path / "g.fa"),
    )
    assert run("footprint", "correct", reads, "--genome", genome, "-o", tmp_path / "out")[0] == 0
    found = pl.read_csv(
        tmp_path / "out/open_regions.bed",
        separator="\t",
        has_header=False,
        new_columns=["chrom", "start", "end"],
    )
    assert overlaps_any(atac.regions(), found).mean() > 0.85
    assert overlaps_any(found, atac.regions()).all()
    assert json.loads((tmp_path / "out/summary.json").read_text())["assay"] == "atac"

    observed, expected, corrected, protection = (
        BigWig.open(tmp_path / f"out/{name}.bigwig").values("chr1", 0, len(atac.letters))
        for name in ("observed", "expected", "corrected", "protection")
    )
    at, rates = np.flatnonzero(np.isfinite(observed)), atac.rates[0]
    assert (observed[at] == tally(cuts, len(atac.letters))[at]).all()
    assert np.allclose(observed[at] - expected[at], corrected[at], atol=0.002)
    assert np.corrcoef(observed[at], rates[at])[0, 1] > 0.5
    assert abs(np.corrcoef(corrected[at], rates[at])[0, 1]) < 0.1
    assert (
        np.nanmedian(protection[atac.starts[::2] + 6])
        > 3
        > np.nanquantile(protection[atac.starts[1::2] + 6], 0.95)
    )
    assert BigWig.open(tmp_path / "out/corrected.bigwig").lengths == {"chr1": len(atac.letters)}


def test_naked_dna_has_no_open_region(dnase, tmp_path):
    reads = write_rows(dnase.reads(dnase.cuts(100_000, naked=True)), tmp_path / "naked.bed")
    correction = epibind.footprint_correct(reads, genome=dnase.genome)
    assert not len(correction.regions)
    assert correction.territory.size == len(dnase.letters)


def test_real_atac_bias_matches_the_published_table(real_data):
    genome = epibind.load_genome(real_data / "yeast/sacCer3.fa.gz")
    measured = epibind.footprint_bias(
        real_data / "yeast/atac_yeast_500k_SRR1822137.bedpe.gz", genome=genome
    )
    correlations = {
        path.name: np.corrcoef(np.log([load_bias(path).tables[0], measured["propensity"]]))[0, 1]
        for path in (real_data / "footprints/bias").iterdir()
    }
    assert correlations.pop("ohler_SeqBias_ATAC.txt.gz") > 0.9
    assert max(correlations.values()) < 0.5
    cram = read(real_data / "formats/reads/yeast_atac_chrII.cram", genome)
    assert [layer.shift for layer in cram.layers] == [4, -4]
