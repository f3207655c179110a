"""`discover` on a sheet of a tenth of the 635 data sets that the MeDeMo study has.

Usage: python benchmarks/sheet.py [FOLDER], to keep the inputs and the index page.
"""

from tables import publish
from timing import EPIBIND, apart, measure, scratch_folder

import epibind
from epibind.formats.intervals import read_intervals, write_narrowpeak

DATA_SETS, FACTORS, PEAKS = 64, 34, 1000


def write_sheet(folder):
    """Each set is a sample of the demo's peaks."""
    epibind.demo(folder, report=False)
    peaks = read_intervals(folder / "simulated/peaks.narrowPeak")
    rows = ["factor,condition,peaks,methylation"]
    for number in range(DATA_SETS):
        write_narrowpeak(peaks.sample(PEAKS, seed=number), folder / f"{number}.narrowPeak")
        cell, factor = divmod(number, FACTORS)
        rows.append(f"TF{factor},cell{cell},{number}.narrowPeak,simulated/methylation.cov.gz")
    (folder / "sheet.csv").write_text("\n".join(rows))


if __name__ == "__main__":
    with scratch_folder() as folder:
        apart(write_sheet, folder)
        options = ["--genome", folder / "simulated/genome.fa", "-o", folder / "out", "-q"]
        cost = measure(*EPIBIND, "discover", folder / "sheet.csv", *options)
        row = [DATA_SETS, f"{cost.wall:.0f}", f"{cost.megabytes:,.0f}"]
        publish("sheet", [f"Data sets of {PEAKS:,} peaks", "Seconds", "MB"], [row])
