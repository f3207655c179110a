from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import all_windows, random_dna, random_motif
from sequence_models import random_model, window_score

import epibind
from epibind.genome.alphabet import METHYL, PLAIN
from epibind.genome.cpgs import CpGs, CpGTable
from epibind.genome.methylome import Methylome
from epibind.genome.source import MemoryGenome
from epibind.motifs.cpg_bits import CpGBits

HEADER = "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"
LEFT, RIGHT = "ATTAGCATAGGA", "TCATTGACTAAT"
MOTIF = random_motif(np.random.default_rng(0), "lslim", 6, 0.05)


def vcf(*rows):
    return HEADER + "".join(
        f"{chrom}\t{at}\t.\t{ref}\t{alt}\t.\t.\t.\n" for chrom, at, ref, alt in rows
    )


def genome_of(text, alphabet=METHYL):
    return MemoryGenome({"chr1": alphabet.encode(text)}, alphabet)


def best(motif, text):
    return max(score for _, _, score, _ in all_windows(motif, text))


def binding(motif, text):
    return sum(2**score for _, _, score, _ in all_windows(motif, text)) ** 0.25


def snvs(text, places, rng):
    alts = [rng.choice(sorted(set("ACGT") - {text[at]})) for at in places]
    refs = [text[at] for at in places]
    return pl.DataFrame({"chrom": "chr1", "pos": places + 1, "ref": refs, "alt": alts})


@pytest.mark.parametrize(
    ("middle", "offset", "ref", "alt", "left", "before", "after", "right"),
    [
        ("MHA", 2, "A", "C", "MH", "A", "C", ""),
        ("MHA", 0, "C", "T", "", "MH", "TG", "A"),
        ("MHA", 1, "G", "A", "", "MH", "CA", "A"),
        ("CAA", 1, "A", "G", "C", "A", "G", "A"),
        ("MHTTTTTTCAA", 9, "A", "G", "MHTTTTTT", "CA", "MH", "A"),
        ("CGTTTTTTCAA", 9, "A", "G", "CGTTTTTTC", "A", "G", "A"),
        ("MHA", 0, "C", "CTT", "", "MH", "CTTG", "A"),
        ("MHA", 0, "CG", "C", "", "MH", "C", "A"),
        ("MHA", 1, "GA", "G", "MH", "A", "", ""),
        ("MHA", 1, "G", "GCC", "MH", "", "CC", "A"),
        ("AMHA", 0, "ACGA", "TCGT", "", "AMHA", "TMHT", ""),
    ],
)
def test_alleles_and_the_methylation_that_they_destroy(
    middle, offset, ref, alt, left, before, after, right, write
):
    path = write("v.vcf", vcf(("1", len(LEFT) + offset + 1, ref, alt)))
    (row,) = epibind.variants(MOTIF, path, genome=genome_of(LEFT + middle + RIGHT)).to_dicts()
    expected = [
        best(MOTIF, (LEFT + left)[-5:] + part + (right + RIGHT)[:5]) for part in (before, after)
    ]
    assert [row["ref_score"], row["alt_score"]] == pytest.approx(expected, abs=1e-4)
    assert row["change"] == pytest.approx(expected[1] - expected[0], abs=2e-4)


@settings(max_examples=10)
@given(st.integers(0, 999))
def test_snvs_equal_brute_force_for_each_motif_in_order(tmp_path_factory, seed):
    rng, path = np.random.default_rng(seed), tmp_path_factory.mktemp("vcf") / "v.vcf"
    text, motifs = random_dna(rng, 40), [random_motif(rng, "pwm", width) for width in (7, 3)]
    alleles = [
        (at, rng.choice(sorted(set("ACGT") - {text[at]}))) for at in (39, 0, rng.integers(40))
    ]
    path.write_text(vcf(*(("chr1", at + 1, text[at], alt) for at, alt in alleles)))
    rows = iter(epibind.variants(motifs, path, genome=genome_of(text, PLAIN)).to_dicts())
    for at, alt in alleles:
        for motif in motifs:
            row, near = next(rows), slice(max(at - motif.width + 1, 0), at + motif.width)
            assert row["ref_score"] == pytest.approx(best(motif, text[near]), abs=1e-4)
            assert row["alt_score"] == pytest.approx(
                best(motif, (text[:at] + alt + text[at + 1 :])[near]), abs=1e-4
            )
            changed = (text[:at] + alt + text[at + 1 :])[near]
            effect = binding(motif, changed) - binding(motif, text[near])
            assert row["effect"] == pytest.approx(effect, abs=1e-3)
            assert (0, row["ref_strand"], row["ref_site"]) in [
                (start, strand, site)
                for start, strand, _, site in all_windows(motif, text[row["ref_start"] :])
            ]


