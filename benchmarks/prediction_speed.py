"""The time of `predict train` and `apply` on a simulated genome of 60 Mb, with ATAC and methylation.

Usage: python benchmarks/prediction_speed.py [OTHER], where OTHER is another version's command.
"""

import sys
import tempfile
from pathlib import Path

from timing import EPIBIND, apart, measure


def simulate(folder):
    from epibind.analysis.simulate.cell_type import simulate_cell_type
    from epibind.analysis.simulate.reads import atac_fragments
    from epibind.formats.calls import write_bismark
    from epibind.formats.fasta import write_genome
    from epibind.formats.intervals import write_narrowpeak
    from epibind.formats.tables import write_table

    cell = simulate_cell_type(sites=60_000)
    write_genome(cell.genome, folder / "genome.fa")
    write_bismark(cell.calls, folder / "calls.cov")
    write_narrowpeak(cell.peaks[::20], folder / "peaks.narrowPeak")
    write_table(atac_fragments(cell, 1_000_000), folder / "atac.bed")


def main(folder):
    apart(simulate, folder)
    files = {"genome": "genome.fa", "accessibility": "atac.bed", "methylation": "calls.cov"}
    given = [f"--{name}={folder / file}" for name, file in files.items()]
    peaks = [f"--peaks={folder / 'peaks.narrowPeak'}", "--motifs=jaspar:MA0018"]
    for number, command in enumerate([EPIBIND, *([other] for other in sys.argv[1:])]):
        model, out = folder / f"model{number}", folder / f"out{number}"
        print(
            command[-1],
            "train:",
            measure(*command, "predict", "train", *peaks, *given, "-q", "-o", model),
        )
        print(
            command[-1],
            "apply:",
            measure(*command, "predict", "apply", model / "model.json", *given, "-q", "-o", out),
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
