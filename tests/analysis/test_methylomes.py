import gzip

import numpy as np
import polars as pl
import pytest
from reference import fasta, random_dna

import epibind
from epibind import GenomeMismatch, InputError
from epibind.formats.calls import CallFile
from epibind.genome.alphabet import decode

rng = np.random.default_rng(0)
TEXT = random_dna(rng, 8000)
CPGS = [at for at in range(len(TEXT)) if TEXT[at : at + 2] == "CG"]
# Per cytosine: position, strand, methylated reads, depth.
READS = [
    (at + minus, "+-"[minus], int(rng.binomial(depth, level)), depth)
    for at in CPGS
    for level in [rng.choice([0.05, 0.9])]
    for minus, depth in enumerate(rng.integers(1, 12, 2).tolist())
]
POOLED = [
    (a[0], ".", a[2] + b[2], a[3] + b[3]) for a, b in zip(READS[::2], READS[1::2], strict=True)
]
BED9 = "chr1\t{p}\t{p1}\t{name}\t{d}\t{s}\t{p}\t{p1}\t255,0,0\t"
MODKIT = "{d}\t{percent:.2f}\t{m}\t{u}\t0\t0\t0\t0\t0"
LAYOUTS = {
    "ENCODE": (BED9 + "{d}\t{percent:.0f}", READS),
    "modkit": (
        BED9.replace("{name}", "h") + MODKIT + "\n" + BED9.replace("{name}", "m") + MODKIT,
        READS,
    ),
    "old modkit": (BED9.replace("{name}", "m") + MODKIT.replace("\t", " "), POOLED),
    "Bismark": ("chr1\t{p1}\t{p1}\t{percent}\t{m}\t{u}", READS),
    "Bismark, zero-based": ("1\t{p}\t{p1}\t{percent}\t{m}\t{u}", READS),
    "Bismark, merged": ("chr1\t{p1}\t{p2}\t{percent}\t{m}\t{u}", POOLED),
    "Bismark report": ("chr1\t{p1}\t{s}\t{m}\t{u}\tCG\tCGA\nchr1\t{p2}\t+\t3\t3\tCHH\tCAA", READS),
    "Bismark report, zero-based": ("chr1\t{p}\t{s}\t{m}\t{u}\tCG\tCGA", READS),
    "MethylDackel": ("chr1\t{p}\t{p2}\t{floor}\t{m}\t{u}", POOLED),
    "methylKit": ("chr1.{p1}\tchr1\t{p1}\t{fr}\t{d}\t{percent:.2f}\t0.00", READS),
    "allc": ("1\t{p1}\t{s}\tCGT\t{m}\t{d}\t1", READS),
    "CGmap": ("chr1\t{base}\t{p1}\tCG\tCG\t{fraction:.2f}\t{m}\t{d}", READS),
    "BISCUIT": ("chr1\t{p}\t{p1}\t{fraction:.3f}\t{d}", READS),
    "pb-CpG-tools": ("chr1\t{p}\t{p1}\t50.0\tTotal\t{d}\t{m}\t{u}\t{percent:.1f}", POOLED),
    "spreadsheet": ("chr1;{p1};{p1};{comma};{m};{u}\r\n;;;;;\r", READS),
}


def calls(template, reads):
    return "".join(
        template.format(
            p=p, p1=p + 1, p2=p + 2, s=s, m=m, d=d, u=d - m, name=".", fraction=m / d, percent=100 * m / d,
            floor=100 * m // d, comma=f"{100 * m / d:.1f}".replace(".", ","), fr="FR"[s == "-"], base="CG"[s == "-"],
        ) + "\n"
        for p, s, m, d in reads
    )  # fmt: skip


BISMARK = calls(*LAYOUTS["Bismark"])


@pytest.fixture
def genome(write):
    return write("genome.fa", fasta([("chr1", TEXT + "N" * 9000)]))


def assert_holds(methylome, pooled):
    position, level, depth = methylome.contigs["chr1"]
    assert position.tolist() == [row[0] for row in pooled]
    assert depth.tolist() == [row[3] for row in pooled]
    np.testing.assert_allclose(level, [row[2] / row[3] for row in pooled], atol=1e-6)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_methylome(layout, genome, write):
    path = write("calls.txt", 'track name="calls"\n' + calls(*LAYOUTS[layout]))
    assert_holds(epibind.methylome(path, genome=genome), POOLED)


def test_order_and_other_contexts_do_not_matter(genome, write):
    taken = {row[0] for row in READS}
    others = [
        (at, ".", 0, 5) for at, letter in enumerate(TEXT) if letter in "CG" and at not in taken
    ]
    rows = READS + others
    mixed = [rows[at] for at in np.random.default_rng(1).permutation(len(rows))]
    assert_holds(
        epibind.methylome(write("cx.cov", calls(LAYOUTS["Bismark"][0], mixed)), genome=genome),
        POOLED,
    )


@pytest.mark.parametrize("scale", [1, 100])
def test_levels_without_depth_are_fractions_or_percentages(scale, genome, write):
    text = "".join(f"chr1\t{p}\t{p + 1}\t{scale * m / d}\n" for p, _, m, d in POOLED)
    table = epibind.methylome(write("levels.bedGraph", text), genome=genome).table
    np.testing.assert_allclose(table["level"], [m / d for _, _, m, d in POOLED], atol=1e-6)
    assert table["depth"].is_null().all()


