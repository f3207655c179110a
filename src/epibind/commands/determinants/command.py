"""`determinants`: what separates two sets of sites."""

from collections.abc import Mapping

from epibind.analysis.prediction.determinants import Determinants, centres, find_determinants
from epibind.analysis.prediction.matches import bound_and_unbound
from epibind.commands.shared.cuts import CutOptions, ReadsInput, TableInput, load_placed
from epibind.commands.shared.inputs import (
    GenomeInput,
    MethylationInput,
    MotifsInput,
    few_motifs,
    load_genome,
    path_of,
    stem_of,
)
from epibind.commands.shared.outputs import FolderOutput
from epibind.commands.shared.signals import SignalFiles
from epibind.formats.sheet import read_sheet
from epibind.formats.tables import write_table
from epibind.formats.text import FilePath
from epibind.genome.alphabet import METHYL
from epibind.runtime.errors import OptionError, require_range
from epibind.runtime.parallel import workers


def determinants(
    sites_a: TableInput,
    sites_b: TableInput | None = None,
    *,
    genome: GenomeInput,
    output: FilePath | None = None,
    tracks: FilePath | Mapping[str, ReadsInput] | None = None,
    motifs: MotifsInput | None = None,
    motif: str | None = None,
    methylation: MethylationInput | None = None,
    report: bool = True,
    seed: int = 0,
    threads: int | None = None,
) -> Determinants:
    """Without `sites_b`, the first motif's matches at `sites_a` are set against its other matches."""
    require_range("seed", seed, 0)
    if sites_b is None and motifs is None:
        raise OptionError("Give a second set of sites, or --motifs to draw unbound matches of.")
    inputs = {
        "sites_a": sites_a,
        "sites_b": sites_b,
        "genome": genome,
        "tracks": tracks,
        "motifs": motifs,
        "methylation": methylation,
    }
    folder = (
        None
        if output is None
        else FolderOutput(output, "determinants", inputs, {"motif": motif, "seed": seed})
    )
    chosen = [] if motifs is None else few_motifs(motifs, motif, methylation is not None)
    named = (
        tracks if isinstance(tracks, Mapping) else {} if tracks is None else _sheet_tracks(tracks)
    )
    # Declared as DNase, reads are counted at their 5' ends whatever they are.
    files = {name: SignalFiles.open(own, CutOptions(assay="dnase")) for name, own in named.items()}
    with workers(threads):
        plain = load_genome(genome)
        source, first = load_genome(plain, methylation), load_placed(sites_a, plain)
        if sites_b is None:
            both = bound_and_unbound(
                first, chosen[0], source if chosen[0].alphabet == METHYL else plain
            )
            names = "bound matches", "unbound matches"
        else:
            both = centres(first), centres(load_placed(sites_b, plain))
            names = _name(sites_a, "set a"), _name(sites_b, "set b")
        signals = ((name, own.read(plain)) for name, own in files.items())
        found = find_determinants(
            both,
            names if len(set(names)) > 1 else ("set a", "set b"),
            source,
            signals,
            chosen,
            seed,
        )
    if folder:
        with folder.writing(found, report) as scratch:
            for name, table in {
                "performance": found.performance,
                "features": found.features,
                "sites": found.sites,
            }.items():
                write_table(table, scratch / f"{name}.tsv")
    return found


def _name(given: object, otherwise: str) -> str:
    path = path_of(given)
    return stem_of(path) if path else otherwise


def _sheet_tracks(sheet: FilePath) -> dict[str, ReadsInput]:
    tracks: dict[str, ReadsInput] = {}
    for row in read_sheet(sheet, ("reads",), ("",)):
        paths = row.paths("reads")
        described = " ".join(
            row.fields[own] for own in ("condition", "factor", "assay") if own in row.fields
        )
        name = (
            row.fields.get("sample") or row.fields.get("name") or described or _name(paths[0], "")
        )
        tracks[f"{name} (line {row.line})" if name in tracks else name] = paths
    return tracks
