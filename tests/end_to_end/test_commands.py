import dataclasses
import gzip
import json
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from reference import all_windows, fasta, random_dna, reverse_complement

import epibind
from epibind.cli.main import main
from epibind.genome.alphabet import decode


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    main(["demo", "-o", str(folder), "--quiet"])
    return folder


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_demo_finds_what_it_planted(demo):
    summary = json.loads((demo / "summary.json").read_text())
    (motif,) = summary["motifs"]
    assert "TGACGTCA" in motif["consensus"]
    assert motif["methylation_effect"] == "inhibits"
    assert motif["p_value"] < 1e-20
    assert motif["best_match"] == motif["name"]
    assert {"motifs.json", "motifs.meme", "sites.bed", "sensitivity.tsv", "report.html"} < set(
        summary["files"]
    )
    page = (demo / "report.html").read_text()
    assert "inhibits binding" in page
    assert "http" not in page
    assert all(
        ElementTree.parse(plot).getroot().tag.endswith("svg") for plot in (demo / "plots").iterdir()
    )


def test_sites_are_where_the_table_says(demo):
    genome = epibind.load_genome(
        demo / "simulated" / "genome.fa", demo / "simulated" / "methylation.cov.gz"
    )
    rows = [line.split("\t") for line in (demo / "sites.bed").read_text().splitlines()[:40]]
    hits = epibind.scan(demo / "motifs.json", genome=genome, p_value=0.01).table
    scores = {
        (start, strand): score for start, strand, score in hits["start", "strand", "score"].rows()
    }
    for chrom, start, end, _, score, strand, site, *_ in rows:
        letters = decode(genome.fetch(chrom, int(start), int(end)))
        assert site == (letters if strand == "+" else reverse_complement(letters))
        assert float(score) == pytest.approx(scores[int(start), strand], abs=1e-3)


def test_score_keeps_every_row_in_order(run, write):
    rng = np.random.default_rng(0)
    records = [
        ("a", random_dna(rng, 60)),
        ("=1+1", "ACGT"),
        ("a", random_dna(rng, 40)),
        ("n", "N" * 30),
    ]
    status, output, _ = run("score", "jaspar:MA0139", write("s.fa", fasta(records)))
    (motif,) = epibind.load_motifs("jaspar:MA0139")
    table = pl.read_csv(output.encode(), separator="\t")
    assert (status, table.columns) == (0, ["name", "start", "strand", "score", "site"])
    assert table["name"].to_list() == ["a", "'=1+1", "a", "n"]
    for row, (_, text) in zip(table.rows(), records, strict=True):
        best = max(all_windows(motif, text), key=lambda window: window[2], default=(None,) * 4)
        assert row[1:] == pytest.approx(best, abs=1e-3)


@pytest.mark.parametrize("name", ["out.tsv", "out.csv", "out.bed.gz", "out.parquet"])
def test_score_of_peaks_in_each_output_format(name, run, cell, cell_files, tmp_path):
    peaks, genome = cell_files / "peaks.narrowPeak", cell_files / "genome.fa.gz"
    assert run("score", "jaspar:CREB1", peaks, "--genome", genome, "-o", tmp_path / name)[0] == 0
    if name.endswith("parquet"):
        table = pl.read_parquet(tmp_path / name)
    else:
        table = pl.read_csv(
            tmp_path / name, separator="," if "csv" in name else "\t", has_header="bed" not in name
        )
    distances = table[:, 1].to_numpy() - cell.sites.filter("bound")["start"].to_numpy()
    assert np.mean(np.abs(distances) <= 2) > 0.85


def test_a_second_run_replaces_the_first_and_spares_other_files(run, cell_files, tmp_path, write):
    out, rng = tmp_path / "out", np.random.default_rng(0)
    run(
        "discover",
        cell_files / "peaks.narrowPeak",
        "--genome",
        cell_files / "genome.fa.gz",
        "-o",
        out,
    )
    (out / "notes.txt").write_text("mine")
    noise = write("noise.fa", fasta(("s", random_dna(rng, 100)) for _ in range(200)))
    status, _, messages = run("discover", noise, "-o", out)
    assert status == 0
    assert "No motif found" in messages
    assert "No motif found" in (out / "report.html").read_text()
    assert json.loads((out / "summary.json").read_text())["motifs"] == []
    assert not list(out.rglob("*.svg"))
    assert (out / "notes.txt").read_text() == "mine"


def test_names_stay_text_in_the_report(run, cell_files, write, tmp_path):
    rows = "".join(
        f"{letter} [ {' '.join('9' if letter == own else '0' for own in 'TGACGTCA')} ]\n"
        for letter in "ACGT"
    )
    library = write("known.jaspar", ">X <script>/$a$\n" + rows)
    peaks, genome = cell_files / "peaks.narrowPeak", cell_files / "genome.fa.gz"
    run("discover", peaks, "--genome", genome, "--library", library, "-o", tmp_path / "out")
    page = (tmp_path / "out" / "report.html").read_text()
    assert "&lt;script&gt;/$a$" in page
    assert "<script>" not in page


