import numpy as np
import polars as pl
from reference import random_dna, reverse_complement
from sequence_models import random_model

import epibind
from epibind.genome.alphabet import PLAIN, decode
from epibind.genome.source import MemoryGenome

LIBRARY = "jaspar:CREB1,ATF1,ATF2,CTCF,GATA1"
RNG = np.random.default_rng(0)
PARTS = ["A" * 100, reverse_complement("GCCACCAGGGGGCGC"), "A" * 85, "TGACTTCA", "A" * 92]
GENOME = MemoryGenome({"chr1": PLAIN.encode("".join(PARTS) + random_dna(RNG, 100_000))})
CHANGES = pl.DataFrame(
    [("<harmless>", 50, "A", "T"), ("gain", 205, "T", "G"), ("loss", 113, "G", "A")],
    ["id", "pos", "ref", "alt"],
    orient="row",
).with_columns(chrom=pl.lit("chr1"))


def test_each_family_gets_one_row_and_a_picture(tmp_path):
    result = epibind.triage(LIBRARY, CHANGES, genome=GENOME, output=tmp_path)
    loss, gain = result.hits.sort("id", descending=True).to_dicts()
    assert (loss["direction"], loss["family"], loss["factors"]) == ("loss", "CTCF", "CTCF")
    assert gain["direction"] == "gain"
    assert {"CREB1", "ATF2"} <= set(gain["factors"].split(", "))
    (picture,) = (each for each in result.pictures if each.hit["id"] == "loss")
    ref, alt = map(decode, picture.letters)
    assert "GCCACCAGGGGGCGC" in ref
    assert [at for at in range(len(ref)) if ref[at] != alt[at]] == list(picture.changed[0])
    page = (tmp_path / "report.html").read_text()
    assert "2 of 3 alleles are predicted to gain or lose a site" in page
    assert "&lt;harmless&gt;" in page
    assert len(pl.read_csv(tmp_path / "triage.tsv", separator="\t")) == 2


def test_no_hit_is_no_proof_of_no_effect():
    report = epibind.triage(LIBRARY, CHANGES[0], genome=GENOME, motif="CTCF").report()
    assert "stands out from chance in 1 allele" in report.html()


def test_a_model_shows_both_alleles_contributions():
    result = epibind.triage(random_model(RNG), CHANGES, genome=GENOME, p_value=1)
    assert result.hits["effect_p_value"].is_sorted()
    assert [len(picture.contributions[1]) for picture in result.pictures] == [29] * 3
    assert "contribution to the model" in result.report().html()
