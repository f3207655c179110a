"""Start-up, and the main job on simulated cell types from small to large.

Usage: python benchmarks/scale.py [FOLDER], where a given folder keeps the simulated inputs.
"""

import sys
import tempfile

from timing import EPIBIND, apart, measure, scratch_folder


def simulate(folder, peaks):
    from epibind.analysis.simulate.cell_type import simulate_cell_type
    from epibind.formats.calls import write_bismark
    from epibind.formats.fasta import write_genome
    from epibind.formats.intervals import write_narrowpeak

    folder.mkdir(parents=True)
    cell = simulate_cell_type(sites=round(2.55 * peaks))
    write_genome(cell.genome, folder / "genome.fa.gz")
    write_bismark(cell.calls, folder / "calls.cov.gz")
    write_narrowpeak(cell.peaks.head(peaks), folder / "peaks.narrowPeak")


def main(scratch):
    print("help:", measure(*EPIBIND, "--help", repeats=9))
    with tempfile.TemporaryDirectory() as empty:
        caches = dict.fromkeys(("NUMBA_CACHE_DIR", "MPLCONFIGDIR", "PYTHONPYCACHEPREFIX"), empty)
        print("first demo:", measure(*EPIBIND, "demo", "-q", "-o", scratch / "demo", **caches))
    print("later demos:", measure(*EPIBIND, "demo", "-q", "-o", scratch / "demo", repeats=3))
    for peaks in (500, 5_000, 50_000):
        folder = scratch / str(peaks)
        if not folder.exists():
            apart(simulate, folder, peaks)
        inputs = {"genome": folder / "genome.fa.gz", "methylation": folder / "calls.cov.gz"}
        options = {name: str(path) for name, path in inputs.items()} | {
            "length": 1000,
            "output": str(folder / "out"),
        }
        flags = [f"--{name}={value}" for name, value in options.items()]
        command = [*EPIBIND, "discover", folder / "peaks.narrowPeak", *flags, "-q"]
        for threads in (1, 2):
            cost = measure(*command, "--threads", threads, repeats=3)
            print(f"{peaks} peaks of 1,000 bp, {threads} threads:", cost, flush=True)
        call = (
            f"import epibind; epibind.discover({str(folder / 'peaks.narrowPeak')!r}, **{options})"
        )
        print(f"{peaks} peaks of 1,000 bp, from Python:", measure(sys.executable, "-c", call))


if __name__ == "__main__":
    with scratch_folder() as scratch:
        main(scratch)
