"""Verdicts on simulated rules and on real data, and how best to score a level.

Usage: python benchmarks/methylation.py DATA RULES.py [rules|further|real|evaluate|levels]...

RULES.py simulates binding over a real methylome. It has `RULES`, each with its `right` verdicts,
and `simulate(folder, rule, seed)`, which writes genome.fa, calls.cov and peaks.narrowPeak.
"""

import runpy
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from further_rules import further_rules
from scipy.optimize import minimize
from tables import publish

import epibind
from epibind.analysis.methylation.binding import MethylationAnalysis

SEEDS, FURTHER_SEEDS = range(5), (21, 22)
CALLS = "hg19/IMR90_WGBS_chr22_part.cov.gz"
FASTA = {"H1 NRF1": "NRF1_H1_m.fa.gz", "H1 CEBPB": "CEBPB_H1_100bp_m.fa.gz"}
SHEET = "factor,condition,peaks,methylation\nTF,a,peaks.narrowPeak,calls.cov\n"
SIGNS = {"inhibits": -1, "avoids": -1, "promotes": 1}


def real_inputs(data):
    genome = epibind.load_genome(data / "hg19/chr22_partial.fa.gz")
    cells = {"genome": genome, "methylation": epibind.load_methylome(data / CALLS, genome)}
    for factor in ("CTCF", "CEBPB"):
        peaks = data / f"hg19/peaks/IMR-90.{factor}.conservative.narrowPeak.gz"
        yield f"IMR-90 {factor}", peaks, cells
    for name, file in FASTA.items():
        yield name, data / "peak_sequences" / file, {"alphabet": "methyl"}


def simulated(simulator, rule, seed, folder):
    simulator["simulate"](folder, rule, seed)
    genome = epibind.load_genome(folder / "genome.fa")
    return folder / "peaks.narrowPeak", {"genome": genome, "methylation": folder / "calls.cov"}


def first_finding(peaks, options, seed):
    finding = epibind.discover(peaks, **options, seed=seed, max_motifs=1, threads=1).findings[0]
    against = prominent_bits(finding) * SIGNS.get(finding.methylation_effect, 0) < 0
    assert not against.any(), f"the model's sign is against the verdict, for {peaks}"
    return finding


def prominent_bits(finding):
    return finding.sensitivity.filter("prominent")["change_per_cpg"].to_numpy()


def tally(findings):
    counts = Counter(finding.methylation_effect for finding in findings)
    return ", ".join(f"{count} `{verdict}`" for verdict, count in counts.most_common())


def judged(simulator, named_rules, seeds, folder):
    """Give a row for each rule, and one for all."""
    rows, right = [], 0
    for name, rule in named_rules.items():
        found = [first_finding(*simulated(simulator, rule, seed, folder), seed) for seed in seeds]
        right += sum(finding.methylation_effect in rule.right for finding in found)
        rows.append((name, " or ".join(f"`{verdict}`" for verdict in rule.right), tally(found)))
        print(*rows[-1], sep=" | ", file=sys.stderr, flush=True)
    return [*rows, ("All", "", f"{right} of {len(rows) * len(seeds)} right")]


def rules(data, simulator, folder):
    rows = judged(simulator, simulator["RULES"], SEEDS, folder)
    publish("methylation-rules", ["Rule", "Right", "Verdicts"], rows)


def further(data, simulator, folder):
    named_rules = further_rules(simulator)
    rows = []
    for motif in dict.fromkeys(rule.motif for rule in named_rules.values()):
        chosen = {name: rule for name, rule in named_rules.items() if rule.motif == motif}
        total = judged(simulator, chosen, FURTHER_SEEDS, folder)[-1][-1]
        rows.append((motif, "; ".join(chosen), total))
    publish("methylation-further", ["Motif", "Rules", "Verdicts"], rows)


def real(data, simulator, folder):
    rows = []
    for name, peaks, options in real_inputs(data):
        found = [first_finding(peaks, options, seed) for seed in SEEDS]
        bits = np.concatenate([prominent_bits(finding) for finding in found])
        spread = f"{bits.min():.1f} to {bits.max():.1f}" if len(bits) else "no such CpG"
        rows.append((name, tally(found), "0" if len(bits) and not bits.any() else spread))
        print(*rows[-1], sep=" | ", file=sys.stderr, flush=True)
    publish("methylation-real", ["Data", "Verdicts", "Model's bits at prominent CpGs"], rows)


def evaluate(data, simulator, folder):
    sheet, rows = folder / "sheet.csv", []
    sheet.write_text(SHEET)
    for name in ("blocked", "needs-methylation", "region-only", "indifferent"):
        genome = simulated(simulator, simulator["RULES"][name], 0, folder)[1]["genome"]
        result = epibind.evaluate(sheet, genome=genome, threads=1)
        gains = result.comparisons.filter(model="lslim_methyl", baseline="lslim_plain")
        answers = dict(result.verdicts["question", "within"].rows())
        cells = [
            f"{answers[question]} ({gains.filter(test_negatives=test)['difference'].mean():+.3f})"
            for question, test in (("methylation", "genomic"), ("methylation_matched", "matched"))
        ]
        rows.append((name, *cells))
        print(*rows[-1], sep=" | ", file=sys.stderr, flush=True)
    header = ["Rule", "Helps against genomic windows", "Against matched windows"]
    publish("evaluation-rules", header, rows)


def levels(data, simulator, folder):
    """Compare three ways to turn a level into odds, by their gain in log likelihood."""
    shapes = {
        "Linear (default)": lambda level, slope: slope * level,
        "Expected odds": lambda level, slope: np.log(1 - level + level * np.exp(slope)),
        "Cut-off at 0.33": lambda level, slope: slope * (level >= 0.33),
    }
    cases, rows = [next(real_inputs(data))], []
    for name in ("blocked", "blocked-sharply", "needs-methylation"):
        cases.append((name, *simulated(simulator, simulator["RULES"][name], 0, folder / name)))
    for name, peaks, options in cases:
        found = epibind.discover(peaks, **options, max_motifs=1, threads=1)
        position = MethylationAnalysis(found.peaks).measure(found.motifs[0]).judgement.deciding[0]
        level = np.append(position.bound_levels, position.unbound_levels)
        bound = np.arange(len(level)) < len(position.bound_levels)
        chance = least_loss(lambda level, slope: 0 * level, level, bound)
        gains = (round(chance - least_loss(shape, level, bound)) for shape in shapes.values())
        rows.append((name, *gains))
    publish("methylation-levels", ["Data", *shapes], rows)


def least_loss(shape, level, bound):
    def loss(parameters):
        logits = parameters[0] + shape(level, parameters[1])
        return (np.logaddexp(0, logits) - bound * logits).sum()

    return minimize(loss, [0, 0], bounds=[(-20, 20)] * 2).fun


if __name__ == "__main__":
    parts = {part.__name__: part for part in (rules, further, real, evaluate, levels)}
    with tempfile.TemporaryDirectory() as scratch:
        for part in sys.argv[3:] or parts:
            parts[part](Path(sys.argv[1]), runpy.run_path(sys.argv[2]), Path(scratch))
