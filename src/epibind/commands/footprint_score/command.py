"""`footprint score`: a trained footprint's scores for any sites in any sample."""

from dataclasses import replace
from typing import Annotated

lazy import numpy as np
lazy import polars as pl

from epibind.commands.declaration import Question, command
from epibind.commands.footprint_train.options import Blacklist
from epibind.commands.options import (
    BiasTable,
    CutOptions,
    Genome,
    MotifSites,
    OutputTable,
    ReadFiles,
    Reading,
    Threads,
)
from epibind.runtime.errors import InputError, OptionError
from epibind.runtime.options import Input
lazy from epibind.analysis.footprints.bias_choice import choose_bias
lazy from epibind.analysis.footprints.model import FootprintModel, score_sites
lazy from epibind.analysis.footprints.pile_ups import find_pile_ups
lazy from epibind.analysis.footprints.sites import CutMap, site_windows
lazy from epibind.commands.footprint_train.inputs import Intervals
lazy from epibind.commands.shared.cuts import CutFiles, load_bias, load_blacklist, require_one_assay
lazy from epibind.commands.shared.inputs import load_genome, path_of
lazy from epibind.commands.shared.outputs import TableOutput
lazy from epibind.commands.shared.sites import load_sites
lazy from epibind.formats.stored_json import FOOTPRINT_MODEL
lazy from epibind.formats.text import FilePath
lazy from epibind.runtime.progress import remark


@command("footprint score", Question.WHERE)
def footprint_score(
    model: Annotated["FilePath | FootprintModel", Input()],
    sites: MotifSites,
    *,
    cuts: ReadFiles,
    genome: Genome | None = None,
    bias: BiasTable | None = None,
    motif: str | None = None,
    blacklist: Blacklist | None = None,
    output: OutputTable = None,
    threads: Threads = None,
    **reading: Reading,
) -> "pl.DataFrame":
    """Score sites with a trained footprint.

    Args:
        model: A model.json from `footprint train`.
        motif: Only the sites with this name.

    Writes:
        output: The sites in the order given, with `chrom`, `start`, `end`, `name`, `score` and
            `strand`; `flr`, the footprint score; `ds`, the cuts within 100 bp of the centre; and
            the `probability`.
    """

    options = CutOptions(**reading)
    destination = TableOutput(output)
    if not isinstance(model, FootprintModel):
        model = FOOTPRINT_MODEL.read(model, FootprintModel.from_dict)
    if model.bias and genome is None:
        raise OptionError("This model reads each site's sequence. Give the --genome.")
    files, table = CutFiles.open(cuts, options), load_bias(bias)
    given, width = load_sites(sites, motif)
    if width not in (model.width, 1):
        raise InputError(
            f"these sites are {width} bp wide, but the model's were {model.width} bp. Give sites "
            "of the motif that it was trained on.",
            path_of(sites),
        )
    source = None if genome is None else load_genome(genome)
    intervals = Intervals.of(given, path_of(sites), "sites", source)
    banned = load_blacklist(blacklist, source)
    # A model trained without a genome saw the cuts as they came.
    counted = (files if model.bias else replace(files, assay=model.assay)).read(source, model.assay)
    require_one_assay([("The model", model.assay), ("--cuts", counted.assay)])
    pile_ups = given.clear() if model.usual_ds is None else find_pile_ups(counted, source)
    cut_map = CutMap(counted, source, pile_ups)
    placed = intervals.beside(cut_map, banned)
    if source and model.bias:
        spared = site_windows(placed, model.width, 0)
        chosen = choose_bias(counted, source, table or model.bias, spared)
        remark(*chosen.notes)
        model = replace(model, bias=chosen.bias)
    scored = score_sites([model], np.zeros(len(placed), np.int64), placed, cut_map)
    if not model.classifier.supervised:
        remark("The model is unsupervised: its probabilities were not checked against ChIP peaks.")
    scored = scored.with_columns(chrom=placed["given_chrom"])
    destination.write(scored)
    return scored
