"""`predict apply`: binding along the genome of cells that have no ChIP data."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

from epibind.commands.declaration import Question, command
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
from epibind.runtime.errors import InputError
from epibind.runtime.options import Input, Range

if TYPE_CHECKING:
    from epibind.analysis.prediction.applying import Prediction
    from epibind.analysis.prediction.model import BindingModel
    from epibind.formats.text import FilePath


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
        precision: The share of peaks that should be true, going by held-out data.
    """
    from epibind.analysis.prediction.applying import Prediction, require_inputs
    from epibind.analysis.prediction.bins import binned_territory
    from epibind.analysis.prediction.model import BindingModel
    from epibind.commands.shared.cuts import load_placed
    from epibind.commands.shared.inputs import choose_contigs, load_genome
    from epibind.commands.shared.signals import SignalFiles, load_evidence
    from epibind.formats.stored_json import BINDING_MODEL
    from epibind.runtime.progress import remark

    options = CutOptions(**reading)
    evidence = {"accessibility": accessibility, "methylation": methylation}
    if not isinstance(model, BindingModel):
        model = BINDING_MODEL.read(model, BindingModel.from_dict)
    given = [kind for kind, own in evidence.items() if own is not None]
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
    if not territory.size:
        raise InputError("No region lies on the chosen --chroms.")
    known = load_evidence(source, methylation if "methylation" in model.needs else None, files)
    known.require_coverage(territory)
    prediction = Prediction(model, known, territory, precision)
    return replace(prediction, threads=threads, scheduler=scheduler)
