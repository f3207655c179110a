"""The time of `call-peaks`: beside MACS3, and on very deep reads.

Usage: python benchmarks/events_speed.py SIMULATION MACS3 OLD. SIMULATION is a folder as events.py
takes them, and the others are the paths of MACS3's command and of release 0.2.0's.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from events import write_sheet
from tables import publish
from timing import EPIBIND, apart, measure, side_by_side

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))
from simulated_reads import scattered, single_reads, write_bed

LENGTH = 5_000_000


def write_deep_reads(folder):
    rng = np.random.default_rng(0)
    noise, sites = rng.uniform(0, LENGTH, 100_000), np.arange(1e6, 1.02e6, 400)
    deep = {
        "sites": scattered(rng, sites, [20_000] * len(sites)),
        "plateau": rng.uniform(1e6, 1.02e6, 1_000_000),
    }
    for name, middles in deep.items():
        reads = single_reads(rng, np.sort(np.append(noise, middles)), LENGTH)
        write_bed(reads, folder / f"{name}.bed")
    (folder / "deep.sizes").write_text(f"chr1\t{LENGTH}\n")


def main(simulation, macs3, old, scratch):
    def words(reads, sizes, *options, program=EPIBIND):
        output = scratch / Path(program[0]).name
        return [
            *program,
            "call-peaks",
            reads,
            "--genome",
            sizes,
            "-o",
            output,
            "--threads",
            1,
            "-q",
            *options,
        ]

    apart(write_deep_reads, scratch)
    given, sizes = (
        (write_sheet(simulation, scratch), simulation / "genome.sizes"),
        scratch / "deep.sizes",
    )
    runs = (
        f"{macs3} callpeak -t {simulation}/{name}_1.bed {simulation}/{name}_2.bed -f BED -g 1.3e8 "
        f"--call-summits --outdir {scratch} -n {name} 2>/dev/null"
        for name in "AB"
    )
    commands = (
        words(*given),
        words(*given, "--no-report", "--no-tracks"),
        words(*given, program=[old]),
    )
    costs = side_by_side(*commands, ["sh", "-c", " && ".join(runs)])
    warm, bare, old_warm, peer = (cost.wall for cost in costs)

    def call(reads, sizes):
        return measure(*words(reads, sizes), repeats=3).wall

    rows = [
        ("The simulation", warm, f"MACS3 {peer:.1f} s ({peer / warm:.1f} times); 0.2.0 {old_warm:.1f} s"),
        ("The same without report and tracks, as MACS3 runs", bare, f"{peer / bare:.1f} times MACS3's speed"),
        ("A million reads on 50 sites within 20 kb", call(scratch / "sites.bed", sizes), ""),
        ("A million reads spread over 20 kb", call(scratch / "plateau.bed", sizes), ""),
    ]  # fmt: skip
    cells = [(job, f"{seconds:.1f} s", beside) for job, seconds, beside in rows]
    publish("events-speed", ["One thread", "Time", "Beside it"], cells)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]), *sys.argv[2:], Path(temporary))
