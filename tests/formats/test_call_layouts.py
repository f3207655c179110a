"""One methylome, as each program writes it. No count exceeds 100, so none gives its column away."""

import re

import numpy as np
import polars as pl
import pytest
from reference import random_dna

import epibind
from epibind import InputError
from epibind.genome.alphabet import PLAIN
from epibind.genome.source import MemoryGenome

RNG = np.random.default_rng(0)
TEXT = random_dna(RNG, 12_000)
GENOME = MemoryGenome({"chr1": PLAIN.encode(TEXT.encode())})
CPGS = [match.start() for match in re.finditer("CG", TEXT) if 5 <= match.start() < len(TEXT) - 7]
DEPTHS = RNG.integers(10, 40, len(CPGS))
METHYLATED = RNG.binomial(DEPTHS, np.where(np.array(CPGS) // 1000 % 4 == 0, 0.03, 0.9))
CALLS = list(zip(CPGS, METHYLATED.tolist(), DEPTHS.tolist(), strict=True))

NANOPOLISH = (
    "chromosome start end num_motifs_in_group called_sites called_sites_methylated "
    "methylated_frequency group_sequence"
)
BSMAP = "chr pos strand context ratio eff_CT_count C_count CT_count rev_G_count rev_GA_count CI_lower CI_upper"
MODKIT = "chr1 {zero} {one} m {n} + {zero} {one} 255,0,0 {n} {percent:.2f} {m} {u} 0 0 0 0 0"
BED = "chr1 {zero} {one}"
LAYOUTS = [
    ("nanopolish", NANOPOLISH, "chr1 {zero} {zero} 1 {n} {m} {level:.3f} split-group"),
    ("nanopolish", NANOPOLISH.replace("motifs", "cpgs"), "chr1 {zero} {zero} 1 {n} {m} {level:.3f} AACGT"),
    ("nanopolish", "", "chr1 {zero} {zero} 1 {n} {m} {level:.3f} split-group"),
    ("wgbstools", "", "chr1 {zero} {two} {m} {n}"),
    ("DSS", "chr pos N X", "chr1 {one} {n} {m}"),
    ("DSS", "", "chr1 {one} {n} {m}"),
    ("BSMAP", BSMAP,
     "chr1 {one} + CG {level:.3f} {n}.00 {m} {n} NA NA 0.1 0.9\nchr1 {two} - CHH 1.000 2.50 3 3 5 6 0 1"),
    ("BSMAP", "", "chr1 {one} + {around} {level:.3f} {n}.00 {m} {n} 4 4 0.1 0.9"),
    ("BSMAP", "chr pos strand context ratio total_C methy_C CI_lower CI_upper",
     "chr1 {one} + {around} {level:.3f} {n} {m} 0.1 0.9"),
    ("dnmtools", "#DNMTOOLS 1.4\n#chr1 12000\n#", "chr1 {zero} + CpG {level:g} {n}\nchr1 {one} - CpGx 0 9"),
    ("BISCUIT", "", f"{BED} {{percent:.0f}} {{n}}"),
    ("first of 2", "", f"{BED} {{level:.3f}} {{n}} 0.500 2"),
    ("first of 4", "", f"{BED} {{level:.3f}} {{n}} . 0 1.000 7 0.000 3"),
    ("first of 2", "", f"{BED} {{percent:.0f}} {{m}} {{u}} 50 1 1"),
    ("first of 2", "", "chr1 {zero} {two} {level:.3f} {n} C:0.5:2,G:.:0 . 0 C:.:0,G:.:0"),
    ("first of 2", "", f"{BED} C CG CG {{around}} {{level:.3f}} {{n}} 0.500 2"),
    ("modkit", "", MODKIT),
    ("meth as methylated", "chrom start end meth unmeth", f"{BED} {{m}} {{u}}"),
    ("coverage as depth", "chrom start end coverage methylated_reads", f"{BED} {{n}} {{m}}"),
    ("beta as level", "id position chromosome depth beta", "x {one} chr1 {n} {level:.4f}"),
    ("numCs as methylated", "chr start end strand coverage numCs numTs", "chr1 {one} {one} + {n} {m} {u}"),
]  # fmt: skip


def table_of(header, template, calls=CALLS):
    rows = (
        template.format(
            zero=at, one=at + 1, two=at + 2, m=m, n=n, u=n - m, level=m / n, percent=100 * m / n,
            around=TEXT[at - 2 : at + 3],
        )
        for at, m, n in calls
    )  # fmt: skip
    return "\n".join([header, *rows]).replace(" ", "\t")


def assert_right(methylome, calls=CALLS):
    positions, methylated, depths = np.array(calls).T
    table = methylome.table
    assert (table["position"].to_list(), table["depth"].to_list()) == ([*positions], [*depths])
    np.testing.assert_allclose(table["level"], methylated / depths, atol=1e-6)


@pytest.mark.parametrize(("name", "header", "row"), LAYOUTS)
def test_every_layout_gives_the_same_methylome(name, header, row, write):
    methylome = epibind.methylome(write("calls", table_of(header, row)), genome=GENOME)
    assert_right(methylome)
    assert name in methylome.notes[0]


def test_calls_as_a_frame_as_parquet_and_stored(tmp_path):
    frame = pl.DataFrame(CALLS, ["start", "methylated", "depth"], orient="row")
    frame.insert_column(0, pl.lit("chr1").alias("chrom")).write_parquet(tmp_path / "calls")
    for calls in (frame, frame.to_pandas(), tmp_path / "calls"):
        assert_right(epibind.methylome(calls, genome=GENOME, output=tmp_path / "a.parquet"))
    pooled = epibind.load_methylome([tmp_path / "a.parquet", tmp_path / "calls"], GENOME)
    assert_right(pooled, [(at, 2 * m, 2 * n) for at, m, n in CALLS])


def test_nanopolishs_groups_give_each_of_their_cpgs_the_level(write):
    groups = np.split(CPGS, np.flatnonzero(np.diff(CPGS) > 10) + 1)
    rows, expected = [NANOPOLISH], []
    for group, (_, m, n) in zip(groups, CALLS, strict=False):
        size, bases = len(group), TEXT[group[0] - 5 : group[-1] + 6]
        rows.append(f"chr1 {group[0]} {group[-1]} {size} {size * n} {size * m} {m / n:.3f} {bases}")
        expected += [(at, m, n) for at in group]
    at, m, n = expected[-1]  # a read that starts within a group makes another
    rows.append(f"chr1 {at} {at} 1 1 1 1.000 AAAAACGAAAA")
    expected[-1] = (at, m + 1, n + 1)
    assert_right(epibind.methylome(write("calls", "\n".join(rows)), genome=GENOME), expected)


def test_modkits_rows_for_miscalled_bases_are_set_aside_and_counted(write):
    strays = [(at, 0, 1) for at in range(3, 11_000, 9) if "CG" not in TEXT[at - 1 : at + 2]]
    path = write("calls", table_of("", MODKIT, sorted(CALLS + strays)))
    assert_right(methylome := epibind.methylome(path, genome=GENOME))
    assert f"{len(strays):,} on N or outside CpGs" in methylome.notes[0]


@pytest.mark.parametrize(
    ("header", "row", "message"),
    [
        ('track description="s CpG methylation counts"', f"{BED} {{n}}", "holds no levels|numbers of reads"),
        ("", f"{BED} {{n}}", "numbers of reads"),
        ("chrom start end coverage", f"{BED} {{n}}", "expected methylation calls"),
        ("", f"{BED} {{m}} {{u}}", "from 0 to the depth"),
        ("", f"{BED} {{n}} {{m}}", "from 0 to the depth"),
        ("", f"{BED} 1 {{n}}", r"may be wgbstools \(.*; or BISCUIT"),
        ("chromosome strand start end read_name log_lik_ratio", "chr1 + {zero} {zero} r 2.5", "single reads"),
    ],
)  # fmt: skip
def test_what_is_no_level_or_may_not_be_is_refused(header, row, message, write):
    with pytest.raises(InputError, match=message):
        epibind.methylome(write("calls", table_of(header, row)), genome=GENOME)


@pytest.mark.parametrize("row", ["chr1 {one} {one} {percent} {m} {u}", f"{BED} {{percent}}"])
def test_a_file_without_its_unmethylated_cpgs_needs_a_flag(row, write):
    kept = [(at, m, n) for at, m, n in CALLS if m]
    path = write("calls", table_of("", row, kept))
    with pytest.raises(InputError, match="--methylated-only"):
        epibind.methylome(path, genome=GENOME)
    methylome = epibind.methylome(path, genome=GENOME, methylated_only=True)
    assert len(methylome) == len(kept)
    assert "lists only methylated CpGs" in methylome.notes[1]


def test_real_calls_without_their_zeros_are_refused(real_data, tmp_path):
    path = real_data / "hg19" / "IMR90_WGBS_chr22_part.cov.gz"
    calls = pl.read_csv(path, separator="\t", has_header=False, n_rows=20_000, infer_schema=False)
    calls.filter(calls[:, 4] != "0").write_csv(tmp_path / "mc", include_header=False)
    with pytest.raises(InputError, match="leaves out the unmethylated"):
        epibind.methylome(tmp_path / "mc", genome=real_data / "hg19" / "chr22_partial.fa.gz")
