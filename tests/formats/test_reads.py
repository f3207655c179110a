import itertools

import numpy as np
import pysam
import pytest
from hypothesis import given
from hypothesis import strategies as st

from epibind import InputError
from epibind.formats.reads import open_reads
from epibind.formats.sizes import read_sizes
from epibind.study import Study

CIGARS = ("30M", "5S25M", "10M4D20M", "10M5I15M", "10M100N20M")
ALIGNMENTS = st.tuples(
    st.integers(0, 9000),
    st.sampled_from(CIGARS),
    st.sampled_from([0, 16, 256, 1024, 2064, 512]),
    st.integers(0, 40),
)


def positions(path):
    """Each read's 5' end, or each pair's middle, by strand."""
    source, strands = open_reads(path, 10, False), [[], []]
    for batch in source.batches():
        for start, end, reverse, paired in batch["start", "end", "reverse", "paired"].iter_rows():
            middle = (start + end - reverse) // 2
            strands[reverse].append(middle if paired else end - 1 if reverse else start)
    return [sorted(strand) for strand in strands]


def write_alignments(path, rows, mode="wb"):
    with pysam.AlignmentFile(
        path, mode, reference_names=["1"], reference_lengths=[1_000_000]
    ) as file:
        for start, cigar, flag, mapq, span in rows:
            line = f"r\t{flag}\t1\t{start + 1}\t{mapq}\t{cigar}\t=\t1\t{span}\t{'A' * 30}\t*"
            file.write(pysam.AlignedSegment.fromstring(line, file.header))
    return path


@given(st.lists(ALIGNMENTS), st.sampled_from(["wb", "w"]))
def test_alignments_give_the_ends_that_pysam_does(tmp_path_factory, rows, mode):
    path = tmp_path_factory.getbasetemp() / "reads"
    write_alignments(path, [(*row, 0) for row in [(5, "30M", 0, 30), *rows]], mode)
    with pysam.AlignmentFile(path) as file:
        kept = [read for read in file if read.flag in (0, 16) and read.mapping_quality >= 10]
    assert positions(path) == [
        sorted(read.reference_start for read in kept if read.is_forward),
        sorted(read.reference_end - 1 for read in kept if read.is_reverse),
    ]


def test_every_layout_of_a_pair_gives_its_middle_once(tmp_path, write):
    files = [
        write_alignments(tmp_path / "a", [(100, "30M", 99, 30, 200), (270, "30M", 147, 30, -200)]),
        write("b", "chr1\t100\t130\tchr1\t270\t300\tr\t30\t+\t-\n"),
        write("c", "chr1\t100\t300\n"),
    ]
    assert [positions(file) for file in files] == [[[200], []]] * 3


def test_bed_and_scidx_give_five_prime_ends(write):
    bed = write("a", "chr1\t99\t130\t.\t0\t+\n" * 2 + "chr1\t170\t200\t.\t0\t-\n")
    scidx = write("b", "chrom\tindex\tforward\treverse\nchr1\t100\t2\t0\nchr1\t200\t0\t1\n")
    assert positions(bed) == positions(scidx) == [[99, 99], [199]]


def test_cram_needs_no_reference(real_data):
    path = real_data / "formats" / "reads" / "yeast_atac_chrII.cram"
    with pysam.AlignmentFile(
        path, reference_filename=str(real_data / "yeast" / "sacCer3.fa.gz")
    ) as file:
        kept = [
            r
            for r in file
            if r.is_proper_pair and r.is_read1 and r.mapping_quality >= 10 and not r.flag & 0xF04
        ]
    middles = [
        min(r.reference_start, r.next_reference_start) + abs(r.template_length) // 2 for r in kept
    ]
    ours = np.sort(np.concatenate(positions(path)))
    assert np.median(np.abs(ours - np.sort(middles))) <= 1


