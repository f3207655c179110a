"""Damage a valid file of each kind. The parser gives a result, or an error that names the file."""

import os
import random
import re

import polars as pl
import pytest
from users_files import twobit

import epibind
from epibind.formats.background import read_frequencies
from epibind.formats.calls import CallFile
from epibind.formats.factor_classes import read_classes
from epibind.formats.intervals import read_intervals
from epibind.formats.manifest import read_manifest, read_mask
from epibind.formats.matrix import MatrixFile
from epibind.formats.multigps import is_design
from epibind.formats.pbm import read_pbm_table
from epibind.formats.reads import open_reads
from epibind.formats.sequences import read_sequences
from epibind.formats.sizes import read_sizes
from epibind.formats.variants import read_variants
from epibind.genome.alphabet import METHYL
from epibind.study import Study

ROUNDS = int(os.environ.get("EPIBIND_FUZZ_ROUNDS", "40"))
TOKENS = [
    *'\t\n\r ,;"#>-+.~/\0é²', "", "0", "-1", "1e400", "1e30", "nan", "NA", "2147483648", "9" * 25,
    "x" * 300, "track", "\n\n", "\t\t",
]  # fmt: skip


def calls(path):
    table = pl.concat(CallFile.open(path).batches())
    assert table.select(pl.col("methylated").is_between(0, "depth").all()).item()


def peaks(path):
    assert read_intervals(path).select(pl.col("start").is_between(0, "end").all()).item()


def reads(path):
    table = pl.concat(open_reads(path, 0, False).batches())
    assert table.select(pl.col("start").is_between(0, "end").all()).item()


def genome(path):
    opened = epibind.load_genome(path, alphabet="methyl")
    for chrom, length in opened.lengths.items():
        assert len(opened.fetch(chrom, 0, length)) == length


def motifs(path):
    for motif in epibind.load_motifs(path):
        assert motif.model.terms.sum(axis=(1, 3)) == pytest.approx(1, abs=0.021)


def matrix(path):
    file = MatrixFile.open(path)
    for names, values in file.batches(file.samples):
        assert values.shape == (len(names), len(file.samples))


def design(path):
    is_design(path)
    assert all(own.reads for own in Study.read(path, ["reads"]).chip_replicates())


