"""One set of SNPs, as each program writes it, laid on the genome."""

import numpy as np
import pandas as pd
import pysam
import pytest
from reference import random_dna

from epibind import GenomeMismatch, InputError
from epibind.analysis.variants.placement import placed_variants
from epibind.formats.variants import read_variants
from epibind.genome.alphabet import PLAIN
from epibind.genome.source import MemoryGenome

TEXT = random_dna(np.random.default_rng(0), 4000)
GENOME = MemoryGenome({"chr1": PLAIN.encode(TEXT.encode())})
SNPS = [(at, TEXT[at], "T" if TEXT[at] == "C" else "C") for at in range(50, 3950, 50)]
VCF = "##fileformat=VCFv4.2\n##contig=<ID=chr1>\n#CHROM POS ID REF ALT QUAL FILTER INFO"
RECORD = "chr1 {one} {row} {ref} {alt} . . ."


def table_of(header, template, snps=SNPS):
    """The alleles a and b are ref and alt, in an order that alternates."""
    rows = (
        template.format(
            row=row, zero=at, one=at + 1, ref=ref, alt=alt, a=(ref, alt)[row % 2], b=(alt, ref)[row % 2]
        )
        for row, (at, ref, alt) in enumerate(snps)
    )  # fmt: skip
    return "\n".join([header, *rows, ""]).lstrip().replace(" ", "\t")


def placed(source, sample=None):
    return placed_variants(read_variants(source, sample), GENOME, None)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        (VCF, RECORD),
        ("", RECORD),
        ("SNP CHR BP A1 A2 P", "rs{row} 1 {one} {a} {b} 1e-9"),
        ("chromosome base_pair_location effect_allele other_allele beta", "1 {one} {a} {b} 0.1"),
        ("CHROM GENPOS ID ALLELE0 ALLELE1", "1 {one} rs{row} {a} {b}"),
        ("#CHROM POS ID REF ALT A1 TEST", "1 {one} rs{row} {ref} {alt} {a} ADD"),
        ("chr pos ref alt", "1 {one} {a} {b}"),
        ("chr pos coded noncoded", "1 {one} {a} {b}"),
        ("chr pos alleles", "1 {one} {a}/{b}"),
        ("chrom start end ref alt", "chr1 {zero} {one} {ref} {alt}"),
        ("cpg cpg_chr cpg_pos snp_chr snp_pos A1 A2", "cg{row} 1 7 1 {one} {a} {b}"),
        ("variant_id slope", "chr1_{one}_{ref}_{alt}_b38 0.2"),
        ("MarkerName Allele1 Allele2 Effect", "1:{one}:{a}:{b} x y 0.2"),
        ("", "1:{one}:{ref}:{alt}"),
        ("", "1 rs{row} 0 {one} {a} {b}"),
        ("", "1 {one} {a} {b}"),
        ("", "1 {one} {one} {ref} {alt}"),
        ("", "chr1 {zero} {one} rs{row} {ref} {alt}"),
    ],
)
def test_every_layout_gives_the_same_variants(header, row, write):
    variants = placed(write("v", table_of(header, row)))
    assert variants["start", "ref", "alt"].rows() == SNPS
    assert variants["scorable"].all()


def test_bcf_frames_and_an_empty_vcf(write, tmp_path):
    with (
        pysam.VariantFile(write("v.vcf", table_of(VCF, RECORD))) as text,
        pysam.VariantFile(tmp_path / "v.bcf", "wb", header=text.header) as binary,
    ):
        for record in text:
            binary.write(record)
    frame = pd.DataFrame(
        [(1, at + 1, *rest) for at, *rest in SNPS], columns=["CHR", "BP", "A1", "A2"]
    )
    for source in (tmp_path / "v.bcf", frame):
        assert placed(source)["start", "ref", "alt"].rows() == SNPS
    empty = placed(write("empty.vcf", table_of(VCF, RECORD, [])))
    assert (len(empty), empty.schema) == (0, placed(tmp_path / "v.vcf").schema)


def test_one_allele_makes_no_list_of_cpgs(write):
    with pytest.raises(InputError, match="it has alleles"):
        read_variants(write("v", table_of("CHR SNP BP A1 OR", "1 rs{row} {one} {a} 1.1")))


def test_a_few_odd_rows_are_marked_and_counted(write, caplog):
    (first, ref, alt), (second, other, _) = SNPS[:2]
    odd = [(first, alt, ref), (second, *sorted(set("ACGT") - {other})[:2]), (9000, "A", "C")]
    with caplog.at_level("INFO", "epibind"):
        variants = placed(write("v", table_of(VCF, RECORD, odd + SNPS)))
    assert variants["note"].to_list() == ["swapped", "mismatch", "mismatch"] + [None] * len(SNPS)
    assert variants["ref", "alt", "scorable"].row(0) == (ref, alt, True)
    assert not variants["scorable"][1]
    assert "2 of 81 variants (2%) have neither allele" in caplog.text
    assert "1 of 81 variants have their second allele" in caplog.text


@pytest.mark.parametrize(
    ("header", "row"),
    [(VCF, "chr1 {one} . {a} {b} . . ."), ("CHR BP A1 A2", "1 {zero} {a} {b}")],
)
def test_many_mean_another_build(header, row, write):
    with pytest.raises(GenomeMismatch, match="variants disagree"):
        placed(write("v", table_of(header, row)))


def test_a_studys_indels_and_gaps(write):
    long, short = TEXT[99:102], TEXT[99]
    text = f"CHR,BP,A1,A2\n1,100,{long},{short}\n1,100,{short},{long}\n1,100,I,D\nNA,NA,A,C\n"
    variants = placed(write("v", text))
    assert variants["ref", "alt", "end"].rows()[:2] == [(long, short, 102)] * 2
    assert variants["note"].to_list() == ["swapped", None, "no usable allele"]


def test_genotypes_say_which_haplotype_carries_each_alt(write):
    rows = ["G,T . . . GT:DP:PS 0/0 2|1:9:77", "G . . . GT 0/0 0/1", "G . . . GT 0/0 ./."]
    text = f"{VCF} FORMAT a b\n" + "".join(f"chr1 5 . A {row}\n" for row in rows)
    path = write("v", text.replace(" ", "\t"))
    assert read_variants(path, "b")["first", "second", "phased", "phase_set"].rows() == [
        (False, True, True, "77"),
        (True, False, True, "77"),
        (False, True, False, None),
        (None, None, False, None),
    ]
    with pytest.raises(InputError, match="several samples"):
        read_variants(path, "")
