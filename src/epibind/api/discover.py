"""`discover`: from peaks to motifs, sites and a report."""

from dataclasses import asdict
from functools import partial
from importlib import import_module

from epibind.api.discovery_files import save_discovery
from epibind.api.inputs import (
    GenomeInput,
    MethylationInput,
    MotifsInput,
    RegionsInput,
    load_motifs,
    load_regions,
    path_of,
)
from epibind.api.outputs import FolderOutput
from epibind.discovery.result import Discovery
from epibind.discovery.run import discover_motifs
from epibind.discovery.settings import Settings
from epibind.formats.text import FilePath
from epibind.genome.regions import LONGEST_WINDOW, SHORTEST_SEQUENCE, peak_windows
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
) -> Discovery:
    """Find the motifs in peaks or sequences and, given methylation, what it does to binding.

    The options are those of `epibind discover`. Nothing is written without an `output` folder.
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
    with workers(threads):
        known = Library(load_motifs(library))
        windows = partial(peak_windows, length=length)
        least = max(SHORTEST_SEQUENCE, width or 0)
        regions = load_regions(peaks, genome, methylation, alphabet, windows).usable(
            least, path_of(peaks)
        )
        unbound = None
        if background is not None:
            letters = regions.sequences.alphabet
            unbound = load_regions(
                background, regions.genome or genome, None, alphabet, windows, letters
            )
            unbound = unbound.usable(least, path_of(background))
        # Matplotlib takes a third of a second to load, which training hides.
        with meanwhile(lambda: folder and report and import_module("epibind.reports.discovery")):
            found = discover_motifs(regions, settings, known, unbound)
        if folder:
            save_discovery(found, folder, report)
    return found
