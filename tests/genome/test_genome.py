import gzip
import itertools
import os
import pickle
import textwrap
from collections import Counter

import numpy as np
import polars as pl
import pysam
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import fasta, random_dna

from epibind import InputError
from epibind.formats.genome import DecodedFasta, open_genome
from epibind.genome.alphabet import METHYL, N, decode
from epibind.genome.background import Tiles, gc_strata, match_strata, sample_genome
from epibind.genome.intervals import overlap_groups, overlaps_any
from epibind.genome.sequences import Sequences
from epibind.genome.shuffle import shuffle_dinucleotides
from epibind.genome.source import fetch_windows, fingerprint

intervals = st.lists(
    st.tuples(st.sampled_from("ab"), st.integers(0, 60), st.integers(1, 9)), min_size=1
)


def table(rows):
    rows = [(chrom, start, start + length) for chrom, start, length in rows]
    return pl.DataFrame(rows, ["chrom", "start", "end"], orient="row")


def overlap(first, second):
    return first[0] == second[0] and first[1] < second[2] and second[1] < first[2]


@given(intervals, intervals)
def test_overlaps_equal_brute_force(queries, targets):
    queries, targets = table(queries), table(targets)
    expected = [
        any(overlap(query, target) for target in targets.rows()) for query in queries.rows()
    ]
    assert overlaps_any(queries, targets).tolist() == expected


@given(intervals)
def test_groups_are_the_chains_of_overlaps(rows):
    rows = table(rows)
    linked = np.array([[overlap(a, b) for a in rows.rows()] for b in rows.rows()])
    groups = overlap_groups(rows)
    assert ((groups[:, None] == groups) == np.linalg.matrix_power(linked, len(rows))).all()


@given(st.lists(st.text("ACGTMHN", max_size=60), min_size=1), st.integers(0, 99))
def test_shuffles_keep_every_letter_pair(texts, seed):
    shuffled = shuffle_dinucleotides(
        Sequences.from_text(texts, METHYL), np.random.default_rng(seed)
    )
    for row, text in enumerate(texts):
        assert Counter(itertools.pairwise(decode(shuffled[row]))) == Counter(
            itertools.pairwise(text)
        )


def test_shuffles_are_uniform():
    text = "ACAGATCAC"
    pairs = Counter(itertools.pairwise(text))
    possible = {
        "".join(p)
        for p in itertools.permutations(text)
        if Counter(itertools.pairwise(p)) == pairs and p[0] == "A"
    }
    shuffled = shuffle_dinucleotides(Sequences.from_text([text] * 12000), np.random.default_rng(0))
    counts = Counter(decode(shuffled[row]) for row in range(12000))
    assert counts.keys() == possible
    np.testing.assert_allclose(list(counts.values()), 12000 / len(possible), rtol=0.15)


@pytest.fixture
def contigs():
    rng = np.random.default_rng(0)
    return {"chr1": random_dna(rng, 150_000, "ACGTacgt"), "chrM": "ACGTMHRYacgtmh"}


