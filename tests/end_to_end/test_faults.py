"""Kills, full disks and closed pipes, met by real processes."""

import json
import os
import resource
import signal
import subprocess
import sys
import time

import pysam
import pytest
from simulated_cuts import write_rows

from epibind.analysis.simulate.reads import atac_fragments
from epibind.formats.fasta import write_genome

EPIBIND = [sys.executable, "-m", "epibind"]


def start(*arguments, file_limit=None, **options):
    def prepare():
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        if file_limit:
            resource.setrlimit(resource.RLIMIT_FSIZE, (file_limit, file_limit))

    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(
        [*EPIBIND, *map(str, arguments), "-q"], preexec_fn=prepare, **pipes, **options
    )


@pytest.fixture
def long_scan(cell_files):
    return "scan", "jaspar:nematodes", "--genome", cell_files / "genome.fa.gz", "--p-value", 0.05


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_in_mid_write_keeps_the_earlier_result(long_scan, write, tmp_path, stop):
    earlier, temporary = write("sites.bed", "earlier"), tmp_path / "tmp"
    temporary.mkdir()
    process = start(*long_scan, "-o", earlier, env=os.environ | {"TMPDIR": str(temporary)})
    while process.poll() is None and not any(
        own.stat().st_size for own in tmp_path.glob(".epibind-*/*")
    ):
        time.sleep(0.02)
    process.send_signal(stop)
    _, errors = process.communicate(timeout=2)
    assert earlier.read_text() == "earlier"
    if stop != signal.SIGKILL:
        assert (process.returncode, errors) == (128 + stop, "epibind: error: Interrupted.\n")
        assert sorted(tmp_path.rglob("*")) == [earlier, temporary]


def test_a_closed_pipe_ends_the_command_quietly(long_scan):
    process = start(*long_scan)
    assert process.stdout.readline().startswith("chr1")
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == ("", 141)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["sites.tsv", "sites.bed.gz", "sites.parquet", "tracks/corrected.bigwig"]
)
def test_a_full_disk_gives_one_error_and_keeps_the_earlier_result(long_scan, cell, tmp_path, name):
    earlier = tmp_path / "out" / name
    earlier.parent.mkdir(parents=True)
    earlier.write_text("earlier")
    command = *long_scan, "-o", earlier
    if earlier.suffix == ".bigwig":
        record = {"command": "footprint correct", "files": [earlier.name]}
        earlier.with_name("summary.json").write_text(json.dumps(record))
        reads = write_rows(atac_fragments(cell, 100_000), tmp_path / "atac.bed")
        command = (
            "footprint",
            "correct",
            reads,
            *long_scan[2:4],
            "--everywhere",
            "-o",
            earlier.parent,
        )
    before = {file for file in (tmp_path / "out").rglob("*") if file.is_file()}
    process = start(*command, file_limit=2_000_000)
    errors = process.communicate()[1]
    assert process.returncode == 1
    assert errors.splitlines()[-1].startswith("epibind: error: Could not write")
    assert errors.count("\n") == 1
    assert {file for file in (tmp_path / "out").rglob("*") if file.is_file()} == before
    assert earlier.read_text() == "earlier"


@pytest.mark.slow
def test_it_runs_quietly_without_a_home(tmp_path):
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "MPL"))
    }
    process = start("demo", "-o", tmp_path, env=environment | {"HOME": "/dev/null/home"})
    assert process.communicate() == ("", "")
    assert (tmp_path / "report.html").exists()


def test_a_methylome_meets_a_full_disk(cell, cell_files, tmp_path):
    write_genome(cell.genome, genome := tmp_path / "genome.fa")
    pysam.faidx(str(genome))
    output = tmp_path / "cells.parquet"
    process = start(
        "methylome", cell_files / "calls.cov", "--genome", genome, "-o", output, file_limit=50_000
    )
    assert process.communicate()[1].startswith("epibind: error: Could not write")
    assert not output.exists()
