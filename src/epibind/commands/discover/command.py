"""`discover`: from peaks to motifs, sites and a report."""

from dataclasses import asdict
from importlib import import_module

from epibind.analysis.discovery.result import Discovery
from epibind.analysis.discovery.run import discover_motifs
from epibind.analysis.discovery.settings import Settings
from epibind.analysis.evaluation.survey import Survey
from epibind.commands.discover.files import save_discovery
from epibind.commands.discover.inputs import DiscoveryInputs
from epibind.commands.discover.survey import survey
from epibind.commands.shared.inputs import (
    GenomeInput,
    MethylationInput,
    MotifsInput,
    RegionsInput,
    load_motifs,
    path_of,
)
from epibind.commands.shared.outputs import FolderOutput
from epibind.formats.sheet import is_sheet
from epibind.formats.text import FilePath
from epibind.genome.regions import LONGEST_WINDOW, SHORTEST_SEQUENCE
from epibind.motifs.comparison import Library
from epibind.runtime.errors import OptionError, require_range
from epibind.runtime.parallel import meanwhile, workers


def discover(
    peaks: RegionsInput,
    *,
    genome: GenomeInput | None = None,
    methylation: MethylationInput | None = None,
    output: FilePath | None = None,
    alphabet: str | None = None,
    model: str = "lslim",
    order: int = 1,
    distance: int = 5,
    width: int | None = None,
    max_motifs: int = 3,
    p_value: float = 1e-3,
    negatives: str | None = None,
    background: RegionsInput | None = None,
    length: int | None = None,
    library: MotifsInput = "jaspar:vertebrates",
    report: bool = True,
    seed: int = 0,
    threads: int | None = None,
    scheduler: str | None = None,
) -> Discovery | Survey:
    """Find the motifs in peaks or sequences and, given methylation, what it does to binding.

    The options are those of `epibind discover`. Nothing is written without an `output` folder.
    A sheet in place of `peaks` gives a `Survey` of all its data sets.
    """
    settings = Settings(model, order, distance, width, max_motifs, negatives, p_value, seed)
    require_range("length", length, SHORTEST_SEQUENCE, LONGEST_WINDOW)
    if background is not None and negatives is not None:
        raise OptionError("--background gives the negatives. Leave out --negatives.")
    inputs = {
        "peaks": peaks,
        "genome": genome,
        "methylation": methylation,
        "background": background,
    }
    parameters = asdict(settings) | {"alphabet": alphabet, "length": length, "library": library}
    folder = None if output is None else FolderOutput(output, "discover", inputs, parameters)
    sheet = path if (path := path_of(peaks)) and is_sheet(path) else None
    if scheduler is not None and sheet is None:
        raise OptionError("--scheduler spreads the data sets of a sheet. Leave it out for one.")
    with workers(threads, scheduler=scheduler):
        known = Library(load_motifs(library))
        given = DiscoveryInputs(genome, methylation, background, alphabet, length, settings)
        if sheet:
            return survey(sheet, given, known, folder, report)
        regions, unbound = given.load(peaks)
        # Matplotlib takes a third of a second to load, which training hides.
        with meanwhile(
            lambda: folder and report and import_module("epibind.commands.discover.report")
        ):
            found = discover_motifs(regions, settings, known, unbound)
        if folder:
            save_discovery(found, folder, report)
    return found
