"""`contrast`: from two sets of sequences or genes to the motifs that tell them apart."""

import re
from collections.abc import Iterable
from dataclasses import replace
from importlib import import_module
from typing import Any

from epibind.analysis.contrast.result import Contrast
from epibind.analysis.contrast.run import contrast_sets
from epibind.analysis.contrast.settings import ContrastSettings
from epibind.commands.contrast.inputs import SetInput, promoter_sets, sequence_sets
from epibind.commands.contrast.text import warnings
from epibind.commands.discover.files import write_discovery
from epibind.commands.shared.inputs import (
    GenomeInput,
    MethylationInput,
    MotifsInput,
    load_genome,
    load_motifs,
    path_of,
)
from epibind.commands.shared.outputs import FolderOutput
from epibind.formats.tables import write_table
from epibind.formats.text import FilePath, existing_file
from epibind.genome.regions import LONGEST_WINDOW, SHORTEST_SEQUENCE
from epibind.motifs.comparison import Library
from epibind.runtime.errors import InputError, OptionError, require_range
from epibind.runtime.parallel import meanwhile, workers


def contrast(
    foreground: SetInput,
    *,
    background: SetInput | None = None,
    genome: GenomeInput | None = None,
    gtf: FilePath | None = None,
    tissue: str | None = None,
    methylation: MethylationInput | None = None,
    output: FilePath | None = None,
    alphabet: str | None = None,
    width: int | str | Iterable[int] = "8,10,12",
    bits: float | None = None,
    max_motifs: int = 3,
    sites: str = "any",
    exhaustive: bool = False,
    match: str | None = None,
    keep_duplicates: bool = False,
    upstream: int = 500,
    downstream: int = 100,
    max_genes: int = 200,
    p_value: float = 0.01,
    library: MotifsInput = "jaspar:vertebrates",
    report: bool = True,
    seed: int = 0,
    threads: int | None = None,
) -> Contrast:
    """Find the motifs that are commoner in one set of sequences, or promoters, than in another.

    The options are those of `epibind contrast`. Nothing is written without an `output` folder.
    """
    choices: dict[str, Any] = {
        "widths": _widths(width),
        "bits": bits,
        "max_motifs": max_motifs,
        "sites": sites,
        "exhaustive": exhaustive,
        "match": match,
        "keep_duplicates": keep_duplicates,
        "p_value": p_value,
        "seed": seed,
    }
    settings = ContrastSettings(**choices)
    require_range("upstream", upstream, 0)
    require_range("downstream", downstream, 0)
    require_range("upstream + downstream", upstream + downstream, SHORTEST_SEQUENCE, LONGEST_WINDOW)
    require_range("max-genes", max_genes, 10)
    for option, value, partner, given in (
        ("--gtf", gtf, "--genome", genome),
        ("--methylation", methylation, "--genome", genome),
        ("--tissue", tissue, "--gtf", gtf),
        ("--match", match, "--background or --gtf", gtf or background),
    ):
        if value is not None and given is None:
            raise OptionError(f"{option} needs a {partner}.")
    files = [existing_file(path) for path in map(path_of, (foreground, background)) if path]
    if len(files) == 2 and files[0].samefile(files[1]):
        raise InputError("the same file is on both sides. Give a different --background.", files[0])
    inputs = {
        "foreground": foreground,
        "background": background,
        "genome": genome,
        "gtf": gtf,
        "methylation": methylation,
    }
    parameters = choices | {"alphabet": alphabet, "library": library}
    if gtf is not None:
        parameters |= {"upstream": upstream, "downstream": downstream}
        parameters |= {"tissue": tissue, "max_genes": max_genes} if tissue else {}
    folder = None if output is None else FolderOutput(output, "contrast", inputs, parameters)
    with workers(threads):
        known = Library(load_motifs(library))
        source = None if genome is None else load_genome(genome, methylation, alphabet)
        if gtf is not None and source is not None:
            reach = upstream, downstream
            sets = promoter_sets(foreground, background, source, gtf, tissue, max_genes, reach)
        else:
            sets = sequence_sets(foreground, background, source, alphabet)
        with meanwhile(
            lambda: folder and report and import_module("epibind.commands.contrast.report")
        ):
            found = contrast_sets(sets.foreground, sets.background, settings, known)
        found = replace(found, genes=sets.genes)
        if folder:
            _save(found, folder, report)
    return found


def _widths(given: int | str | Iterable[int]) -> tuple[int, ...]:
    widths = set(given) if isinstance(given, Iterable) and not isinstance(given, str) else set()
    for part in [] if widths else str(given).split(","):
        if not (ends := re.fullmatch(r"\s*(\d\d?)\s*(?:(?:-|:|\.\.)\s*(\d\d?))?\s*", part)):
            raise OptionError(f"width must be like 10, 8-12 or 8,10,12, not {given!r}.")
        low, high = sorted(map(int, (ends[1], ends[2] or ends[1])))
        widths.update(range(low, high + 1))
    return tuple(sorted(widths))


def _save(found: Contrast, folder: FolderOutput, report: bool) -> None:
    with folder.writing(found, report, warnings=warnings(found)) as scratch:
        write_discovery(found, scratch)
        write_table(found.table, scratch / "contrast.tsv")
        write_table(found.known, scratch / "known_motifs.tsv")