SAMPLES = {
    "Bismark": (calls, "chr1\t5\t5\t75\t3\t1\nchr1\t9\t9\t0\t0\t2\n"),
    "bedMethyl": (calls, "track x\n" + "chr1\t5\t6\t.\t4\t+\t5\t6\t0,0,0\t4\t75\n" * 2),
    "bedGraph": (calls, "chr1\t5\t6\t0.5\nchr1\t8\t9\t1\n"),
    "BISCUIT": (calls, "chr1\t5\t6\tC\tCG\tCG\tAACGT\t0.5\t4\n" * 2),
    "narrowPeak": (peaks, "chr1\t100\t300\ta\t0\t.\t7.5\t-1\t-1\t50\n" * 2),
    "named peaks": (peaks, "chr,start,end,abs_summit,name\nchr1,101,300,150,a\nchr2,5,9,7,b\n"),
    "HOMER peaks": (peaks, "p1\tchr1\t101\t300\t+\t33.5\np2\tchr1\t5\t9\t1\t2\n"),
    "BED reads": (reads, "chr1\t5\t40\t.\t0\t+\nchr1\t9\t44\t.\t0\t-\n"),
    "nanopolish": (calls, "chr1\t5\t9\t2\t8\t6\t0.750\tAAAAACGAACGAAAA\n" * 2),
    "wgbstools": (calls, "chr1\t5\t7\t3\t4\nchr1\t9\t11\t2\t7\n"),
    "named calls": (calls, "chr,pos,meth,coverage\nchr1,5,3,4\nchr1,9,2,7\n"),
    "gappedPeak": (peaks, "chr1\t100\t300\ta\t0\t.\t0\t0\t0\t1\t200\t0\t7.5\t9\t8\n" * 2),
    "SEACR": (peaks, "chr1\t100\t300\t7.5\t2\tchr1:150-160\n" * 2),
    "region names": (peaks, ",p\nchr1-100-300,0.1\nchr2:5-9,0.2\n"),
    "SAM": (reads, "@SQ\tSN:1\tLN:90\n" + "r\t99\t1\t5\t30\t9M2D9M\t=\t40\t60\t*\t*\n" * 2),
    "FASTQ": (lambda path: read_sequences(path, METHYL), "@a\nACGT\n+\nIIII\n" * 2),
    "GWAS": (read_variants, "SNP CHR BP A1 A2\nrs1 1 50 A C\nrs2 X 70 GT G\n"),
    "XML": (motifs, '<STREME><motifs><motif id="a" nsites="7"><pos A="0.7" C="0.1" G="0.1" T="0.1"/>'
            "</motif></motifs></STREME>"),
    "BEDPE": (reads, "chr1\t5\t40\tchr1\t90\t120\tr\t9\t+\t-\n" * 2),
    "FASTA": (lambda path: read_sequences(path, METHYL), ">a peak: 2; signal: 1.5\nACMH\n>b\nAm1T\n"),
    "FASTA genome": (genome, ">a\nACmG\nNN\n>b\nAC\n"),
    "2bit": (genome, twobit([("a", "ACNNgt"), ("b", "TTTTN")])),
    "sizes": (read_sizes, "chr1\t500\nchr2\t90\n"),
    "VCF": (read_variants, "##x\n#CHROM\tPOS\tID\tREF\tALT\n1\t5\t.\tC\tT,G\n1\t9\trs1\tA\tAT\n"),
    "CpG list": (read_variants, "cpg,chr,pos\ncg01,1,50\ncg02,2,70\n"),
    "manifest": (read_manifest, "x\nIlmnID,CHR,MAPINFO,Genome_Build\ncg01,1,50,37\ncg02,X,70,37\n"),
    "mask": (read_mask, "probeID\tMASK_general\ncg01\tTRUE\ncg02\tFALSE\n"),
    "matrix": (matrix, "id,a,b\ncg01,0.1,0.2\ncg02,NA,0.9\n"),
    "8-mers": (read_pbm_table, "8-mer\tE-score\nAAAAAAAA\t0.4\nACGTACGT\t-0.1\n"),
    "background": (read_frequencies, "A 0.3\nC 0.2\nG 0.2\nT 0.3\n"),
    "classes": (read_classes, "TF\tCall\nA\tMethylPlus\n"),
    "MEME": (motifs, 'MEME version 5\nALPHABET "x"\nA ~ T\nC ~ G\nm ~ 1\nEND ALPHABET\nMOTIF a\n'
             "letter-probability matrix: w= 1 nsites= 5\n0.5 0 0 0 0.25 0.25\n"),
    "JASPAR": (motifs, ">M1 a\nA [ 8 0 ]\nC [ 1 10 ]\nG [ 1 0 ]\nT [ 0 0 ]\n"),
    "TRANSFAC": (motifs, "AC M1\nP0 A C G T\n01 0 1 1 8 T\n02 9 0 1 0 A\n//\n"),
    "dinucleotides": (motifs, ">m\n" + "1 0 2 3 " * 4 + "\n" + "2 2 1 1 " * 4 + "\n"),
    "sheet": (lambda path: Study.read(path).peak_sets(by_condition=False),
              "factor,condition,peaks,methylation\nT,a,a.x,b.x\nT,a,b.x,\n"),
    "nf-core": (design, "sample,fastq_1,replicate,antibody,control,control_replicate\nW,a.x,1,T,I,1\nI,b.x,1,,,\n"),
    "DiffBind": (design, "SampleID,Tissue,bamReads,bamControl\nA,x,a.x,b.x\nB,y,b.x,\n"),
    "MultiGPS": (design, "a.x\tSignal\tBED\tc\t1\nb.x\tControl\tBED\tc\n"),
}  # fmt: skip


def damaged(sample, rng):
    """One to three fields or bytes replaced, and perhaps the end cut off."""
    if isinstance(sample, bytes):
        parts, tokens = [bytes([byte]) for byte in sample], [b"", b"\0", b"\1", b"\x7f", b"\xff"]
    else:
        parts, tokens = re.split(rb"(\W)", sample.encode()), [token.encode() for token in TOKENS]
    for _ in range(rng.randint(1, 3)):
        parts[rng.randrange(len(parts))] = rng.choice(tokens)
    return b"".join(parts[: rng.randrange(len(parts)) if rng.random() < 0.2 else None])


@pytest.mark.parametrize("kind", SAMPLES)
def test_damage_gives_a_result_or_a_clear_error(kind, write):
    (read, sample), rng = SAMPLES[kind], random.Random(0)
    write("a.x", ""), write("b.x", "")
    read(write("input", sample))
    for _ in range(ROUNDS):
        path = write("input", content := damaged(sample, rng))
        try:
            read(path)
        except Exception as error:
            if not (isinstance(error, epibind.InputError) and str(path) in str(error)):
                pytest.fail(f"{content!r} gave {error!r}")