def test_bad_input_gets_one_error_and_leaves_results_alone(run, demo, cell_files, write):
    peaks, genome, calls = (
        cell_files / name for name in ("peaks.narrowPeak", "genome.fa.gz", "calls.cov")
    )
    rng = np.random.default_rng(0)
    other = write("other.fa", fasta([("chr1", random_dna(rng, 1_500_000))]))
    cut = write("cut.gz", gzip.compress(peaks.read_bytes())[:-50])
    marked = write("m.fa", fasta([("s", "ACGTMHACGT" * 9)] * 20))
    cases = [
        ("need a --genome", "discover", peaks),
        ("no such file", "discover", "absent.bed", "--genome", genome),
        ("truncated", "discover", cut, "--genome", genome),
        ("none of its contigs", "discover", write("z.bed", "chrZ\t1\t500\n"), "--genome", genome),
        (
            "no usable peak",
            "discover",
            peaks,
            "--genome",
            write("n.fa", fasta([("chr1", "N" * 1_500_000)])),
        ),
        (
            "past the end",
            "discover",
            peaks,
            "--genome",
            write("short.fa", fasta([("1", "ACGT" * 5000)])),
        ),
        ("build", "discover", peaks, "--genome", other, "--methylation", calls),
        ("at least 10", "discover", write("few.bed", "chr1\t1\t500\n"), "--genome", genome),
        ("look methylated", "discover", marked),
        ("no coordinates", "discover", marked, "--methylation", calls),
        ("width must be", "discover", peaks, "--width", 2),
        ("lslim", "discover", peaks, "--model", "deep"),
        ("look methylated", "score", "jaspar:CTCF", marked),
        (
            "sequences are plain",
            "score",
            demo / "motifs.json",
            write("p.fa", fasta([("s", "ACGT" * 99)])),
        ),
        ("sequences are plain", "score", demo / "motifs.json", peaks, "--genome", genome),
        (
            "sequences are methylated",
            "score",
            "jaspar:CTCF",
            peaks,
            "--genome",
            genome,
            "--methylation",
            calls,
        ),
        ("No motif is called", "score", demo / "motifs.json", marked, "--motif", "x"),
    ]
    before = contents(demo)
    for expected, command, *arguments in cases:
        output = demo if command == "discover" else demo / "sensitivity.tsv"
        status, _, message = run(command, *arguments, "-o", output, "--quiet")
        assert status in (1, 2), expected
        assert expected in message
        assert message.count("\n") == 1
    assert contents(demo) == before


def test_an_input_is_never_overwritten(run, write, cell_files):
    peaks = write("peaks.bed", "chr1\t1\t500\n")
    status, _, message = run(
        "score", "jaspar:CTCF", peaks, "--genome", cell_files / "genome.fa.gz", "-o", peaks
    )
    assert (status, peaks.read_text()) == (2, "chr1\t1\t500\n")
    assert "also an input" in message


def test_methylome_shows_its_fit(run, cell_files, tmp_path):
    outputs = "-o", tmp_path / "m.parquet", "--plot", tmp_path / "fit.svg"
    status, _, message = run(
        "methylome", cell_files / "calls.cov", "--genome", cell_files / "genome.fa.gz", *outputs
    )
    cutoff = epibind.load_methylome(tmp_path / "m.parquet").cutoff
    assert status == 0
    assert 0.25 < cutoff < 0.6
    assert "counts as methylated from a level of" in message
    assert f"Cut-off: {cutoff}" in (tmp_path / "fit.svg").read_text()


def test_help_loads_no_heavy_library():
    code = "import sys; from epibind.cli.main import main; main(['--help']); print(*sys.modules)"
    output = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout
    assert "discover" in output
    assert not {"numpy", "polars", "numba", "matplotlib"} & set(output.split())


def test_results_show_themselves_in_a_notebook(cell_files):
    genome = epibind.load_genome(cell_files / "genome.fa.gz")
    names = {"genome": genome, "cells": epibind.methylome(cell_files / "calls.cov", genome=genome)}
    names["found"] = epibind.discover(cell_files / "peaks.narrowPeak", genome=genome, max_motifs=1)
    for name, expected in (("found", "TGACGTCA"), ("cells", "CpGs are measured")):
        assert expected in names[name]._repr_html_()
    motif = dataclasses.replace(names["found"].motifs[0], name="<script>")
    assert "&amp;lt;script" in motif._repr_html_()
    assert "Ask for .table" in epibind.scan("jaspar:CTCF", genome=names["genome"])._repr_html_()
