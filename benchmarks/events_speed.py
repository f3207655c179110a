"""The time of `call-peaks` on very deep reads, on a fragmented assembly, and on a first run.

Usage: python benchmarks/events_speed.py [SCRATCH_FOLDER]
"""

import shutil
import sys
from pathlib import Path

import numpy as np
import polars as pl
from timing import EPIBIND, apart, measure, scratch_folder

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))
from simulated_reads import scattered, single_reads, write_bed

SMALL, LARGE = 5_000_000, 300_000_000


def write_inputs(folder):
    """Write each job's reads and contig sizes."""
    rng = np.random.default_rng(0)

    def write(name, middles, total, contigs):
        length = total // contigs
        numbers, positions = np.divmod(np.sort(middles), length)
        names = pl.Series([f"c{number}" for number in range(contigs)])
        reads = single_reads(rng, positions, length, names.gather(numbers.astype(int)))
        write_bed(reads, folder / f"{name}.bed")
        write_bed(names.to_frame().with_columns(length=length), folder / f"{name}.sizes")

    noise, sites = rng.uniform(0, SMALL, 100_000), np.arange(1e6, 1.02e6, 400)
    write("plateau", np.append(noise, rng.uniform(1e6, 1.02e6, 1_000_000)), SMALL, 1)
    write("deep_sites", np.append(noise, scattered(rng, sites, [20_000] * 50)), SMALL, 1)
    sites = np.arange(1500, LARGE, 90_000)
    bound = scattered(rng, sites, rng.integers(20, 200, len(sites)))
    middles = np.append(rng.uniform(0, LARGE, 3_000_000), bound)
    write("chromosomes", middles, LARGE, 10)
    write("contigs", middles, LARGE, 100_000)


def call(folder, name, **environment):
    files = (folder / f"{name}.bed", "--genome", folder / f"{name}.sizes", "-o", folder / name)
    return measure(*EPIBIND, "call-peaks", *files, "--threads", 1, "-q", **environment)


if __name__ == "__main__":
    with scratch_folder() as scratch:
        apart(write_inputs, scratch)
        # A copy of the package has no compiled kernels yet.
        source, skipped = Path(__file__).parents[1] / "src", shutil.ignore_patterns("__pycache__")
        shutil.rmtree(scratch / "src", ignore_errors=True)
        fresh = {"PYTHONPATH": str(shutil.copytree(source, scratch / "src", ignore=skipped))}
        print("First run, on the deep sites:", call(scratch, "deep_sites", **fresh))
        for job, title in (
            ("deep_sites", "A million reads on 50 sites within 20 kb"),
            ("plateau", "A million reads spread over 20 kb"),
            ("chromosomes", "3 million reads on 300 Mb in 10 contigs"),
            ("contigs", "The same in 100,000 contigs"),
        ):
            print(f"{title}:", call(scratch, job, **fresh), flush=True)
