"""Mistakes that would give a plausible, wrong result. Each is corrected or refused."""

import gzip
import os

import numpy as np
import polars as pl
import pysam
import pytest
from reference import fasta, random_dna
from users_files import bgzipped, write_track

import epibind
from epibind import AlphabetMismatch, GenomeMismatch, InputError
from epibind.formats.intervals import read_intervals
from epibind.genome.alphabet import decode
from epibind.genome.regions import peak_windows

TEXT = random_dna(np.random.default_rng(1), 6000)
CPGS = [at for at in range(len(TEXT)) if TEXT[at : at + 2] == "CG"]
COV = "chr1\t{one}\t{one}\t75\t3\t1"
SITES = pl.DataFrame({"chrom": "chr1", "start": CPGS[:2], "end": [at + 1 for at in CPGS[:2]]})


def rows(template, cpgs=CPGS):
    return "".join(template.format(zero=at, one=at + 1, two=at + 2) + "\n" for at in cpgs)


@pytest.fixture
def genome(write):
    return write("genome.fa", fasta([("chr1", TEXT), ("chrM", "AACGTT")]))


@pytest.fixture
def pooled(genome, write):
    return lambda text: epibind.methylome(write("calls", text), genome=genome)


def assert_all(methylome, level, depth, cpgs=CPGS):
    table = methylome.table.filter(chrom="chr1")
    assert table["position"].to_list() == cpgs
    assert table["level", "depth"].unique().rows() == [(pytest.approx(level), depth)]


def test_contig_names_are_matched_counted_or_refused(pooled):
    methylome = pooled(rows(COV[3:]) + "MT\t3\t3\t0\t0\t5\nlambda\t3\t3\t0\t0\t5\n")
    assert list(methylome.contigs) == ["chr1", "chrM"]
    assert f"{len(CPGS) + 1} calls used; 1 on other contigs" in methylome.notes[0]
    with pytest.raises(GenomeMismatch, match="none of its contigs"):
        pooled(rows(COV.replace("chr1", "NC_000001.11")))


def test_the_wrong_build_is_refused(pooled, genome, write, tmp_path):
    with pytest.raises(GenomeMismatch, match="fall on a CpG"):
        pooled(rows(COV, [at + 17 for at in CPGS]))
    epibind.methylome(write("c", rows(COV)), genome=genome, output=tmp_path / "m.parquet")
    with pytest.raises(GenomeMismatch, match="6,000 bases"):
        epibind.load_methylome(tmp_path / "m.parquet", write("g", fasta([("1", TEXT + "A")])))
    with pytest.raises(GenomeMismatch, match="past the end"):
        epibind.score("jaspar:CTCF", write("p", "chr1\t7000\t7200\n"), genome=genome)


def test_an_off_by_one_is_settled_by_the_genome_or_asked_about(pooled, write):
    assert_all(pooled(rows("chr1\t{zero}\t+\t3\t1\tCG\tCGA")), 0.75, 4)
    assert_all(pooled(rows("chr1\t{two}\t+\t3\t1\tCG\tCGA")), 0.75, 4)
    assert_all(pooled(merged := rows("chr1\t{one}\t{two}\t75\t3\t1")), 0.75, 4)
    with pytest.raises(InputError, match="from 0 or from 1"):
        epibind.load_methylome(write("c", merged))


def test_percentages_and_fractions_are_told_by_counts_or_the_whole_file(pooled):
    assert_all(pooled(rows(COV.replace("75", "0.75"))), 0.75, 4)
    assert_all(pooled(rows("chr1\t{one}\t{one}\t1\t1\t99")), 0.01, 100)
    low = rows("chr1\t{zero}\t{one}\t1", CPGS[:-1])
    assert_all(pooled(low), 1, None, CPGS[:-1])
    levels = pooled(low + rows("chr1\t{zero}\t{one}\t2", CPGS[-1:])).table["level"]
    assert (levels[0], levels[-1]) == pytest.approx((0.01, 0.02))


def test_coverage_is_not_taken_for_unmethylated_reads(pooled):
    assert_all(pooled(rows("chr1\t{one}\t+\tCGA\t3\t4\t1")), 0.75, 4)
    with pytest.raises(InputError, match="line 1: the read counts do not give the stated level"):
        pooled(rows("chr1\t{one}\t{one}\t75\t3\t4"))


def test_uncovered_cpgs_stay_missing_and_are_counted(pooled, genome, tmp_path):
    bed = "chr1\t{zero}\t{one}\t.\t0\t+\t{zero}\t{one}\t0,0,0\t"
    track = write_track(tmp_path / "m.bw", len(TEXT), [(at, at + 1, 75) for at in CPGS[1:]])
    for methylome in (
        pooled(rows(bed + "0\t0", CPGS[:1]) + rows(bed + "20\t75", CPGS[1:])),
        epibind.methylome(track, genome=genome),
    ):
        scores = epibind.methyl_score(SITES, methylation=methylome)
        assert scores["methyl_score"].to_list() == [None, 0.25]
        assert "1 CpGs of these contigs (0%) have no call" in methylome.notes[1]


def test_split_strands_are_added_up_at_the_c_even_if_alone(pooled, write):
    minus = rows("chr1\t{two}\t-\t0\t4\tCG\tCGA")
    assert_all(pooled(rows("chr1\t{one}\t+\t6\t0\tCG\tCGA") + minus), 0.6, 10)
    assert_all(pooled(minus), 0, 4)
    apart = [write(end, rows(COV.replace("one", end), CPGS[::9])) for end in ("one", "two")]
    with pytest.raises(InputError, match="different strands"):
        epibind.load_methylome(apart)


