"""Files that other programs write, read as they are."""

import gzip
import itertools
import os
import re

import numpy as np
import pysam
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import fasta, random_dna
from simulated_reads import LENGTH, reads_around, write_bed
from users_files import bgzipped, twobit, write_track

import epibind
from epibind import InputError
from epibind.formats.background import read_frequencies
from epibind.formats.intervals import read_intervals
from epibind.formats.manifest import read_mask
from epibind.formats.multigps import is_design
from epibind.formats.pbm import is_pbm_table
from epibind.formats.sheet import read_sheet
from epibind.formats.text import line_chunks
from epibind.genome.alphabet import PLAIN, decode
from epibind.study import Study

TEXT = random_dna(np.random.default_rng(2), 5000)
CPGS = [at for at in range(len(TEXT)) if TEXT[at : at + 2] == "CG"]
LEVELS = np.random.default_rng(2).integers(0, 5, len(CPGS)) / 4


@pytest.fixture
def genome(write):
    return write("genome.2bit", twobit([("chr1", TEXT)]))


@given(st.lists(st.text("ACGTNacgtn", min_size=1), min_size=1, max_size=3), st.data())
def test_2bit_gives_the_letters_that_were_packed(tmp_path_factory, texts, data):
    records = [(f"c{at}", text) for at, text in enumerate(texts)]
    path = tmp_path_factory.mktemp("2bit") / "genome"
    path.write_bytes(
        twobit(records, data.draw(st.sampled_from("<>")), data.draw(st.integers(0, 1)))
    )
    genome = epibind.load_genome(path)
    for name, text in records:
        start, end = sorted(data.draw(st.integers(0, len(text))) for _ in "se")
        assert genome.lengths[name] == len(text)
        assert decode(genome.fetch(name, start, end)) == text[start:end].upper()


@pytest.mark.parametrize("indexed", [False, True])
@pytest.mark.parametrize("cpg", ["MH", "m1", "EF", "EG", "mG"])
def test_a_methylated_genome_in_any_convention(cpg, indexed, write):
    path = write("genome.fa", fasta([("a", "ACGT"), ("b", f"A{cpg}CGT")]))
    if indexed:
        pysam.faidx(str(path))
    genome = epibind.load_genome(path, alphabet="methyl")
    for start, end in itertools.combinations(range(7), 2):
        assert decode(genome.fetch("b", start, end)) == "AMHCGT"[start:end]


@pytest.mark.parametrize(
    ("scale", "spans"), [(100, [(0, 1)]), (1, [(0, 2)]), (100, [(1, 2)]), (100, [(0, 1), (1, 2)])]
)
def test_methylation_as_bigwig_whole_or_by_strand(scale, spans, genome, tmp_path):
    tracks = [
        write_track(
            tmp_path / f"{first}.bw",
            len(TEXT),
            [
                (at + first, at + last, scale * level)
                for at, level in zip(CPGS, LEVELS, strict=True)
            ],
            chrom="1",
        )
        for first, last in spans
    ]
    table = epibind.methylome(tracks, genome=genome).table
    assert table["position", "level"].rows() == list(zip(CPGS, LEVELS, strict=True))
    assert table["depth"].is_null().all()


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([(CPGS[0], CPGS[0] + 1, 250)], "not of coverage"),
        ([(at, at + 20, 0.5) for at in range(0, 4000, 20)], "a level per CpG"),
        ([(at + 7, at + 8, 0.5) for at in CPGS], "genome build"),
    ],
)
def test_other_bigwigs_are_refused_as_methylation(rows, message, genome, tmp_path):
    with pytest.raises(InputError, match=message):
        epibind.methylome(write_track(tmp_path / "t.bw", len(TEXT), rows), genome=genome)


