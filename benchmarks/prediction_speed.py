"""The time of `predict train` and `apply` on a 50th of the genome of whole_genome.py: 60 Mb.

Usage: python benchmarks/prediction_speed.py [OTHER], where OTHER is another version's command.
"""

import sys
import tempfile
from pathlib import Path

from tables import publish
from timing import EPIBIND, apart, measure
lazy from simulated_genome import simulate


def simulate_in(folder):
    simulate(folder, 0.02)


def main(folder):
    apart(simulate_in, folder)
    given = [f"--genome={folder / 'genome.fa'}", f"--methylation={folder / 'a.cov'}", "-q"]
    given += [f"--accessibility={folder / f'a{replicate}.atac.bed'}" for replicate in (1, 2)]
    peaks = [f"--peaks={folder / 'a.narrowPeak'}", "--motifs=jaspar:MA0018"]
    rows = []
    for number, command in enumerate([EPIBIND, *([other] for other in sys.argv[1:])]):
        model, out = folder / f"model{number}", folder / f"out{number}"
        costs = (
            measure(*command, "predict", "train", *peaks, *given, "-o", model),
            measure(*command, "predict", "apply", model / "model.json", *given, "-o", out),
        )
        rows.append([Path(command[-1]).name, *costs])
    publish("prediction-speed", ["", "`predict train`", "`predict apply`"], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name) / "genome")
