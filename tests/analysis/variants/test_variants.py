import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import all_windows, random_dna, random_motif

import epibind
from epibind.genome.alphabet import METHYL, PLAIN
from epibind.genome.source import MemoryGenome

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


@pytest.mark.parametrize(
    ("middle", "offset", "ref", "alt", "left", "before", "after", "right"),
    [
        ("MHA", 2, "A", "C", "MH", "A", "C", ""),
        ("MHA", 0, "C", "T", "", "MH", "TG", "A"),
        ("MHA", 1, "G", "A", "", "MH", "CA", "A"),
        ("CAA", 1, "A", "G", "C", "A", "G", "A"),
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
    assert table["ref_p_value"].is_null().equals(table["change"].is_null())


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