@pytest.mark.parametrize(
    "columns",
    [
        "{level}\t4\t.\t0",
        "{level}\t4\t0.5\t2\t1.0\t7",
        "{level}\t4\tC:{level}:4,G:.:0",
        "{percent}\t{m}\t{u}",
        "{percent}\t{m}\t{u}\tC:{level}:4,G:.:0",
        "C\tCG\tCG\tAACGT\t{level}\t4\nchr1\t1\t2\tG\tCHH\tCA\tAACAT\t1.0\t4",
        "C\tCG\tCG\tAACGT\t{percent}\t{m}\t{u}",
    ],
)
def test_every_form_of_biscuit(columns, genome, write):
    text = "".join(
        f"chr1\t{at}\t{at + 1}\t{columns}\n".format(level=m / 4, percent=25 * m, m=m, u=4 - m)
        for at, m in zip(CPGS, (4 * LEVELS).astype(int), strict=True)
    )
    table = epibind.methylome(write("calls", text), genome=genome).table
    assert table["position", "level"].rows() == list(zip(CPGS, LEVELS, strict=True))
    assert set(table["depth"]) == {4}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("chr1\t100\t300\tp\t1200\t.\t7.5\t9.1\t8.2\n", [(100, 300, 7.5, None)]),
        ("chr1\t100\t300\ta\t9\t.\t7.5\t9\t8\t20\nchr1\t100\t300\tb\t9\t.\t3\t9\t8\t150\n",
         [(100, 300, 7.5, 120), (100, 300, 3, 250)]),
        ("# broad\n\nchr\tstart\tend\tlength\tpileup\t-log10(pvalue)\tfold_enrichment\t-log10(qvalue)\tname\n"
         "chr1\t101\t300\t200\t4\t9\t7.5\t8\tp\n", [(100, 300, 7.5, None)]),
        ("# HOMER Peaks\n#PeakID\tchr\tstart\tend\tstrand\tNormalized Tag Count\tfocus ratio\n"
         "1\tchr1\t101\t300\t0\t7.5\t0.8\n", [(100, 300, 7.5, None)]),
    ],
)  # fmt: skip
def test_broad_peaks_subsummits_and_homers_header(text, expected, write):
    assert read_intervals(write("p", text))["start", "end", "signal", "summit"].rows() == expected


@pytest.mark.parametrize(
    "text",
    [
        "chrom\tposition\tp_value\tq_value\nchr1\t35\t4e-91\t0\nchr2\t0\t1\t1\n",
        "chrom\tposition\ta_1\nchr1\t35\t90\nchr2\t0\t7\n",
        'My events\n"Chrom";"Position";"set"\n"chr1";35;"a"\n\n"chr2";0;"b"\n',
    ],
)
def test_tables_of_events_serve_as_sites(text, write):
    sites = read_intervals(write("events.tsv", text))["chrom", "start", "end", "summit"]
    assert sites.rows() == [("chr1", 35, 36, 35), ("chr2", 0, 1, 0)]


def test_a_start_and_an_end_outrank_a_position(write):
    table = read_intervals(write("peaks.tsv", "chrom\tposition\tstart\tend\nchr1\t35\t20\t50\n"))
    assert table["start", "end"].rows() == [(20, 50)]


def test_dinucleotide_matrices_score_as_they_state(write):
    def scores(matrix):
        text = "".join(" ".join(map(str, row)) + "\n" for row in matrix)
        return epibind.load_motifs(write("m", ">m\n" + text))[0].scorer().score_sites(sites)

    rng, sites = np.random.default_rng(0), np.array(list(np.ndindex(4, 4, 4, 4)), np.uint8)
    weights, pairs = rng.normal(size=(3, 16)), 4 * sites[:, :-1] + sites[:, 1:]
    summed = weights[range(3), pairs].sum(axis=1)
    assert np.ptp(scores(weights) * np.log(2) - summed) < 1e-5
    shares = np.exp(summed / 4) / np.exp(summed / 4).sum()
    counts = [np.bincount(column, 1e6 * shares) for column in pairs.T]
    np.testing.assert_allclose(scores(counts), np.log2(256 * shares), atol=0.05)


def test_cisbp_entries_without_a_matrix_are_passed_over(write):
    empty, whole = "Motif\tM1\nPos\tA\tC\tG\tT\n\n", "Motif\tM2\nPos\tA\tC\tG\tT\n1\t1\t0\t0\t0\n"
    assert [motif.id for motif in epibind.load_motifs(write("m", empty + whole))] == ["M2"]
    with pytest.raises(InputError, match="no motif matrix"):
        epibind.load_motifs(write("m", empty))


