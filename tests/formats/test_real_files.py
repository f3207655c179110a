"""Every file of the real data's formats and motifs is read rightly, or refused for a true reason.

Counts and first rows were read from the files by other means.
"""

import polars as pl
import pytest

import epibind
from epibind.commands.shared.inputs import open_calls
from epibind.formats.bigwig import BigWig
from epibind.formats.factor_classes import read_classes
from epibind.formats.intervals import read_intervals
from epibind.formats.manifest import read_manifest
from epibind.formats.matrix import MatrixFile
from epibind.formats.reads import open_reads
from epibind.genome.alphabet import decode
from epibind.study import Study


def calls(path):
    table = pl.concat(open_calls([path])[0].batches())
    chrom, position, strand, methylated, depth = table.row(0)[1:]
    return len(table), chrom, position, strand, round(methylated), depth


def reads(path):
    table = pl.concat(open_reads(path, 0, True).batches())
    return len(table), *table.row(0)[:3]


def peaks(path):
    table = read_intervals(path)
    return len(table), *table["chrom", "start", "end", "summit"].row(0)


def motifs(path):
    found = epibind.load_motifs(path)
    return len(found), found[0].width, found[0].alphabet.name


def matrix(path):
    file = MatrixFile.open(path)
    names, values = next(file.batches(file.samples))
    return len(file.samples), names[0], round(float(values[0, 0]), 3)


def manifest(path):
    return next(iter(read_manifest(path).builds.values()))["probe", "chrom", "position"].row(0)


def genome(path):
    opened = epibind.load_genome(path)
    return opened.lengths, decode(opened.fetch("chr2L", 0, 12))


def track(path):
    return next(BigWig.open(path).intervals("chr19")).row(0)[:3]


def classes(path):
    return read_classes(path)["CDX4"]


