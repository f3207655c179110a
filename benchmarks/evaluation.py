"""`evaluate` and `explain` on pairs of simulated cell types of 5,000 peaks, with planted truth.

Usage: python benchmarks/evaluation.py [FOLDER], where a given folder keeps the results.
"""

import json

from timing import EPIBIND, apart, measure, scratch_folder

SPACERS = ("RTGACGTCAY", "RTGASTCAY")
CASES = {
    "inhibited": {"effect": "inhibits"},
    "neutral, in unmethylated regions": {"effect": "none", "closed_binding": 0},
    "neutral, with a variable spacer": {"effect": "none", "words": SPACERS},
}


def simulate(folder, options):
    from epibind.analysis.simulate.cell_type import simulate_cell_type
    from epibind.formats.calls import write_bismark
    from epibind.formats.fasta import write_genome
    from epibind.formats.intervals import write_narrowpeak

    for seed, name in enumerate("ab"):
        cell = simulate_cell_type(sites=17_500, seed=seed, **options)
        write_bismark(cell.calls, folder / f"{name}.cov")
        write_narrowpeak(cell.peaks.head(5000), folder / f"{name}.bed")
    write_genome(cell.genome, folder / "genome.fa")
    (folder / "sheet.csv").write_text(
        "factor,condition,peaks,methylation\nTF,a,a.bed,a.cov\nTF,b,b.bed,b.cov\n"
    )


def main(scratch):
    for number, (name, options) in enumerate(CASES.items()):
        folder = scratch / str(number)
        folder.mkdir(parents=True)
        apart(simulate, folder, options)
        shared = [folder / "sheet.csv", "--genome", folder / "genome.fa", "-q", "-o"]
        cost = measure(*EPIBIND, "evaluate", *shared, folder / "out")
        verdicts = json.loads((folder / "out" / "summary.json").read_text())["verdicts"]
        print(f"{name}: {cost};", {row["question"]: row["helps"] for row in verdicts})
        models = folder / "out" / "models" / "TF.a.lslim_methyl.json"
        print(
            "  explain:", measure(*EPIBIND, "explain", models, *shared, folder / "why"), flush=True
        )


if __name__ == "__main__":
    with scratch_folder() as scratch:
        main(scratch)