@pytest.mark.parametrize("separator", "\t,;")
def test_a_mask_flags_the_same_probes_however_it_is_saved(separator, write):
    text = "Probe ID,MASK general\ncg01,TRUE\ncg02,FALSE\n".replace(",", separator)
    assert read_mask(write("mask", text)).to_list() == ["cg01"]


def test_8_mers_and_backgrounds_with_old_mac_line_ends(write):
    assert is_pbm_table(write("t", "8-mer\tE-score\rAAAAAAAA\t0.4\r"))
    assert read_frequencies(write("b", "A .3\rC .2\rG .2\rT .3\r")).tolist() == [0.3, 0.2, 0.2, 0.3]


def design_of(text, write):
    for name in re.findall(r"\w+\.bam", text):
        write(name, "")
    sheet = write("sheet.csv", text)
    assert is_design(sheet)
    return [
        (
            own.name,
            own.condition,
            *("".join(f.stem for f in files) for files in (own.reads, own.controls)),
        )
        for own in Study.read(sheet, ["reads"]).chip_replicates()
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("sample,fastq_1,fastq_2,replicate,antibody,control,control_replicate\n"
         "WT,a.bam,,1,TF,IN,1\nWT,b.bam,,1,TF,IN,1\nKO,c.bam,,1,TF,IN,2.0\n"
         "IN,x.bam,,1,,,\nIN,y.bam,,1,,,\nIN,z.bam,,2,,,\nIN,w.bam,,3,,,\n",
         [("WT_REP1", "WT", "ab", "xy"), ("KO_REP1", "KO", "c", "z")]),
        ("sample,fastq_1,bam,antibody,control\nWT_REP1,a.fq.gz,a.bam,TF,IN\nWT_REP2,b.fq.gz,b.bam,TF,IN\nIN,x.fq,x.bam,,\n",
         [("WT_REP1", "WT", "a", "x"), ("WT_REP2", "WT", "b", "x")]),
        ("group,replicate,fastq_1,fastq_2,control\nK4,1,a.bam,,igg\nK4,2,b.bam,,igg\nigg,1,x.bam,,\n",
         [("K4_REP1", "K4", "a", "x"), ("K4_REP2", "K4", "b", "x")]),
        ("SampleID,Tissue,Factor,Condition,Replicate,bamReads,ControlID,bamControl\r"
         "B1,BT,ER,Resistant,1,a.bam,Bc,x.bam\rM1,MCF,ER,Resistant,1,b.bam,Mc,y.bam\rM2,MCF,ER,Responsive,1,c.bam,,",
         [("B1", "Resistant", "a", "x"), ("M1", "Resistant", "b", "y"), ("M2", "Responsive", "c", "")]),
        ("Sample ID,Tissue,Treatment,Replicate,bam reads\nA,BT,none,1,a.bam\nB,MCF,none,1,b.bam\n",
         [("A", "BT", "a", ""), ("B", "MCF", "b", "")]),
        ('\ufeffsep=;\r\nMy reads;;\r\n;;\r\n"Condition";"Reads ";"Control";Notes\r\n'
         'liver;"a.bam;b.bam";x.bam;"two\nlines"\r\n;;\r\n',
         [("liver_1", "liver", "ab", "x")]),
    ],
)  # fmt: skip
def test_sheets_of_nf_core_diffbind_and_spreadsheets(text, expected, write):
    assert design_of(text, write) == expected


@pytest.mark.parametrize("header", ["sample,replicate,fastq_1", "Tissue,SampleID,bamReads"])
def test_their_sheets_serve_commands_that_need_a_condition(header, write):
    rows = read_sheet(write("s", f"{header}\nliver,1,a.bam\n"), ("reads", "condition"))
    assert (rows[0].fields["condition"], rows[0].fields["reads"]) == ("liver", "a.bam")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("sample,fastq_1,replicate\nWT,a_R1.fastq.gz,1\n", "line 2: a_R1.fastq.gz is FASTQ"),
        (gzip.compress(b"@read 1\nACGT\n+\nIIII\n"), "this is FASTQ"),
        (b"PK\x03\x04\x14\0", "workbook"),
        ("condition\treads\n".encode("utf-16-le"), "Save it as UTF-8"),
    ],
)
def test_what_cannot_be_read_is_refused_for_its_true_reason(content, message, genome, write):
    with pytest.raises(InputError, match=message):
        epibind.call_peaks(write("input", content), genome=genome)


