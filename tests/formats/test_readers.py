"""Peaks and FASTA, as programs write them and as people save them."""

import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from epibind import AlphabetMismatch, InputError
from epibind.formats.intervals import read_intervals
from epibind.formats.sequences import read_sequences
from epibind.genome.alphabet import METHYL, PLAIN, decode
from epibind.genome.regions import peak_windows

NARROWPEAK = (
    "chr1\t100\t300\ta\t0\t.\t7.5\t-1\t-1\t50\nchr2\t100000\t100400\tb\t0\t.\t9\t-1\t-1\t-1\n"
)
EXPECTED = [("chr1", 100, 300, "a", 7.5, 150), ("chr2", 100000, 100400, "b", 9.0, None)]


def rows(path):
    peaks = read_intervals(path)
    windows = peak_windows(peaks)
    return peaks.select(
        "chrom", "start", "end", windows["name"], windows["signal"], "summit"
    ).rows()


@pytest.mark.parametrize(
    "text",
    [
        NARROWPEAK,
        gzip.compress(NARROWPEAK.encode()),
        "\ufeff" + NARROWPEAK.replace("\n", "\r\n\r\n"),
        NARROWPEAK.replace("\t", ","),
        NARROWPEAK.replace("\t", ";").replace("7.5", "7,5"),
        NARROWPEAK.replace("\t", "   ").rstrip(),
        NARROWPEAK.replace("100000", "1e+05").replace("100400", "100,400"),
        'track name="x"\n# notes\n' + NARROWPEAK + "# end\n",
        "My peaks, 2024\n\nChr,Start,End,Name,Signal,Summit\nchr1,100,300,a,7.5,150\nchr2,100000,100400,b,9,\n",
    ],
)
def test_forms_of_narrowpeak(text, write):
    assert rows(write("peaks", text)) == EXPECTED


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1\t5\t9\n", ("1", 5, 9, "1:5-9", None, None)),
        ("chr1\t5\t6\ts\t12.5\n", ("chr1", 5, 6, "s", 12.5, 5)),
        ("chr1\t5\t90\tx\t3\t+\t10\t80\t0\t1\t85\t0\n", ("chr1", 5, 90, "x", 3, None)),
        ("# MACS\nchr\tstart\tend\tlength\tabs_summit\tpileup\tname\nchr1\t101\t300\t200\t151\t4\tx\n",
         ("chr1", 100, 300, "x", None, 150)),
        ("chr1-1\tchr1\t101\t300\t+\t33.5\n", ("chr1", 100, 300, "chr1-1", 33.5, None)),
    ],
)  # fmt: skip
def test_other_peak_layouts(text, expected, write):
    assert rows(write("peaks", text)) == [expected]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows"),
        ("hello\n", "line 1: expected a contig"),
        (NARROWPEAK + "\nchr1\t5", "line 4: column 3 .* missing"),
        (NARROWPEAK + "chr1\t5\t9\tc\t0", "line 3: .* cut short"),
        (NARROWPEAK.replace("100400", "oops"), "line 2: column 3"),
        (NARROWPEAK.replace("300", "30"), "line 1: the start must"),
        (NARROWPEAK.replace("\t50", "\t500"), "line 1: the summit"),
        (gzip.compress(NARROWPEAK.encode())[:-9], "truncated"),
    ],
)
def test_bad_peaks_are_named(text, message, write):
    with pytest.raises(InputError, match=message):
        read_intervals(write("peaks", text))


@given(st.text('chr19 \t\n,;".-e#>ACM:', max_size=60))
def test_any_text_gives_a_result_or_a_clear_error(tmp_path_factory, text):
    path = tmp_path_factory.mktemp("fuzz") / "input"
    for prefix, read in (
        ("chr1\t1\t9\n", read_intervals),
        (">", lambda p: read_sequences(p, PLAIN)),
    ):
        for content in (text, prefix + text):
            path.write_text(content)
            try:
                outcome = len(read(path)) > 0
            except InputError as error:
                outcome = str(path) in str(error)
            assert outcome


def test_fasta_headers_case_and_wrapping(write):
    text = "Title\n>id: a; peak: 2; signal: 1.5e1\nACgt\n\nnRy\n>a->b other\r\nAC GU\r\n>a\n"
    regions = read_sequences(write("s.fa", text), PLAIN, confirm=True)
    assert regions.table["name", "anchor", "signal"].rows() == [
        ("a", 2, 15.0), ("a->b", None, None), ("a", None, None)
    ]  # fmt: skip
    assert [decode(regions.sequences[row]) for row in range(3)] == ["ACGTNNN", "ACGT", ""]


@pytest.mark.parametrize("text", ["AMHTCG", "amhtcg", "Am1TCG", "AEFTCG", "AmGTCG", "AEGTCG"])
def test_each_convention_for_methylated_letters(text, write):
    path = write("s.fa", f">s\n{text}\n")
    assert decode(read_sequences(path, METHYL).sequences[0]) == "AMHTCG"
    with pytest.raises(AlphabetMismatch, match="--alphabet methyl"):
        read_sequences(path, PLAIN, confirm=True)


def test_protein_is_refused_by_line(write):
    with pytest.raises(InputError, match="line 4: 'L' is not a DNA letter"):
        read_sequences(write("s.fa", ">a Long\nACGT\n>b\nMKVL\n"), PLAIN)