def test_no_row_is_dropped(write):
    path = write(
        "v.vcf", vcf(("chr1", 6, "c", "A,T,*"), ("chr1", 6, "C", "<DEL>"), ("chrZ", 6, "C", "A"))
    )
    table = epibind.variants(MOTIF, path, genome=genome_of(LEFT + RIGHT))
    assert table["alt"].to_list() == ["A", "T", "*", "<DEL>", "A"]
    assert table["change"].is_null().to_list() == [False, False, True, True, True]
    for name in ("ref_p_value", "effect", "effect_p_value"):
        assert table[name].is_null().equals(table["change"].is_null())
    assert table["note"].to_list()[1:] == [None, *["no usable allele"] * 2, "off the genome"]


@pytest.mark.parametrize("model", [MOTIF, random_model(np.random.default_rng(0), usual_level=0.5)])
def test_an_empty_vcf_gives_all_columns(model, write):
    empty, one = (
        epibind.variants(model, write("v.vcf", vcf(*rows)), genome=genome_of(LEFT + RIGHT))
        for rows in ([], [("chr1", 6, "C", "<DEL>")])
    )
    assert (len(empty), empty.schema, one["effect"][0]) == (0, one.schema, None)


def test_a_wrong_ref_is_an_error_and_writes_nothing(run, write, tmp_path):
    path, genome = (
        write("v.vcf", vcf(("chr1", 6, "C", "A"), ("chr1", 7, "G", "T"))),
        write("g.fa", f">chr1\n{LEFT}\n"),
    )
    status, _, message = run(
        "variants", "jaspar:CTCF", path, "--genome", genome, "-o", tmp_path / "out.tsv"
    )
    assert status == 1
    assert "line 4: REF is G at chr1:7, but the genome has A" in message
    assert not (tmp_path / "out.tsv").exists()


@pytest.mark.parametrize(
    "text",
    [
        "chr1\t12\t14\tcg1\n",
        "EWAS hits\nProbe,Beta,CHR,MAPINFO\ncg1,0.2,1,13\n",
        "cpg;chrom;pos\ncg1;chr1;14\n",
    ],
)
def test_a_cpg_is_found_however_the_list_counts(text, write):
    (row,) = epibind.variants(
        MOTIF, write("cpgs", text), genome=genome_of(LEFT + "MHMH" + RIGHT)
    ).to_dicts()
    start = 14 if text.endswith("14\n") else 12
    marked = LEFT + "MHMH" + RIGHT
    expected = [
        best(MOTIF, marked[start - 5 : start] + cpg + marked[start + 2 : start + 7])
        for cpg in ("CG", "MH")
    ]
    assert (row["id"], row["start"], row["end"]) == ("cg1", start, start + 2)
    assert [row["ref_score"], row["alt_score"]] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("ref", "alt", "flank"), [("C", "T", 14), ("C", "CTTAT", 13), ("CAG", "C", 14)]
)
def test_a_model_scores_the_window_centred_on_the_change(ref, alt, flank, write):
    rng = np.random.default_rng(0)
    model, left, right = random_model(rng), random_dna(rng, 40), "T" + random_dna(rng, 40)
    genome = genome_of(left + ref + right, PLAIN)
    path = write("v.vcf", vcf(("chr1", 41, ref, alt)))
    (row,) = epibind.variants(model, path, genome=genome).to_dicts()
    if len(ref) != len(alt):
        left, ref, alt = left + "C", ref[1:], alt[1:]
    before, after = (
        window_score(model, left[-flank:] + part + right[:flank]) for part in (ref, alt)
    )
    scores = [row["ref_score"], row["alt_score"], row["effect"]]
    assert scores == pytest.approx([before, after, after - before], abs=0.01)


