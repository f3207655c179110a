"""One set of peaks, as each program writes it."""

import pandas as pd
import polars as pl
import pytest

import epibind
from epibind import InputError
from epibind.formats.intervals import read_intervals
from epibind.formats.tables import write_table

PEAKS = [(1000, 1400, 1100), (5000, 5900, 5700), (9000, 9300, 9001), (12000, 12500, 12250)]
BED6 = "chr1 {start} {end} p{row} 900 ."
HOMER = "chr1 {first} {end}"
R_COLUMNS = '"{row}" "chr1" {first} {end} {width} "*"'

# The layout that is named, a header, a row, whether it has summits, and its signal.
LAYOUTS = [
    ("narrowPeak", "", f"{BED6} 7.5 9 8 {{offset}}", True, 7.5),
    ("narrowPeak", "", f"{BED6} 7.5 9 8 {{offset}} gene{{row}}", True, 7.5),
    ("broadPeak", "", f"{BED6} 7.5 9 8 70000 x", False, 7.5),
    ("gappedPeak", "", f"{BED6} 0 0 0 1 {{width}} 0 7.5 9 8", False, 7.5),
    ("gappedPeak", "", f"{BED6} {{start}} {{end}} 0 2 1,1 0,{{last}} 7.5 9 8", False, 7.5),
    ("gappedPeak", "", "chr1 {start} {end} P . . {summit} {end} 255,0,0 3 1,9,1 0,5,{last} 7.5 -1 -1", False, 7.5),
    ("gappedPeak", "", f"{BED6} 0 0 0 0 . . 7.5 9 8", False, 7.5),
    ("BED12", "", f"{BED6} 0 0 0 1 {{width}}, 0,", False, None),
    ("SEACR", "", "chr1 {start} {end} 7.5 2.5 chr1:{before}-{after}", True, 7.5),
    ("IDR's narrow", "", f"{BED6} 7.5 -1 -1 {{offset}} 2.50 3.10" + " {start} {end} 3.1 7" * 2, True, 7.5),
    ("IDR's broad", "", f"{BED6} 7.5 -1 -1 5.00 5.00" + " {start} {end} 3.1" * 2, False, 7.5),
    ("IDR's BED", "", f"{BED6} 2.50 3.10" + " {start} {end} 3.1" * 2, False, None),
    ("IDR's pairs", "", "chr1 {start} {summit} . 7.5 {summit} {end} . 3.1 0.01 0.02 .", False, 7.5),
    ("IDR's pairs", "chr1 start1 stop1 sig.value1 chr2 start2 stop2 sig.value2 idr.local IDR",
     '"{row}" "chr1" {summit} {end} 7.5 "chr1" {start} {summit} 3.1 0.1 0.2', False, 7.5),
    ("MACS 1.4", "chr start end length summit tags -10*log10(pvalue) fold_enrichment FDR(%)",
     f"{HOMER} {{width}} {{ordinal}} 40 90.1 7.5 0.1", True, 7.5),
    ("HOMER", "#name_(cmd_=_mergePeaks_a_b) chr start end strand Stat Parent_files Total_subpeaks a b",
     f"Merged-chr1-{{summit}}-2 {HOMER} + 7.5 a|b 2 x y", False, 7.5),
    ("HOMER", "", f"{{row}} {HOMER} 0 7.5", False, 7.5),
    ("HOMER", "", "{row} 1 {first} {end} +", False, None),
    ("narrowPeak, after a column of UCSC's bins", "", f"585 {BED6} 7.5 -1 8 {{offset}}", True, 7.5),
    ("BED, after a column of UCSC's bins", "", "585 chr1 {start} {end} CpG:9 1075", False, None),
    ("narrowPeak with", "#bin chrom chromStart chromEnd name score strand signalValue pValue qValue peak",
     f"585 {BED6} 7.5 -1 8 {{offset}}", True, 7.5),
    ("FIMO", "motif_id motif_alt_id sequence_name start stop strand score p-value q-value matched_sequence",
     f"MA0139.1 CTCF {HOMER} + 12.1 1e-5  ACGT", False, None),
    ("FIMO", "#pattern_name sequence_name start stop strand score p-value q-value matched_sequence",
     f"1 {HOMER} + 12.1 1e-5 0.1 ACGT", False, None),
    ("GFF", "##gff-version_3", "chr1 fimo nucleotide_motif {first} {end} 50 + . Name=x", False, None),
    ("GRanges", "seqnames start end width strand", R_COLUMNS, False, None),
    ("counted from 1", "Chr Start End Length", f"{HOMER} {{width}}", False, None),
    ("named columns", "peak_id chrom start end peak", "p{row} chr1 {start} {end} {row}", False, None),
    ("row names", " V1 V2 V3", "{row} 1 {start} {end}", False, None),
    ("row names", "V1 V2 V3", "{row} 1 {start} {end}", False, None),
    ("row names", " 0 1 2", "{row} chr1 {start} {end}", False, None),
    ("regions named", "", "chr1:{start:,}-{end:,}", False, None),
    ("regions named", "", "chr1_{start}_{end} 30 12", False, None),
    ("regions named", " p_val avg_log2FC", "chr1-{start}-{end} 1e-12 0.5", False, None),
    ("regions named", "baseMean log2FoldChange", "chr1:{start}-{end} 12 30", False, None),
    ("regions named", "p cluster gene", "0.1 B chr1-{start}-{end}", False, None),
]  # fmt: skip