def test_strands_and_replicates_are_pooled_before_the_depth_filter(genome, write):
    deep, shallow, uncovered = CPGS[:3]
    reads = [(deep, "+", 3, 3), (deep + 1, "-", 2, 2), (shallow + 1, "-", 4, 4)]
    text = (
        calls(LAYOUTS["Bismark"][0], reads) + f"chr1\t{uncovered + 1}\t{uncovered + 1}\t0\t0\t0\n"
    )
    pooled = epibind.methylome(
        [write("a.cov", text), write("b.cov", text)], genome=genome, min_depth=10
    )
    assert pooled.table["position", "depth"].rows() == [(deep, 10), (shallow, 8)]
    levels = pooled.levels_at(pl.Series(["chr1"] * 3), np.array(CPGS[:3]))
    np.testing.assert_equal(levels, [1, np.nan, np.nan])


def test_the_stored_methylome_and_the_exported_genome(genome, write, tmp_path):
    stored, exported = tmp_path / "m.parquet", tmp_path / "m.fa.gz"
    epibind.methylome(
        write("c.cov", BISMARK), genome=genome, output=stored, fasta=exported, cutoff=0.6
    )
    expected = list(TEXT)
    for at, _, methylated, depth in POOLED:
        if methylated / depth >= 0.6:
            expected[at : at + 2] = "MH"
    expected = "".join(expected)
    assert (
        "".join(gzip.decompress(exported.read_bytes()).decode().split()[1:]).rstrip("N") == expected
    )
    assert_holds(epibind.load_methylome(stored), POOLED)
    aliased = epibind.load_genome(
        write("other.fa", fasta([("1", TEXT.lower() + "N" * 9000)])), stored
    )
    for start in range(expected.index("MH") - 2, expected.index("MH") + 3):
        assert decode(aliased.fetch("1", start, start + 2)) == expected[start : start + 2]
    as_iupac = decode(epibind.load_genome(exported).fetch("chr1", 0, len(TEXT)))
    assert as_iupac == expected.replace("MH", "NN")


def test_calls_on_n_do_not_count_against_the_build(genome, write):
    on_n = calls(LAYOUTS["Bismark"][0], [(at, "+", 1, 2) for at in range(8010, 16000, 2)])
    assert_holds(epibind.methylome(write("c.cov", BISMARK + on_n), genome=genome), POOLED)


def test_another_build_is_refused(genome, write, tmp_path):
    path, stored = write("c.cov", BISMARK), tmp_path / "m.parquet"
    epibind.methylome(path, genome=genome, output=stored)
    for text in ("ACGTACG" + TEXT + "N" * 8993, TEXT):
        with pytest.raises(GenomeMismatch, match="build"):
            epibind.load_methylome(stored, write("other.fa", fasta([("chr1", text)])))
    with pytest.raises(GenomeMismatch, match="build"):
        epibind.methylome(path, genome=write("other.fa", fasta([("chr1", "ACGTACG" + TEXT)])))
    with pytest.raises(GenomeMismatch, match="none of its contigs"):
        epibind.methylome(path, genome=write("other.fa", fasta([("chr2", TEXT)])))


@pytest.mark.parametrize(
    ("tail", "message"),
    [
        ("chr1\t70\t70\t50", "line 1001: column 5 .* cut short"),
        ("chr1\t70\t70\t50\t5\t10\n", "line 1001: the read counts do not give the stated level"),
        ("chr1\t70\t70\t50\tfive\t5\n", "line 1001: column 5 .* whole number"),
        (BISMARK.splitlines()[0], "line 1001: this cytosine is listed twice"),
    ],
)
def test_a_bad_row_is_named_by_its_line(tail, message, genome, write):
    head = (BISMARK.splitlines()[:900] + [""] * 1000)[:1000]
    with pytest.raises(InputError, match=message):
        epibind.methylome(write("c.cov", "\n".join([*head, tail])), genome=genome)


def test_real_calls_of_every_layout_are_read(real_data):
    folder = real_data / "formats" / "methylation"
    first_calls = {
        "allc_P0_FB_1.tsv.gz": ("1", 4849999, -1, 12, 13),
        "bismark.cov.gz": ("chr1", 910855, 0, 1, 1),
        "bismark.cytosineReport.txt.gz": ("chr1", 910855, 1, 1, 1),
        "bsseeker2.CGmap.gz": ("chr1", 8274, 1, 3, 3),
        "encode_bedMethyl.bed.gz": ("chr1", 10468, 1, 1, 1),
        "encode_gembs_ENCSR750CPN.bed.gz": ("chr1", 10649, 1, 4, 4),
        "methylKit_test1.myCpG.txt.gz": ("chr21", 9764538, -1, 3, 12),
        "modkit_HG002_chr22.bed.gz": ("chr22", 10510234, 0, 0, 1),
        "modkit_lung_chr20_5mC_5hmC.bed.gz": ("chr20", 9681998, -1, 1, 1),
        "modkit_with_header.bed.gz": ("oligo_1512_adapters", 9, 1, 1, 4),
    }
    for name, expected in first_calls.items():
        assert pl.concat(CallFile.open(folder / name).batches()).row(0)[1:] == expected, name