@pytest.mark.parametrize("form", ["plain", "gzip", "indexed", "bgzip", "windows"])
def test_every_form_of_genome_gives_the_same_letters(form, contigs, write, tmp_path):
    text = fasta((f"{name} notes", sequence) for name, sequence in contigs.items())
    path = write(
        "g.fa",
        {"gzip": gzip.compress(text.encode()), "windows": text.replace("\n", "\r\n")}.get(
            form, text
        ),
    )
    if form == "bgzip":
        pysam.tabix_compress(str(path), f"{path}.gz")
        path = tmp_path / "g.fa.gz"
    if form in ("indexed", "bgzip"):
        pysam.faidx(str(path))
    before = set(tmp_path.iterdir())
    genome = open_genome(path)
    assert isinstance(genome, DecodedFasta) != (form in ("indexed", "bgzip"))
    windows = table([("chrM", -2, 20), ("chr1", 149_990, 12), ("chrZ", 0, 3), ("chr1", 5, 10)])
    fetched = fetch_windows(pickle.loads(pickle.dumps(genome)), windows)
    first = contigs["chr1"].upper()
    expected = ["NNACGTNNNNACGTNNNNNN", first[-10:] + "NN", "NNN", first[5:15]]
    assert [decode(fetched[row]) for row in range(4)] == expected
    assert set(tmp_path.iterdir()) == before


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("seed", range(3))
def test_any_windows_of_an_indexed_file_read_as_from_memory(write, newline, seed):
    rng, text = np.random.default_rng(seed), ""
    texts = {f"c{at}": random_dna(rng, rng.choice([1, 7, 60, 61, 40_000])) for at in range(30)}
    for name, letters in texts.items():
        text += newline.join([f">{name}", *textwrap.wrap(letters, rng.choice([1, 7, 60])), ""])
    pysam.faidx(str(path := write("g.fa", text.encode())))
    genome = open_genome(path)
    assert not isinstance(genome, DecodedFasta)
    starts = rng.choice([-5, 0, 1, 6, 7, 59, 60, 39_990], 200)
    windows = table(
        zip(rng.choice(list(texts), 200), starts, rng.integers(0, 99, 200), strict=True)
    )
    expected = [
        ("N" * 5 + texts[chrom]).ljust(end + 5, "N")[start + 5 : end + 5]
        for chrom, start, end in windows["chrom", "start", "end"].rows()
    ]
    fetched = fetch_windows(genome, windows)
    assert [decode(fetched[row]) for row in range(200)] == expected


def test_a_genome_that_is_cut_short_while_open_is_refused(write):
    pysam.faidx(str(path := write("g.fa", ">a\nACGT\nACGT\n")))
    genome = open_genome(path)
    write("g.fa", ">a\nACGT\n")
    with pytest.raises(InputError, match="damaged"):
        genome.fetch("a", 0, 8)


def test_a_stale_index_is_not_trusted(write):
    path = write("g.fa", ">a\nACGT\n>b\nGGGG\n")
    pysam.faidx(str(path))
    write("g.fa", ">a\nACGTAA\n>b\nCCCC\n")
    os.utime(f"{path}.fai")
    assert decode(open_genome(path).fetch("b", 0, 4)) == "CCCC"


def test_a_truncated_genome_is_refused(contigs, write):
    with pytest.raises(InputError, match="truncated"):
        open_genome(write("g.fa.gz", gzip.compress(fasta(contigs.items()).encode())[:-3000]))


def test_the_fingerprint_ignores_case_order_and_aliases(contigs, write):
    renamed = [("MT", contigs["chrM"]), ("1", contigs["chr1"].upper())]
    other = [("chr1", contigs["chr1"][::-1]), ("chrM", contigs["chrM"])]
    prints = [
        fingerprint(open_genome(write("g.fa", fasta(g)))) for g in (contigs.items(), renamed, other)
    ]
    assert prints[0] == prints[1] != prints[2]


def test_drawn_windows_avoid_peaks_and_match_their_gc(cell):
    rng = np.random.default_rng(0)
    tiles = Tiles(sample_genome(cell.genome, cell.peaks, 10**7, rng), 250)
    wanted = gc_strata(fetch_windows(cell.genome, cell.peaks).composition)
    chosen = match_strata(wanted, gc_strata(tiles.composition), rng)
    met = chosen[chosen >= 0]
    windows, drawn = tiles.windows[met], tiles.take(met, 250)
    assert len(met) > 0.95 * len(wanted)
    assert not overlaps_any(windows, cell.peaks).any()
    assert len(set(overlap_groups(windows))) == len(met)
    assert (fetch_windows(cell.genome, windows).letters == drawn.letters).all()
    assert (gc_strata(drawn.composition) == wanted[chosen >= 0]).all()
    assert not drawn.composition[:, N].any()