def table_of(header, template, separator="\t"):
    rows = [
        template.format(
            row=row, start=start, first=start + 1, end=end, width=end - start, last=end - start - 1,
            summit=summit, offset=summit - start, ordinal=summit - start + 1, before=summit - 1,
            after=summit + 2,
        )
        for row, (start, end, summit) in enumerate(PEAKS, 1)
    ]  # fmt: skip
    text = "\n".join([header, *rows]).replace(" ", separator)
    return text.replace("name_(cmd_=_", "name (cmd = ")


@pytest.mark.parametrize(("name", "header", "row", "has_summits", "signal"), LAYOUTS)
def test_every_layout_gives_the_same_peaks(name, header, row, has_summits, signal, write, caplog):
    with caplog.at_level("INFO", "epibind"):
        peaks = read_intervals(write("peaks", table_of(header, row)))
    assert peaks["start", "end", "summit", "signal"].rows() == [
        (start, end, summit if has_summits else None, signal) for start, end, summit in PEAKS
    ]
    assert peaks["chrom"].str.strip_prefix("chr").unique().to_list() == ["1"]
    assert name in caplog.text


def test_gem_gives_points(write):
    text = "Position\tIP\tControl\tFold\n1:1100\t  90.5\t3\t30\nX:70\t8\t1\tNaN\n"
    events = read_intervals(write("events", text))["chrom", "summit", "signal"]
    assert events.rows() == [("1", 1100, 90.5), ("X", 70, 8)]


def test_fimos_matches_are_named_as_our_own_are(write):
    header = "motif_id,motif_alt_id,sequence_name,start,stop,strand,score\n"
    sites = read_intervals(write("f", header + "M1,CTCF,1,5,9,-,3.5\nM2,,1,5,9,+,2\n\n# FIMO\n"))
    assert sites["name", "strand", "score"].rows() == [("M1 CTCF", "-", 3.5), ("M2", "+", 2)]


@pytest.mark.parametrize(
    ("text", "strands"),
    [
        ("chr,start,end,strand\nchr1,1,9,1\nchr1,1,9,-1\n", "+-"),
        ("chr1,1,9,a,0,1\nchr1,1,9,b,0,-1\n", "+-"),
        ("chr1,1,9,a,0,1\nchr1,1,9,b,0,0\n", ".."),
        ("a,chr1,1,9,0\nb,chr1,1,9,1\n", "+-"),
    ],
)
def test_only_homer_calls_the_reverse_strand_1(text, strands, write):
    assert "".join(read_intervals(write("sites", text))["strand"]) == strands


def test_rows_that_fit_two_layouts_are_refused_with_both(write):
    with pytest.raises(InputError, match=r"HOMER's peaks, .* or BED after a column of names"):
        read_intervals(write("peaks", table_of("", "p{row} chr1 {start} {end}")))