@pytest.mark.parametrize("packing", ["gzip", "bgzip"])
def test_compressed_ensembl_named_inputs_in_a_read_only_folder_with_spaces(packing, tmp_path):
    rng, folder = np.random.default_rng(0), tmp_path / "my data [1] ü"
    folder.mkdir()
    write_bed(reads_around(rng, np.arange(1, 9) * 9000, np.full(8, 60.0), 3000), tmp_path / "reads")
    texts = {
        "genome": fasta([("chr1", TEXT)]),
        "calls": "".join(f"chr1\t{at + 1}\t{at + 1}\t{at % 2}00\t{at % 2 * 20}\t{20 - at % 2 * 20}\n" for at in CPGS),
        "peaks": "chr1\t100\t900\n",
        "motifs": ">m\n9 0 0 0\n0 9 0 0\n0 0 9 0\n",
        "alleles": f"chr1\t{CPGS[3] + 1}\t.\tC\tT\n",
        "reads": (tmp_path / "reads").read_text(),
        "sizes": f"chr1\t{LENGTH}\n",
    }  # fmt: skip
    plain, packed = {}, {}
    for name, text in texts.items():
        (plain.setdefault(name, tmp_path / name)).write_text(text)
        named = text if name in ("genome", "sizes") else text.replace("chr1", "1")
        (copy := tmp_path / "copy").write_text(named)
        content = (
            gzip.compress(named.encode()) if packing == "gzip" else bgzipped(copy).read_bytes()
        )
        packed.setdefault(name, folder / f"the {name}.gz").write_bytes(content)
    folder.chmod(0o555)
    os.utime(folder, (0, 0))  # which any write there would change, even one by root

    def results(files):
        genome, motifs = files["genome"], files["motifs"]
        tables = [
            epibind.score(motifs, files["peaks"], genome=genome),
            epibind.scan(motifs, genome=genome, regions=files["peaks"], p_value=0.02).table,
            epibind.methyl_score(files["peaks"], methylation=files["calls"], genome=genome),
            epibind.variants(motifs, files["alleles"], genome=genome),
            epibind.call_peaks(files["reads"], genome=files["sizes"]).events,
        ]
        assert all(map(len, tables))
        return [table.drop("chrom", "name", strict=False).rows() for table in tables]

    assert results(packed) == results(plain)
    assert folder.stat().st_mtime == 0


def test_call_peaks_takes_its_motif_prior_from_2bit(cell, write):
    rng, letters = np.random.default_rng(0), decode(cell.genome.contigs["chr1"][:300_000])
    places = cell.sites["start"].to_numpy()[:300:3] + 5
    rows = reads_around(rng, places, np.full(100, 60.0), 20_000)
    reads = write_bed(rows.filter(rows["end"] < 300_000), write("reads.bed", ""))
    calls = epibind.call_peaks(reads, genome=write("g.2bit", twobit([("1", letters)])))
    assert "TGACGTCA" in calls.motifs[0].consensus
    assert calls.motifs[0].alphabet == PLAIN


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_large_file_shows_how_much_of_it_is_read(pack, write, monkeypatch):
    monkeypatch.setattr("epibind.formats.text.CHUNK_BYTES", 1 << 16)
    rows = "".join(
        f"{number}\n" for number in np.random.default_rng(0).integers(10**9, size=300_000)
    )
    shares = []
    with epibind.reporting_to(lambda _, done: shares.append(done)):
        assert b"".join(line_chunks(write("f", pack(rows.encode())), 1 << 16)).decode() == rows
    assert shares == sorted(shares)
    assert shares[0] < 0.5 < shares[-1] == 1
