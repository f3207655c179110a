"""From a study's peak sets to experiments."""

from epibind.commands.shared.inputs import load_methylome
from epibind.formats.intervals import read_intervals
from epibind.genome.experiment import Experiment
from epibind.genome.placement import placed_on
from epibind.genome.source import Genome
from epibind.runtime.parallel import broadcast
from epibind.study import PeakSet


def load_experiments(peak_sets: list[PeakSet], genome: Genome) -> list[Experiment]:
    """Each methylome is read once, however many experiments share it."""
    tables = [
        placed_on(genome, read_intervals(each.peaks), str(each.peaks), rows="peaks")
        for each in peak_sets
    ]
    calls = dict.fromkeys(each.methylation for each in peak_sets if each.methylation)
    methylomes = {paths: broadcast(load_methylome(paths, genome)) for paths in calls}
    experiments: list[Experiment] = []
    for each, table in zip(peak_sets, tables, strict=True):
        name = each.sample.name or each.condition
        if any((other.factor, other.name) == (each.factor, name) for other in experiments):
            name = f"{name} (line {each.sample.row.line})"
        methylome = methylomes.get(each.methylation)
        experiments.append(Experiment(name, each.factor, each.condition, table, methylome))
    return experiments
