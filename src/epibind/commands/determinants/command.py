"""`determinants`: what separates two sets of sites."""

from collections.abc import Mapping
from typing import Annotated

from epibind.commands.declaration import Question, command
from epibind.commands.options import (
    CutOptions,
    Genome,
    Methylation,
    Motifs,
    OutputFolder,
    PlotFormat,
    Seed,
    Table,
    Threads,
    WithReport,
)
from epibind.runtime.errors import OptionError
from epibind.runtime.options import Input
lazy from epibind.analysis.prediction.determinants import Determinants, centres, find_determinants
lazy from epibind.analysis.prediction.matches import bound_and_unbound
lazy from epibind.commands.determinants.inputs import name_of
lazy from epibind.commands.shared.cuts import ReadsInput, load_placed
lazy from epibind.commands.shared.inputs import few_motifs, load_genome
lazy from epibind.commands.shared.signals import SignalFiles
lazy from epibind.formats.text import FilePath
lazy from epibind.genome.alphabet import METHYL
lazy from epibind.study import Study


@command("determinants", Question.DIFFERENCES)
def determinants(
    sites_a: Table,
    sites_b: Table | None = None,
    *,
    genome: Genome,
    output: OutputFolder = None,
    tracks: Annotated["FilePath | Mapping[str, ReadsInput]", Input()] | None = None,
    motifs: Motifs | None = None,
    motif: str | None = None,
    methylation: Methylation | None = None,
    report: WithReport = True,
    plot_format: PlotFormat = "svg",
    seed: Seed = 0,
    threads: Threads = None,
) -> "Determinants":
    """Find what separates two sets of sites.

    Args:
        sites_a: Peaks or sites, such as one condition's specific events.
        sites_b: The other set. Without it, the motif's bound matches face its unbound ones.
        tracks: A sheet with the columns sample and reads: alignments, bigWig or bedGraph.
        motifs: Up to 20 motifs: motifs.json, another motif file, or jaspar:NAME_OR_ID.
        motif: Only the motif with this name or id.

    Writes:
        performance.tsv: Each kind of `evidence` with its mean `auroc` and `sd` over 20 held-out
            sets, and whether it `separates` the sets by four standard errors.
        features.tsv: Each `feature` of each `evidence` with its own `auroc`, which is above 0.5
            where it is higher in the first set.
        sites.tsv: The sites used: `chrom`, `position`, and `set` (a or b).
    """

    if sites_b is None and motifs is None:
        raise OptionError("Give a second set of sites, or --motifs to draw unbound matches of.")
    chosen = [] if motifs is None else few_motifs(motifs, motif, methylation is not None)
    named = (
        tracks
        if isinstance(tracks, Mapping)
        else {}
        if tracks is None
        else Study.read(tracks, ["reads"]).tracks()
    )
    # Declared as DNase, reads are counted at their 5' ends whatever they are.
    files = {
        name: SignalFiles.open(paths, CutOptions(assay="dnase")) for name, paths in named.items()
    }
    plain = load_genome(genome)
    source, first = load_genome(plain, methylation), load_placed(sites_a, plain)
    if sites_b is None:
        both = bound_and_unbound(
            first, chosen[0], source if chosen[0].alphabet == METHYL else plain
        )
        names = "bound matches", "unbound matches"
    else:
        both = centres(first), centres(load_placed(sites_b, plain))
        names = name_of(sites_a, "set a"), name_of(sites_b, "set b")
    signals = ((name, opened.read(plain)) for name, opened in files.items())
    found = find_determinants(
        both,
        names if len(set(names)) > 1 else ("set a", "set b"),
        source,
        signals,
        chosen,
        seed,
    )
    return found
