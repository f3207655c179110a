"""One set of sequences, in each form that holds one."""

import gzip
from functools import partial

import pandas as pd
import pytest

from epibind import InputError
from epibind.commands.shared.inputs import load_regions
from epibind.formats import sequences, text
from epibind.formats.fasta import fasta_pieces
from epibind.genome.alphabet import decode
from epibind.genome.regions import whole_peaks

TEXTS = ["ACGTACGTAC", "GGGNNTTTAA", "TTGACGTCAT"]
FASTQ = "".join(f"@r{at} 1:N\n{bases}\n+\n>@IIIIIIII\n" for at, bases in enumerate(TEXTS))


def load(given, genome=None, **options):
    return load_regions(given, genome, None, None, whole_peaks, **options)


def texts_of(regions):
    return [decode(regions.sequences[row]) for row in range(len(regions))]


@pytest.mark.parametrize(
    ("content", "first"),
    [(FASTQ, "r0"), (gzip.compress(FASTQ.encode()), "r0"), ("\r\n".join(TEXTS), "line1")],
)
def test_fastq_and_bare_lines_in_chunks_of_any_size(content, first, write, monkeypatch):
    monkeypatch.setattr(sequences, "line_chunks", partial(text.line_chunks, size=7))
    regions = load(write("s", content))
    assert (texts_of(regions), regions.table["name"][0]) == (TEXTS, first)


@pytest.mark.parametrize("form", [list, tuple, pd.Series, lambda texts: dict(zip("abc", texts))])  # noqa: B905
def test_sequences_in_memory(form):
    assert texts_of(load(form([bases.lower() for bases in TEXTS]))) == TEXTS


def test_several_files_of_peaks_are_not_taken_for_sequences(write):
    genome, peaks = write("g.fa", f">1\n{''.join(TEXTS)}\n"), write("p.bed", "1\t10\t20\n")
    assert texts_of(load([peaks, str(peaks)], genome)) == [TEXTS[1]] * 2


@pytest.mark.parametrize(
    ("content", "message"),
    [(FASTQ[:-5], "line 9: expected FASTQ"), (FASTQ.replace("NN", "LL"), "line 6: 'L' is not")],
)
def test_bad_fastq_is_refused_by_line(content, message, write):
    with pytest.raises(InputError, match=message):
        load(write("s", content))


def test_a_name_from_bedtools_states_no_summit(write):
    assert load(write("s", ">peak::chr1:100-104(+)\nACGT\n")).table["anchor"].to_list() == [None]


def test_a_chromosome_on_one_line_is_read_in_pieces(write, monkeypatch):
    monkeypatch.setattr(text, "CHUNK_BYTES", 1000)
    path = write("g.fa", ">a\n" + "ACGTTGCA" * 300_000 + "\n>b\nAC\n")
    assert max(len(letters) for _, letters in fasta_pieces(path)) < 1_100_000
    assert texts_of(load(path, any_length=True)) == ["ACGTTGCA" * 300_000, "AC"]


def test_a_genome_is_no_set_of_peaks(write):
    genome = write("g.fa", ">a\nACGT\n>b\n" + ("ACGTTGCA" * 10 + "\n") * 30_000)
    for peaks in (genome, write("p.bed", "b\t0\t2400000\n")):
        with pytest.raises(InputError, match="looks like a genome"):
            load(peaks, genome)
        assert load(peaks, genome, any_length=True).sequences.lengths[-1] == 2_400_000
