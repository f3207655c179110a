"""What `discover` measures must reach `scan` and `variants`, with its sign."""

import numpy as np
import polars as pl
import pytest

import epibind
from epibind.analysis.simulate.cell_type import CHROM, simulate_cell_type
from epibind.formats.calls import write_bismark
from epibind.formats.fasta import write_genome
from epibind.formats.intervals import write_narrowpeak
from epibind.runtime.errors import AlphabetMismatch

WORD, CPG = "GTGACGTCAC", 4


@pytest.fixture(
    scope="module", params=[("inhibits", -1), ("promotes", 1)], ids=lambda pair: pair[0]
)
def learned(request, tmp_path_factory):
    """Give the model, the sign of its planted effect, its inputs, and the word's exact copies."""
    (effect, sign), folder = request.param, tmp_path_factory.mktemp("levels")
    cell = simulate_cell_type(sites=1200, words=(WORD,), effect=effect, closed_binding=1)
    write_genome(cell.genome, folder / "genome.fa")
    write_bismark(cell.calls, folder / "calls.cov")
    write_narrowpeak(cell.peaks, folder / "peaks.bed")
    inputs = {"genome": folder / "genome.fa", "methylation": folder / "calls.cov"}
    found = epibind.discover(folder / "peaks.bed", **inputs, motifs="jaspar:CREB1")
    assert found.findings[0].methylation_effect == effect
    reads = cell.calls.group_by(start=pl.col("position") - CPG).agg(pl.exclude("chrom").sum())
    letters = cell.genome.contigs[CHROM][cell.sites["start"].to_numpy()[:, None] + np.arange(10)]
    copies = cell.sites.filter((letters == cell.genome.alphabet.encode(WORD)).all(axis=1))
    measured = pl.concat([reads["start"], reads["start"] - 1])
    copies = copies.with_columns(measured=pl.col("start").is_in(measured.implode()))
    return found.motifs[0], sign, inputs, copies


def test_scan_follows_the_level_and_puts_an_unmeasured_site_between(learned):
    motif, sign, inputs, copies = learned
    hits = epibind.scan(motif, **inputs, p_value=1e-3).table
    hits = hits.filter(strand="+").with_columns(pl.col("start") - 1).join(copies, "start")
    unmeasured = hits.filter(~pl.col("measured"))
    assert len(unmeasured) > 10
    assert unmeasured["level"].is_null().all()
    plain = motif.scorer().without_cpg_bits.score_sites(motif.alphabet.encode(WORD[1:-1])[None])
    assert unmeasured["score"].to_numpy() == pytest.approx(plain[0], abs=1e-3)
    measured = hits.filter("measured")
    assert sign * np.corrcoef(measured["level"], measured["score"])[0, 1] > 0.999
    assert measured["score"].min() < plain[0] < measured["score"].max()


def test_methylating_a_cpg_has_the_planted_sign_whatever_its_level_is(learned):
    motif, sign, inputs, copies = learned
    cpgs = copies.select("chrom", start=pl.col("start") + CPG, end=pl.col("start") + CPG + 2)
    table = epibind.variants(motif, cpgs, **inputs)
    assert (sign * table["effect"] > 0).all()
    assert (sign * table["change"] > 2).all()
    assert np.ptp(table["change"].to_numpy()) < 1e-3


def test_a_variant_costs_a_site_more_in_the_state_that_is_bound(learned, tmp_path):
    motif, sign, inputs, copies = learned
    rows = (f"{CHROM}\t{start + CPG + 1}\t.\tC\tA\t.\t.\t.\n" for start in copies["start"])
    (tmp_path / "v.vcf").write_text(
        "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n" + "".join(rows)
    )
    effects = epibind.variants(motif, tmp_path / "v.vcf", **inputs)["effect"]
    low, high, unmeasured = (
        -effects.filter(copies.select(rows).to_series()).mean()
        for rows in (
            pl.col("measured") & (pl.col("level") < 0.2),
            pl.col("measured") & (pl.col("level") > 0.9),
            ~pl.col("measured"),
        )
    )
    assert sign * low < sign * unmeasured < sign * high


def test_a_plain_genome_does_not_pass_as_unmethylated(learned):
    motif, _, inputs, copies = learned
    with pytest.raises(AlphabetMismatch):
        epibind.scan(motif, genome=inputs["genome"])
    with pytest.raises(AlphabetMismatch):
        epibind.score(motif, copies.select("chrom", "start", "end"), genome=inputs["genome"])