READ = {
    "allc_P0_FB_1.tsv.gz": (calls, (374, "1", 4849999, -1, 12, 13)),
    "bismark.cov.gz": (calls, (2013, "chr1", 910855, 0, 1, 1)),
    "bismark.cytosineReport.txt.gz": (calls, (3, "chr1", 910855, 1, 1, 1)),
    "bismark_cytosineReport_methylKit.txt.gz": (calls, (4, "chr10", 3000270, 1, 17, 17)),
    "bsseeker2.CGmap.gz": (calls, (1019, "chr1", 8274, 1, 3, 3)),
    "encode_bedMethyl.bed.gz": (calls, (4999, "chr1", 10468, 1, 1, 1)),
    "encode_bedMethyl_11col.bed.gz": (calls, (73, "chr13", 16000422, 1, 1, 60)),
    "encode_haib_rrbs.bed.gz": (calls, (2999, "chr12", 10028827, 1, 40, 57)),
    "encode_gembs_ENCSR750CPN.bed.gz": (calls, (4628, "chr1", 10649, 1, 4, 4)),
    "methylKit_test1.myCpG.txt.gz": (calls, (1904, "chr21", 9764538, -1, 3, 12)),
    "modkit_HG002_chr22.bed.gz": (calls, (1000, "chr22", 10510234, 0, 0, 1)),
    "modkit_lung_chr20_5mC_5hmC.bed.gz": (calls, (5000, "chr20", 9681998, -1, 1, 1)),
    "modkit_with_header.bed.gz": (calls, (26, "oligo_1512_adapters", 9, 1, 1, 4)),
    "GSE111165_betas_excerpt.csv.gz": (matrix, (101, "cg00000029", 0.692)),
    "GSE158089_series_matrix_excerpt.txt.gz": (matrix, (14, "cg00000029", 0.8)),
    "HM450_manifest_excerpt.csv.gz": (manifest, ("cg00035864", "Y", 8553008)),
    "10x_fragments.tsv.gz": (reads, (100, "chr1", 10245, 10302)),
    "10x_fragments_header.tsv.gz": (reads, (100, "chr1", 10245, 10302)),
    "CTCF_PE_ChIP_chr22_50k.bam": (reads, (49622, "chr22", 16052510, 16052716)),
    "CTCF_PE_ChIP_chr22_50k.bedpe.gz": (reads, (49622, "chr22", 16052510, 16052716)),
    "atac_SRR891275_pe.bam": (reads, (236, "chr1", 564471, 564513)),
    "encode_atac_tn5.narrowPeak.gz": (peaks, (33061, "chr10", 100009884, 100010145, 100009926)),
    "encode_chr19_ctl1.tagAlign.gz": (reads, (23296, "chr19", 60220, 60256)),
    "encode_chr19_ctl2.tagAlign.gz": (reads, (26099, "chr19", 60237, 60273)),
    "encode_chr19_pooled.macs2.narrowPeak.gz": (peaks, (1279, "chr19", 33052342, 33052657, 33052523)),
    "encode_chr19_pooled.spp.regionPeak.gz": (peaks, (1135, "chr19", 33052421, 33052665, 33052543)),
    "encode_chr19_rep1.tagAlign.gz": (reads, (31224, "chr19", 60748, 60784)),
    "encode_chr19_rep2.tagAlign.gz": (reads, (30833, "chr19", 60193, 60229)),
    "encode_pe.tagAlign.gz": (reads, (36144, "chr19", 53520860, 53520961)),
    "hg19-blacklist.v2.bed.gz": (peaks, (834, "chr10", 38726200, 42489100, None)),
    "hg38-blacklist.v2.bed.gz": (peaks, (636, "chr10", 0, 45700, None)),
    "macs_test.fragments.tsv.gz": (reads, (57115, "chr22", 10768839, 10769063)),
    "pyDNase_example.bam": (reads, (5421, "chr6", 170861662, 170861688)),
    "yeast_atac_chrII.cram": (reads, (1199, "chrII", 705571, 705825)),
    "deeptools_sequence.2bit": (genome, ({"chr2L": 1000}, "GAGTATCAGGAA")),
    "encode_fc_signal.bigwig": (track, ("chr19", 0, 60748)),
    "Yin2017_methylSELEX_calls.tsv.gz": (classes, "MethylPlus"),
    "JASPAR2024_CORE_vertebrates.jaspar.gz": (motifs, (879, 9, "plain")),
    "JASPAR_CORE_2014_vertebrates.meme.gz": (motifs, (205, 6, "plain")),
    "cisbp.txt.gz": (motifs, (2, 21, "plain")),
    "dreme.txt.gz": (motifs, (3, 6, "plain")),
    "dreme_CEBPB_methyl_alphabet.txt.gz": (motifs, (52, 8, "methyl")),
    "hocomoco.txt.gz": (motifs, (1, 10, "plain")),
    "homer.txt.gz": (motifs, (4, 20, "plain")),
    "homer_known_vertebrates.motifs.gz": (motifs, (364, 10, "plain")),
    "jaspar.txt.gz": (motifs, (5, 10, "plain")),
    "meme_custom_alphabet.txt.gz": (motifs, (1, 8, "methyl")),
    "meme_full.txt.gz": (motifs, (3, 15, "plain")),
    "meme_minimal.txt.gz": (motifs, (5, 10, "plain")),
    "transfac.txt.gz": (motifs, (5, 6, "plain")),
}  # fmt: skip
REFUSED = {
    "GSE111165_betas_excerpt.csv.gz": (calls, "an array's probes"),
    "GSE158089_series_matrix_excerpt.txt.gz": (calls, "an array's probes"),
    "HM450_manifest_excerpt.csv.gz": (calls, "an array's probes"),
    "methyldackel_test_CpG.bedGraph.gz": (calls, "has no rows"),
    "encode_fc_signal.bigwig": (calls, "no level from 0 to 100%"),
    "10x_fragments.tsv.gz.tbi": (reads, "an index"),
    "10x_fragments_header.tsv.gz.tbi": (reads, "an index"),
    "CTCF_PE_ChIP_chr22_50k.bam.bai": (reads, "an index"),
    "pyDNase_example.bam.bai": (reads, "an index"),
    "yeast_atac_chrII.cram.crai": (reads, "an index"),
    "diffbind_tamoxifen.csv": (
        lambda path: Study.read(path, ["reads"]).chip_replicates(),
        "line 2: no such file: .*Chr18_BT474_ER_1.bam",
    ),
    "multigps_design.tab": (
        lambda path: Study.read(path, ["reads"]).chip_replicates(),
        "READDB names a database",
    ),
    "nfcore_chipseq_samplesheet_pe.csv": (
        lambda path: Study.read(path, ["reads"]).chip_replicates(),
        "line 2: .* is FASTQ",
    ),
    "nfcore_chipseq_samplesheet_se.csv": (
        lambda path: Study.read(path, ["reads"]).chip_replicates(),
        "line 2: .* is FASTQ",
    ),
    "Yin2017_methylSELEX_calls.tsv.gz": (motifs, "no motif matrix"),
    "deplogo_cjun_sites.txt.gz": (motifs, "no motif matrix"),
    "deplogo_nrsf_sites.txt.gz": (motifs, "no motif matrix"),
    "extended_dna.alph.gz": (motifs, "no motif matrix"),
}


@pytest.fixture(scope="module")
def files(real_data):
    found = [*real_data.glob("formats/*/*"), *real_data.glob("motifs/*")]
    return {path.name: path for path in found}


def test_no_file_is_left_out(files):
    assert files.keys() == READ.keys() | REFUSED.keys()


@pytest.mark.parametrize("name", READ)
def test_read_rightly(name, files):
    reader, expected = READ[name]
    assert reader(files[name]) == expected


@pytest.mark.parametrize("name", REFUSED)
def test_refused_for_a_true_reason(name, files):
    reader, reason = REFUSED[name]
    with pytest.raises(epibind.InputError, match=reason):
        reader(files[name])


def test_diffbinds_sheet_once_its_files_are_there(files, tmp_path):
    text = files["diffbind_tamoxifen.csv"].read_text()
    (tmp_path / "reads").mkdir()
    for name in text.split(","):
        if name.endswith(".bam"):
            (tmp_path / name).touch()
    (tmp_path / "sheet.csv").write_text(text)
    design = Study.read(tmp_path / "sheet.csv", ["reads"]).chip_replicates()
    assert [own.condition for own in design].count("Resistant") == 4
    assert [(len(own.reads), len(own.controls)) for own in design] == [(1, 1)] * 11
    assert design[0].fields["tissue"] == "BT474"
