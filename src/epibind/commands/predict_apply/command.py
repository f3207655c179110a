"""`predict apply`: binding along the genome of cells that have no ChIP data."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from epibind.commands.declaration import Question, command
from epibind.commands.footprint_train.options import SampleName
from epibind.commands.options import (
    Accessibility,
    Chroms,
    CutOptions,
    Genome,
    Methylation,
    OutputFolder,
    PlotFormat,
    Reading,
    Scheduler,
    Table,
    Threads,
    WithReport,
)
from epibind.runtime.options import Input, Range
lazy from epibind.analysis.prediction.applying import Prediction, require_inputs
lazy from epibind.analysis.prediction.bins import binned_territory
lazy from epibind.analysis.prediction.model import BindingModel
lazy from epibind.commands.shared.cuts import load_placed
lazy from epibind.commands.shared.inputs import as_paths, choose_contigs, load_genome
lazy from epibind.commands.shared.signals import SignalFiles, load_evidence
lazy from epibind.formats.stored_json import BINDING_MODEL
lazy from epibind.formats.text import FilePath
lazy from epibind.runtime.progress import remark


@command("predict apply", Question.PREDICTION)
def predict_apply(
    model: Annotated["FilePath | BindingModel", Input()],
    *,
    genome: Genome,
    output: OutputFolder = None,
    accessibility: Accessibility | None = None,
    methylation: Methylation | None = None,
    chroms: Chroms | None = None,
    regions: Table | None = None,
    sample_name: SampleName = None,
    precision: Annotated[float, Range(0.01, 1)] = 0.5,
    report: WithReport = True,
    plot_format: PlotFormat = "svg",
    threads: Threads = None,
    scheduler: Scheduler = None,
    **reading: Reading,
) -> "Prediction":
    """Write a cell type's probability of binding, and its peaks.

    Args:
        model: A model.json from `predict train`.
        regions: Only these intervals.
        precision: The share of peaks that should be true, if the cells hold as much of the
            factor as in training.

    Writes:
        binding.bigwig: For each 50 bp bin, the probability that it holds a summit; 0 in
            mitochondria, and where there is no sequence.
        peaks.narrowPeak: Runs of bins that reach the precision, widened by a bin. The signal is the
            best probability, and the q-value one minus the precision of peaks at least as likely.
        summary.json: The number of `peaks`, the probability that they reach (`threshold`), and the
            `accessibility_weight`, which is 1 for a sample as good as that of training.
    """

    options = CutOptions(**reading)
    evidence = {"accessibility": accessibility, "methylation": methylation}
    if not isinstance(model, BindingModel):
        model = BINDING_MODEL.read(model, BindingModel.from_dict)
    given = [kind for kind, data in evidence.items() if data is not None]
    require_inputs(model, given)
    remark(
        *(
            f"The model was trained without --{kind}, and ignores it."
            for kind in given
            if kind not in model.needs
        )
    )
    files = (
        SignalFiles.open(accessibility, options)
        if accessibility and "accessibility" in model.needs
        else None
    )
    source = load_genome(genome)
    within = None if regions is None else load_placed(regions, source)
    territory = binned_territory(source, within, choose_contigs(source, chroms))
    known = load_evidence(source, methylation if "methylation" in model.needs else None, files)
    known.require_coverage(territory)
    known.remark_on_gaps(territory)
    prediction = Prediction.of(model, known, territory, precision)
    sample = sample_name or (Path(as_paths(accessibility)[0]).name if accessibility else None)
    return replace(prediction, sample=sample, threads=threads, scheduler=scheduler)