def test_5hmc_and_other_contexts_are_left_out_and_duplicates_refused(pooled):
    modkit = "chr1\t{zero}\t{one}\tCODE\t4\t+\t{zero}\t{one}\t0,0,0\t4\tREADS\t0\t0\t0\t0\n"
    both = modkit.replace("CODE", "h,CG,0").replace("READS", "75\t3\t0\t1")
    both += modkit.replace("CODE", "m,CG,0").replace("READS", "25\t1\t0\t3")
    assert_all(pooled(rows(both)), 0.25, 4)
    assert_all(
        pooled(rows("chr1\t{one}\t+\t3\t1\tCG\tCGA\nchr1\t{two}\t-\t9\t0\tCHH\tCAA")), 0.75, 4
    )
    with pytest.raises(InputError, match="listed twice"):
        pooled(rows(COV) * 2)


def array_scores(write, probes, matrix):
    places = "".join(f"{probe},chr1,{CPGS[cpg] + 1}\n" for probe, cpg in probes.items())
    manifest = write("manifest.csv", "IlmnID,CHR,MAPINFO\n" + places)
    table = epibind.methyl_score(SITES, methylation=write("m.csv", matrix), manifest=manifest)
    return table["methyl_score"].to_list()


def test_m_values_are_not_taken_for_betas(write):
    probes = {"cg01": 0, "cg02": 1}
    assert array_scores(write, probes, "id,s\ncg01,-2\ncg02,0\n") == pytest.approx([0.8, 0.5])
    with pytest.raises(InputError, match="neither betas nor M-values"):
        array_scores(write, probes, "id,s\ncg01,5000\ncg02,200\n")


def test_epic_v2_replicates_are_joined_by_full_name_and_then_averaged(write, caplog):
    probes = {"cg01_TC11": 0, "cg01_TC12": 0, "cg01_BC21": 1}
    matrix = "id,s\ncg01_TC11,0.1\ncg01_TC12,0.3\ncg01_BC21,0.9\ncg01_TC13,1\n"
    with caplog.at_level("INFO", "epibind"):
        assert array_scores(write, probes, matrix) == pytest.approx([0.8, 0.1])
    assert "3 of 4 probes" in caplog.text


def test_methylated_letters_need_a_declared_alphabet(write):
    def letters(text, alphabet):
        genome = epibind.load_genome(write("g.fa", f">a\n{text}\n"), alphabet=alphabet)
        return decode(genome.fetch("a", 0, len(text)))

    assert (letters("AMHT", None), letters("AMHT", "methyl")) == ("ANNT", "AMHT")
    with pytest.raises(AlphabetMismatch, match="look methylated"):
        epibind.score("jaspar:CTCF", write("s.fa", ">a\nAMHT\n"))
    for text in ("Am1Ah2T", "AmGAhGT"):  # upper-cased, 5hmC would pass for the G opposite 5mC
        with pytest.raises(AlphabetMismatch, match="line 2: this holds Cytomod's letters for 5hmC"):
            epibind.discover(write("s.fa", f">a\n{text}\n"), alphabet="methyl")


def test_transposed_and_log_odds_matrices_are_recognised(write):
    def read(matrix):
        text = "".join(" ".join(map(str, row)) + "\n" for row in matrix)
        return epibind.load_motifs(write("m", ">m\n" + text))[0].frequencies

    frequencies = np.random.default_rng(0).dirichlet(np.ones(4), 6)
    for matrix in (frequencies, 100 * frequencies, np.log(4 * frequencies)):
        np.testing.assert_allclose([read(matrix), read(matrix.T)], [frequencies] * 2)
    np.testing.assert_allclose(read(frequencies[:4].T), frequencies[:4])
    with pytest.raises(InputError, match="rows may be letters or positions"):
        read(np.eye(4) * 6 + 1)


def test_coordinates_in_fasta_headers_are_never_relied_on(write, genome):
    text = "AAATGACGTCATTT"
    records = write("s.fa", fasta([("chr1:100-114", text), ("chr1:101-114", text)]))
    hits = epibind.scan("jaspar:CREB1", records).table
    assert hits["chrom", "start"].unique().sort("chrom").rows() == [
        ("chr1:100-114", 3),
        ("chr1:101-114", 3),
    ]
    with pytest.raises(InputError, match="FASTA has no coordinates"):
        epibind.discover(records, genome=genome, methylation=write("c", rows(COV)))


def test_a_missing_summit_is_the_middle_and_is_mentioned(write, genome, run, tmp_path):
    peak = "chr1\t{}\t{}\t.\t0\t.\t5\t-1\t-1\t-1\n"
    peaks = write("p", "".join(peak.format(at, at + 100) for at in range(200, 5800, 400)))
    assert peak_windows(read_intervals(peaks))["start", "end"].row(0) == (150, 350)
    assert (
        "14 have no summit" in run("discover", peaks, "--genome", genome, "-o", tmp_path / "o")[2]
    )


def test_truncated_files_and_stale_indices_are_caught(pooled, genome, write):
    whole = bgzipped(write("c", rows(COV))).read_bytes()
    for cut in (gzip.compress(rows(COV).encode())[:-4], whole[:-28]):
        with pytest.raises(InputError, match="truncated"):
            pooled(cut)
    pysam.faidx(str(genome))
    opened = epibind.load_genome(genome)
    genome.write_text(fasta([("chr1", TEXT[5:]), ("chrM", "TTTTTAACGTT")]))
    os.utime(f"{genome}.fai", (0, 0))
    assert epibind.load_genome(genome).lengths == {"chr1": 5995, "chrM": 11}
    genome.write_text(fasta([("chr1", TEXT[:50])]))
    with pytest.raises(InputError, match="index is stale"):
        opened.fetch("chr1", 0, 6000)
