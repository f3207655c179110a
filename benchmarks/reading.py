"""How fast the readers are, and what it costs to refuse input beyond the limits."""

import os
import subprocess
import time

import numpy as np
import polars as pl
from tables import publish
from timing import EPIBIND, apart, scratch_folder

ROWS = 3_000_000
GENOME_BASES = 200_000_000


def write_inputs(folder):
    rng = np.random.default_rng(0)
    start, depth = pl.col("start"), pl.col("depth")
    rows = pl.DataFrame({"start": np.arange(ROWS) * 60, "depth": rng.integers(1, 40, ROWS)})
    rows = rows.with_columns(chrom=pl.lit("chr1"), reads=rng.binomial(rows["depth"], 0.7))
    level, reads = (100 * pl.col("reads") / depth).round(2), pl.col("reads")
    tables = {
        "calls.cov": rows.select("chrom", start, end=start, level=level, m=reads, u=depth - reads),
        "sites.bed": rows.select(
            "chrom", start, end=start + 36, name=pl.lit("M1"), score=level, strand=pl.lit("+")
        ),
    }
    for name, table in tables.items():
        table.write_csv(folder / name, separator="\t", include_header=False)
    tables["sites.bed"].write_parquet(folder / "sites.parquet")
    betas = pl.DataFrame(rng.random((ROWS // 100, 200)).round(3))
    probes = pl.format("cg{}", pl.int_range(pl.len())).alias("probe")
    betas.select(probes, pl.all().name.prefix("sample_")).write_csv(folder / "betas.csv")
    block = rng.choice(np.frombuffer(b"ACGT", "u1"), 1_000_000).tobytes()
    (folder / "genome.fa").write_bytes(b">chr1\n" + block * (GENOME_BASES // len(block)) + b"\n")
    (folder / "whole.bed").write_text(f"chr1\t0\t{GENOME_BASES}\n")
    (folder / "sizes").write_text(f"chr1\t{GENOME_BASES}\n")
    (folder / "huge.scidx").write_text("chrom\tindex\tforward\treverse\nchr1\t100\t300000000\t0\n")


def time_readers(folder):
    from epibind.formats.calls import CallFile
    from epibind.formats.intervals import interval_batches
    from epibind.formats.matrix import MatrixFile
    from epibind.formats.reads import open_reads

    def matrix(path):
        file = MatrixFile.open(path)
        return file.batches(file.samples)

    rows = []
    for label, name, batches in (
        ("3 million calls, Bismark", "calls.cov", lambda path: CallFile.open(path).batches()),
        ("3 million sites, BED", "sites.bed", interval_batches),
        ("3 million sites, Parquet", "sites.parquet", interval_batches),
        ("3 million reads, BED", "sites.bed", lambda path: open_reads(path, 10, False).batches()),
        ("30,000 probes by 200 samples, CSV", "betas.csv", matrix),
    ):
        times = []
        for _ in range(3):
            before = time.process_time()
            sum(1 for _ in batches(folder / name))
            times.append(time.process_time() - before)
        rows.append([label, f"{min(times):.2f}"])
    publish("reading", ["Input", "CPU seconds"], rows)


def time_refusal(folder, command):
    before = time.perf_counter()
    words = [*EPIBIND, *command.split(), "-o", "out"]
    process = subprocess.Popen(words, cwd=folder, stderr=subprocess.PIPE, text=True)
    message = " ".join(process.stderr.read().split())
    _, status, usage = os.wait4(process.pid, 0)
    assert status, f"{command} was not refused"
    print(message[-150:])
    return [f"{time.perf_counter() - before:.1f}", f"{usage.ru_maxrss / 1024:.0f}"]


if __name__ == "__main__":
    with scratch_folder() as folder:
        apart(write_inputs, folder)
        apart(time_readers, folder)
        commands = {
            "A genome of 200 Mb as sequences": "discover genome.fa",
            "The same as one peak": "discover whole.bed --genome genome.fa",
            "The same in `contrast`": "contrast genome.fa",
            "A scidx count of 300 million": "call-peaks huge.scidx --genome sizes",
            "`--threads 100000`": "call-peaks huge.scidx --genome sizes --threads 100000",
        }
        rows = [[label, *time_refusal(folder, command)] for label, command in commands.items()]
        publish("refusals", ["Refused", "Seconds", "MB"], rows)