def test_sites_on_sequences_named_after_regions_stay_bed(write):
    sites = read_intervals(write("sites", "chr1:100-300\t3\t11\tm\t9\t+\n"))
    assert sites["chrom", "start"].rows() == [("chr1:100-300", 3)]


@pytest.fixture(params=["text", "parquet", "polars", "lazy", "pandas", "arrow"])
def as_source(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (path := tmp_path / "run-16:30" / "peaks").parent.mkdir()

    def convert(frame):
        if request.param in ("text", "parquet"):
            frame.write_csv(path) if request.param == "text" else frame.write_parquet(path)
            return "run-16:30/peaks"
        forms = {"polars": frame.clone, "lazy": frame.lazy, "pandas": frame.to_pandas}
        return forms.get(request.param, frame.to_arrow)()

    return convert


FRAME = pl.DataFrame(PEAKS, ["start", "end", "summit"], orient="row").with_columns(chrom=1)


def test_every_source_has_offsets_or_positions_as_summits(as_source):
    for summit in (pl.col("summit"), pl.col("summit") - pl.col("start")):
        peaks = read_intervals(as_source(FRAME.with_columns(summit)))
        assert peaks["chrom", "start", "end", "summit"].rows() == [("1", *peak) for peak in PEAKS]


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("start", 99_000, "the start must lie"),
        ("start", None, "is missing"),
        ("chrom", None, "name is missing"),
        ("end", 9300.5, "a whole number"),
        ("summit", 99_000, "outside its peak"),
    ],
)
def test_every_source_gets_the_same_checks(column, value, message, as_source):
    spoilt = pl.when(pl.int_range(pl.len()) == 2).then(value).otherwise(column).alias(column)
    with pytest.raises(InputError, match=f"(line 4|row 3): .*{message}"):
        read_intervals(as_source(FRAME.with_columns(spoilt)))


def test_pandas_frames_as_bioframe_and_signac_make_them():
    narrow = pd.DataFrame({"chrom": [1, "X"], "start": 10, "end": 90, "fc": 2.0, "relSummit": 20})
    peaks = read_intervals(narrow.iloc[::-1].astype({"chrom": "category"}))
    assert peaks["chrom", "summit", "signal"].rows() == [("X", 30, 2), ("1", 30, 2)]
    markers = pd.DataFrame({"p_val": [0.1]}, index=["chr1-10-90"])
    unnamed = pd.DataFrame([("chr1", 10, 90)])
    for frame in (markers, unnamed):
        assert read_intervals(frame)["chrom", "start", "end"].rows() == [("chr1", 10, 90)]


def test_parquet_is_not_taken_for_fasta(tmp_path, write):
    peaks = pl.DataFrame({"name": "\n>x", "chrom": "chr1", "start": 10, "end": 90})
    peaks.write_parquet(tmp_path / "p", compression="uncompressed")
    genome = write("g.fa", ">chr1\n" + "ACGT" * 50)
    assert len(epibind.score("jaspar:CTCF", tmp_path / "p", genome=genome)) == 1


def test_bed_for_ucsc_has_six_columns_and_whole_scores(tmp_path):
    sites = {"chrom": "chr1", "start": 5, "end": 9, "name": ["M1 CTCF", None], "strand": "-"}
    for scores, expected in (({"score": [7.6, -3]}, (8, 0)), ({"p_value": [1e-4, 0]}, (400, 1000))):
        write_table(pl.DataFrame(sites | scores, strict=False), tmp_path / "s.ucsc.bed")
        assert (tmp_path / "s.ucsc.bed").read_text() == (
            f"chr1\t5\t9\tM1_CTCF\t{expected[0]}\t-\nchr1\t5\t9\t.\t{expected[1]}\t-\n"
        )


def test_matches_with_their_levels_are_no_narrowpeak(write):
    row = "chr1\t429\t441\tmotif1\t11.1\t+\t0.00007\tGGTGAMHTCATG\t1.0\t1\n"
    assert read_intervals(write("sites.bed", row)).select("summit", "score").row(0) == (None, 11.1)