def test_random_variants_have_uniform_p_values_whatever_their_company():
    rng = np.random.default_rng(1)
    text = random_dna(rng, 20_000, "AACGTT")
    changes, genome = snvs(text, rng.integers(20, 19_000, 2000), rng), genome_of(text, PLAIN)
    for model in (random_model(rng), epibind.load_motifs("jaspar:CREB1")):
        p_values = epibind.variants(model, changes, genome=genome)["effect_p_value"]
        for level in (0.01, 0.1, 0.5):
            assert (p_values <= level).mean() == pytest.approx(level, abs=0.1 * level**0.5)
    rarest = p_values.arg_min()
    assert (
        epibind.variants(model, changes[rarest], genome=genome)["effect_p_value"][0]
        == p_values.min()
    )


def inhibited_creb():
    (motif,) = epibind.load_motifs("jaspar:MA0018")
    table = np.zeros((motif.width - 1, 2))
    table[3] = 1, -3
    frequencies = np.pad(motif.frequencies, ((0, 0), (0, 2)))
    return replace(motif, frequencies=frequencies, methylated_share=0.5, cpg_bits=CpGBits(table))


@pytest.mark.parametrize(("levels", "bits"), [([0, 0], 1), ([1, 1], -3), ([0.2, 0.3], 0), ([], 0)])
def test_a_new_cpg_takes_the_level_of_its_surroundings(levels, bits, write):
    text = "CG" + "A" * 101 + "TGACATCA" + "A" * 101 + "CG"
    places = np.array([0, len(text) - 2], np.int32)[: len(levels)]
    contigs = {"chr1": CpGs(places, np.array(levels, np.float32), None)}
    contigs["chr2"] = CpGs(np.zeros(1, np.int32), np.zeros(1, np.float32), None)
    genome = MemoryGenome({"chr1": PLAIN.encode(text), "chr2": PLAIN.encode("CG")})
    path = write("v.vcf", vcf(("chr1", 108, "A", "G")))
    table = epibind.variants(
        inhibited_creb(), path, genome=genome, methylation=Methylome(CpGTable.of(contigs), 0.5)
    )
    plain = best(epibind.load_motifs("jaspar:MA0018")[0], "TGACGTCA")
    assert table["alt_score"][0] == pytest.approx(plain + bits, abs=0.03)


def test_methylating_a_cpg_goes_from_level_0_to_1_and_leaves_the_region_as_it_is(write):
    path, genome = write("cpgs.bed", "chr1\t15\t17\n"), genome_of(LEFT + "TGACGTCA" + RIGHT, PLAIN)
    (row,) = epibind.variants(inhibited_creb(), path, genome=genome).to_dicts()
    assert row["change"] == pytest.approx(-4)
    assert row["effect"] < 0
    regional = random_model(np.random.default_rng(0), usual_level=0.5)
    assert epibind.variants(regional, path, genome=genome)["effect"][0] == 0


def test_phased_neighbours_are_scored_together(write):
    calls = [
        (14, "a", "A", "G", "1|0"),
        (17, "b", "T", "G", "1|1"),
        (18, "c", "TC", "T", "0|1"),
        (20, "d", "A", "C", "0/1"),
        (21, "e", "T", "C", "0|0"),
        (70, "f", "A", "C", "1|0"),
    ]
    header = HEADER.replace("INFO", "INFO\tFORMAT\tS")
    lines = ("chr1\t{}\t{}\t{}\t{}\t.\t.\t.\tGT\t{}\n".format(*call) for call in calls)
    genome = genome_of(LEFT + "TAACTTCA" + RIGHT + "A" * 60, PLAIN)
    path = write("v.vcf", header + "".join(lines))
    table = epibind.variants("jaspar:MA0018", path, genome=genome, sample="S")
    assert table["id", "start", "ref", "alt", "note"].rows() == [
        ("a+b", 13, "AACT", "GACG", "phased"),
        ("b+c", 16, "TTC", "GT", "phased"),
        ("d", 19, "A", "C", None),
        ("f", 69, "A", "C", None),
    ]
    assert table["alt_site"][0] == "TGACGTCA"