def test_the_narrowest_control_is_used(write):
    for name in "abcxyz":
        write(name, "")
    rows = [
        "a Signal BED A 1",
        "b Signal BED A 2",
        "c Signal BED B 1",
        "x Control BED A 1",
        "y Control BED A",
        "z Control BED",
    ]
    multigps = write("design", "\n".join(rows).replace(" ", "\t"))
    sheet = write("sheet", "Condition;Reads;Control\nA;a;x\n\nA;b;y\nB;c;z\n")
    for path in (multigps, sheet):
        found = [
            (own.name, [file.name for file in own.controls])
            for own in Study.read(path, ["reads"]).chip_replicates()
        ]
        assert found == [("A_1", ["x"]), ("A_2", ["y"]), ("B_1", ["z"])]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no rows"),
        ("chr1\t1\t30\t.\t0\t+\n" * 3 + "chr1\t5\t3", "line 4"),
        ("scaffold\t1\t30\t.\t0\t+\n", "scaffold"),
        ("chr1\t2000000\t2000030\t.\t0\t+\n", "genome build"),
        ("condition,reads\na,absent.bam\n", "absent.bam"),
        ("condition,reads\na,whole\n,sizes\n", "condition is empty"),
        ("sample,replicate,reads\nwt,1,whole\nko,1,sizes\n", "Add a condition column"),
        (None, "truncated"),
    ],
)
def test_bad_reads_stop_the_run_with_their_cause(text, cause, tmp_path, write, run):
    whole = write_alignments(tmp_path / "whole", [(at, "30M", 0, 30, 0) for at in range(5000)])
    reads = write("reads", whole.read_bytes()[:-200] if text is None else text)
    status, _, errors = run(
        "call-peaks", reads, "--genome", write("sizes", "chr1\t1000000\n"), "-o", tmp_path / "out"
    )
    assert (status, cause in errors) == (1, True)
    assert not (tmp_path / "out").exists()


def test_a_bad_first_size_is_not_taken_for_a_title(write):
    assert read_sizes(write("sizes", "Sizes of hg19\nchr1\t90\n")) == {"chr1": 90}
    with pytest.raises(InputError, match="line 1"):
        read_sizes(write("sizes", "chr1\tn/a\nchr2\t90\nchr3\t80\n"))


@pytest.mark.parametrize("header", ["", "@PG\tID:x\n@SQ\tSN:1\tLN:9000\n", "@CO\tby a sequencer\n"])
def test_sam_starts_with_any_header_or_none(header, write, caplog):
    rows = ["r 0 1 100 30 5S25M * 0 0 * *", "r 16 1 171 30 10M5D15M * 0 0 * *"]
    rows += ["r 4 * 0 0 * * 0 0 * *", "r 0 1 9 3 30M * 0 0 * *"]
    with caplog.at_level("INFO", "epibind"):
        assert positions(write("r", header + "\n".join(rows).replace(" ", "\t"))) == [[99], [199]]
    assert "2 of 4 reads or pairs (50%)" in caplog.text
    assert "1 unmapped or failed, 1 below --min-mapq" in caplog.text


def test_cram_with_scaffolds_needs_no_reference_and_writes_nothing(tmp_path, write):
    """Sparse contigs share a slice, for which htslib loads the reference."""
    names = [f"scaffold{number}" for number in range(6)]
    genome = write("g.fa", "".join(f">{name}\n{'ACGT' * 500}\n" for name in names))
    header = {"HD": {"SO": "coordinate"}, "SQ": [{"SN": name, "LN": 2000} for name in names]}
    with pysam.AlignmentFile(
        tmp_path / "r.cram", "wc", header=header, reference_filename=str(genome)
    ) as file:
        for name, start in itertools.product(names, (100, 200)):
            line = f"r\t16\t{name}\t{start + 1}\t40\t10M2D10M\t*\t0\t0\t{'ACGT' * 5}\t*"
            file.write(pysam.AlignedSegment.fromstring(line, file.header))
    for path in tmp_path.glob("g.fa*"):
        path.unlink()
    assert positions(tmp_path / "r.cram") == [[], [121] * 6 + [221] * 6]
    assert [path.name for path in tmp_path.iterdir()] == ["r.cram"]


@pytest.mark.parametrize(
    ("name", "score", "varied", "paired"),
    [
        ("AAACGAAAGCGCAATG-1", 30, False, True),
        ("liver#AAACGAAAGCGCAATG", 2, True, True),
        ("{row}_{row}_7", 1, True, True),
        ("cell{cell}", 1, False, True),
        ("SRR1.{row}", 42, True, False),
        ("U{cell}", 0, False, False),
        ("N", 1000, False, False),
    ],
)
def test_six_columns_are_fragments_whatever_their_barcodes(name, score, varied, paired, write):
    rows = (
        f"chr1\t{row}\t{row + 50 + 7 * row * varied}\t{name}\t{score}\t+\n".format(
            row=row, cell=row % 5
        )
        for row in range(40)
    )
    source = open_reads(write("reads", "".join(rows)), 10, False)
    assert next(source.batches())["paired"].unique().to_list() == [paired]
    assert source.has_barcodes == paired


def test_a_count_beyond_any_library_is_refused_before_it_takes_memory(write):
    with pytest.raises(InputError, match="line 2: a base can have"):
        positions(write("r", "chrom\tindex\tforward\treverse\nchr1\t100\t300000000\t0\n"))
