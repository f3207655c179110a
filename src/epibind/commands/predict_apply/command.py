"""`predict apply`: binding along the genome of cells that have no ChIP data."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from epibind.analysis.prediction.applying import Prediction, require_inputs
from epibind.analysis.prediction.bins import binned_territory
from epibind.analysis.prediction.model import BindingModel
from epibind.commands.shared.cuts import CutOptions, ReadsInput, TableInput, load_placed
from epibind.commands.shared.inputs import (
    GenomeInput,
    MethylationInput,
    choose_contigs,
    load_genome,
)
from epibind.commands.shared.outputs import FolderOutput
from epibind.commands.shared.signals import SignalFiles, load_evidence
from epibind.formats.bigwig import Steps, write_bigwig
from epibind.formats.intervals import write_narrowpeak
from epibind.formats.stored_json import BINDING_MODEL
from epibind.formats.text import FilePath
from epibind.genome.intervals import by_contig
from epibind.runtime.errors import InputError, require_range
from epibind.runtime.parallel import workers
from epibind.runtime.progress import remark


def predict_apply(
    model: FilePath | BindingModel,
    *,
    genome: GenomeInput,
    output: FilePath | None = None,
    accessibility: ReadsInput | None = None,
    methylation: MethylationInput | None = None,
    chroms: str | Sequence[str] | None = None,
    regions: TableInput | None = None,
    precision: float = 0.5,
    report: bool = True,
    threads: int | None = None,
    scheduler: str | None = None,
    **cut_options: Any,
) -> Prediction:
    """Peaks are called at the `precision` that the model had on held-out data."""
    options = CutOptions(**cut_options)
    require_range("precision", precision, 0.01, 1)
    evidence = {"accessibility": accessibility, "methylation": methylation}
    inputs = {"model": model, "genome": genome, "regions": regions} | evidence
    parameters = {"chroms": chroms, "precision": precision}
    folder = None if output is None else FolderOutput(output, "predict apply", inputs, parameters)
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
    with workers(threads, scheduler=scheduler):
        source = load_genome(genome)
        within = None if regions is None else load_placed(regions, source)
        territory = binned_territory(source, within, choose_contigs(source, chroms))
        if not territory.size:
            raise InputError("No region lies on the chosen --chroms.")
        known = load_evidence(source, methylation if "methylation" in model.needs else None, files)
        known.require_coverage(territory)
        prediction = Prediction(model, known, territory, precision)
        if folder:
            _save(prediction, folder, report)
    return replace(prediction, threads=threads, scheduler=scheduler)


def _save(prediction: Prediction, folder: FolderOutput, report: bool) -> None:
    def steps() -> Iterator[Steps]:
        for batch in prediction.batches():
            for chrom, rows in by_contig(batch):
                starts, ends, values = (
                    batch[name].to_numpy()[rows] for name in ("start", "end", "probability")
                )
                yield chrom, starts, ends, values

    with folder.writing(prediction, report) as scratch:
        write_bigwig(steps(), prediction.evidence.genome.lengths, scratch / "binding.bigwig")
        write_narrowpeak(prediction.peaks, scratch / "peaks.narrowPeak")
