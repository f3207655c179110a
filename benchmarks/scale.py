"""`discover` on simulated cell types, small and large.

Usage: python benchmarks/scale.py [FOLDER], where a given folder keeps the simulated inputs.
"""

from tables import publish
from timing import EPIBIND, apart, measure, scratch_folder

lazy from epibind.analysis.simulate.cell_type import simulate_cell_type
lazy from epibind.formats.calls import write_bismark
lazy from epibind.formats.fasta import write_genome
lazy from epibind.formats.intervals import write_narrowpeak

SITES_PER_PEAK = 2.55


def simulate(folder, peaks):
    folder.mkdir(parents=True)
    cell = simulate_cell_type(sites=round(SITES_PER_PEAK * peaks))
    write_genome(cell.genome, folder / "genome.fa.gz")
    write_bismark(cell.calls, folder / "calls.cov.gz")
    write_narrowpeak(cell.peaks.head(peaks), folder / "peaks.narrowPeak")


def main(scratch):
    rows = []
    for peaks, repeats in ((4_000, 3), (50_000, 1)):
        if not (folder := scratch / str(peaks)).exists():
            apart(simulate, folder, peaks)
        inputs = [folder / "peaks.narrowPeak", "--genome", folder / "genome.fa.gz"]
        command = [*EPIBIND, "discover", *inputs, "-o", folder / "out", "--quiet", "--threads"]
        variants = [[1], [2], [2, "--methylation", folder / "calls.cov.gz"]]
        rows.append([f"{peaks:,}", *(measure(*command, *v, repeats=repeats) for v in variants)])
    header = ["Peaks", "One thread", "Two threads", "Two threads, with a methylome"]
    publish("discovery-scale", header, rows)


if __name__ == "__main__":
    with scratch_folder() as scratch:
        main(scratch)
