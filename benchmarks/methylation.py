"""Verdicts on simulated rules and on real data, and how best to score a level.

Usage: python benchmarks/methylation.py DATA RULES.py [verdicts|real|evaluate|levels|time]...

RULES.py simulates binding over a real methylome. It has `RULES`, each with its `right` verdicts,
and `simulate(folder, rule, seed)`, which writes genome.fa, calls.cov and peaks.narrowPeak.
"""

import runpy
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from timing import EPIBIND, measure

import epibind
from epibind.analysis.methylation.binding import MethylationAnalysis

SEEDS = range(5)
CALLS = "hg19/IMR90_WGBS_chr22_part.cov.gz"
FASTA = {"H1 NRF1": "NRF1_H1_m.fa.gz", "H1 CEBPB": "CEBPB_H1_100bp_m.fa.gz"}


def real_inputs(data):
    genome = epibind.load_genome(data / "hg19/chr22_partial.fa.gz")
    cells = {"genome": genome, "methylation": epibind.load_methylome(data / CALLS, genome)}
    for factor in ("CTCF", "CEBPB"):
        peaks = data / f"hg19/peaks/IMR-90.{factor}.conservative.narrowPeak.gz"
        yield f"IMR-90 {factor}", peaks, cells
    for name, file in FASTA.items():
        yield name, data / "peak_sequences" / file, {"alphabet": "methyl"}


def simulated(rules, name, seed, folder):
    rules["simulate"](folder, rules["RULES"][name], seed)
    cells = {
        "genome": epibind.load_genome(folder / "genome.fa"),
        "methylation": folder / "calls.cov",
    }
    return folder / "peaks.narrowPeak", cells


def first_finding(peaks, options, seed):
    return epibind.discover(peaks, **options, seed=seed, max_motifs=1, threads=1).findings[0]


def described(finding):
    changes = finding.sensitivity.filter("prominent")["change_per_cpg"]
    return f"{finding.methylation_effect} {[round(change, 1) for change in changes]}"


def verdicts(data, rules, folder):
    right = 0
    for name, rule in rules["RULES"].items():
        found = [first_finding(*simulated(rules, name, seed, folder), seed) for seed in SEEDS]
        right += sum(finding.methylation_effect in rule.right for finding in found)
        print(name, *map(described, found), sep=" | ", flush=True)
    print(f"{right} of {len(SEEDS) * len(rules['RULES'])} right")


def real(data, rules, folder):
    for name, peaks, options in real_inputs(data):
        found = (described(first_finding(peaks, options, seed)) for seed in SEEDS)
        print(name, *found, sep=" | ", flush=True)


def evaluate(data, rules, folder):
    sheet = folder / "sheet.csv"
    sheet.write_text("factor,condition,peaks,methylation\nTF,a,peaks.narrowPeak,calls.cov\n")
    for name in ("blocked", "needs-methylation", "region-only", "indifferent"):
        genome = simulated(rules, name, 0, folder)[1]["genome"]
        result = epibind.evaluate(sheet, genome=genome, threads=1)
        gains = result.comparisons.filter(model="lslim_methyl", baseline="lslim_plain")
        means = gains.group_by("test_negatives", maintain_order=True).mean()
        answers = dict(result.verdicts["question", "within"].rows()[:2])
        print(name, answers, means["test_negatives", "difference"].rows(), flush=True)


def levels(data, rules, folder):
    """Compare three ways to turn a level into odds, by their gain in log likelihood."""
    shapes = {
        "linear": lambda level, slope: slope * level,
        "expected odds": lambda level, slope: np.log(1 - level + level * np.exp(slope)),
        "cut-off at 0.33": lambda level, slope: slope * (level >= 0.33),
    }
    names = ("blocked", "blocked-sharply", "needs-methylation")
    cases = [next(real_inputs(data))]
    for name in names:
        cases.append((name, *simulated(rules, name, 0, folder / name)))
    for name, peaks, options in cases:
        found = epibind.discover(peaks, **options, max_motifs=1, threads=1)
        position = MethylationAnalysis(found.peaks).measure(found.motifs[0]).judgement.deciding[0]
        level = np.append(position.bound_levels, position.unbound_levels)
        bound = np.arange(len(level)) < len(position.bound_levels)
        chance = least_loss(lambda level, slope: 0 * level, level, bound)
        gains = {
            key: round(chance - least_loss(shape, level, bound)) for key, shape in shapes.items()
        }
        print(name, gains, flush=True)


def least_loss(shape, level, bound):
    def loss(parameters):
        logits = parameters[0] + shape(level, parameters[1])
        return (np.logaddexp(0, logits) - bound * logits).sum()

    return minimize(loss, [0, 0], bounds=[(-20, 20)] * 2).fun


def time(data, rules, folder):
    """Time whole runs. Compare with an earlier version by running this with it installed."""
    simulated(rules, "blocked", 0, folder)
    cells = ["--genome", folder / "genome.fa", "--methylation", folder / "calls.cov"]
    jobs = {
        "blocked": [folder / "peaks.narrowPeak", *cells],
        "H1 NRF1": [data / "peak_sequences" / FASTA["H1 NRF1"], "--alphabet", "methyl"],
    }
    for name, job in jobs.items():
        print(name, measure(*EPIBIND, "discover", *job, "-q", "-o", folder / "out", repeats=3))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (verdicts, real, evaluate, levels, time)}
    with tempfile.TemporaryDirectory() as scratch:
        for part in sys.argv[3:] or parts:
            parts[part](Path(sys.argv[1]), runpy.run_path(sys.argv[2]), Path(scratch))
