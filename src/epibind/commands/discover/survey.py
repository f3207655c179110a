"""`discover` over a sheet: a folder per data set, and one page across them all."""

import tempfile
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from epibind.analysis.discovery.preparation import LEAST_PEAKS
from epibind.analysis.discovery.result import Discovery
from epibind.analysis.discovery.run import discover_motifs
from epibind.analysis.evaluation.survey import Digest, Survey
from epibind.commands.discover.files import save_discovery
from epibind.commands.discover.inputs import DiscoveryInputs
from epibind.commands.shared.experiments import UNNAMED_FACTOR, experiment_rows
from epibind.commands.shared.inputs import as_paths, load_genome, path_of
from epibind.commands.shared.methylome_cache import MethylomeShelf
from epibind.commands.shared.outputs import FolderOutput, file_stems
from epibind.formats.fasta import is_fasta
from epibind.formats.sheet import SheetRow
from epibind.formats.tables import write_table
from epibind.formats.text import FilePath, existing_file
from epibind.genome.methylome import Methylome
from epibind.motifs.comparison import Library
from epibind.runtime.atomic import check_destination, discard, temporary
from epibind.runtime.errors import InputError, OptionError
from epibind.runtime.parallel import bulky, cluster_map, stop_if_abandoned
from epibind.runtime.progress import reporting_to, tracked

_OWN_FILES = ("report.html", "summary.json", "datasets.tsv", "sensitivity.tsv", "plots")
_drawing = threading.Lock()
"""Matplotlib's settings belong to the process, so threads draw in turn."""


@dataclass(frozen=True, eq=False)
class _Dataset:
    name: str
    """Also that of its folder."""
    factor: str
    row: SheetRow
    peaks: Path
    calls: tuple[Path, ...]


def survey(
    sheet: FilePath,
    given: DiscoveryInputs,
    library: Library,
    folder: FolderOutput | None,
    report: bool,
) -> Survey:
    """Each data set gets what `discover` would give it alone. The options hold for all."""
    given, for_all = _for_every_row(given)
    datasets = _datasets(sheet, for_all)
    if folder:
        for dataset in datasets:
            check_destination(folder.path / dataset.name, folder=True)
    if given.genome is not None:
        methylated = any(dataset.calls for dataset in datasets) or given.methylation is not None
        if methylated and given.alphabet == "plain":
            raise OptionError("--alphabet plain would ignore the methylomes. Leave it out.")
        letters = None if methylated else given.alphabet
        given = replace(given, genome=load_genome(given.genome, alphabet=letters))
    _check(datasets, given)
    result = Survey([])  # filled in below, before its folder is closed
    with ExitStack() as stack:
        shelf = MethylomeShelf(stack.enter_context(_temporary_folder()))
        for calls in dict.fromkeys(dataset.calls for dataset in datasets if dataset.calls):
            shelf.check(calls, given.genome)
        scratch = stack.enter_context(folder.writing(result, report)) if folder else None
        # Neighbours in this order share their methylome, which is then read once.
        queue = sorted(datasets, key=lambda dataset: dataset.calls)
        jobs = [(dataset, _record(folder, dataset) if folder else None) for dataset in queue]
        work = partial(_discover, given, shelf, library, report)
        results = tracked(cluster_map(work, jobs), "Discovering motifs", len(jobs))
        digests = {}
        for dataset, (digest, files) in zip(queue, results, strict=True):
            digests[dataset.name] = digest
            if scratch:
                _unpack(files, scratch / dataset.name)
        result.digests.extend(digests[dataset.name] for dataset in datasets)
        if scratch:
            write_table(result.datasets, scratch / "datasets.tsv")
            write_table(result.sensitivity, scratch / "sensitivity.tsv")
    return result


def _for_every_row(given: DiscoveryInputs) -> tuple[DiscoveryInputs, tuple[Path, ...]]:
    """The inputs as a worker can use them, and the calls for rows that have none."""
    if path := path_of(given.background):
        given = replace(given, background=existing_file(path))
    if given.methylation is None:
        return given, ()
    if isinstance(given.methylation, Methylome):
        return replace(given, methylation=bulky(given.methylation)), ()
    return replace(given, methylation=None), tuple(map(existing_file, as_paths(given.methylation)))


def _datasets(sheet: FilePath, for_all: tuple[Path, ...]) -> list[_Dataset]:
    rows = experiment_rows(sheet, None, required=())
    factors, names, seen = [], [], Counter[str]()
    for row in rows:
        if (factor := row.fields["factor"]) == UNNAMED_FACTOR:
            factor = row.fields.get("sample") or row.path("peaks").name.partition(".")[0] or factor
        parts = factor, row.fields.get("condition"), row.fields.get("replicate")
        name = row.fields.get("sample") or "_".join(filter(None, parts))
        seen[name.lower()] += 1
        factors.append(factor)
        names.append(name if seen[name.lower()] == 1 else f"{name}_{seen[name.lower()]}")
    stems = file_stems([*_OWN_FILES, *names])[len(_OWN_FILES) :]
    return [
        _Dataset(stem, factor, row, row.path("peaks"), tuple(row.paths("methylation")) or for_all)
        for stem, factor, row in zip(stems, factors, rows, strict=True)
    ]


def _check(datasets: list[_Dataset], given: DiscoveryInputs) -> None:
    """The first fault in full and the lines of the others, to spare a run for each."""
    faults = tracked(cluster_map(partial(_fault, given), datasets), "Checking peaks", len(datasets))
    found = [(own.row, fault) for own, fault in zip(datasets, faults, strict=True) if fault]
    if found:
        (row, fault), *others = found
        lines = ", ".join(str(other.line) for other, _ in others[:20]) + "..." * (len(others) > 20)
        raise row.error(fault + f" These lines have faults too: {lines}." * bool(others))


def _fault(given: DiscoveryInputs, dataset: _Dataset) -> str | None:
    if dataset.calls and is_fasta(dataset.peaks):
        return "FASTA has no coordinates to lay a methylome on. Give peaks."
    try:
        with reporting_to(None):
            peaks, background = given.load(dataset.peaks)
    except InputError as error:
        return str(error)
    if peaks.genome is None and given.settings.negatives in ("gc", "uniform"):
        return "genomic negatives need peaks with a --genome, not FASTA."
    for what, regions in (("peaks", peaks), ("background sequences", background)):
        if regions is not None and (distinct := len(set(regions.groups))) < LEAST_PEAKS:
            return f"only {distinct} distinct, usable {what}. At least {LEAST_PEAKS} are needed."
    return None


def _record(folder: FolderOutput, dataset: _Dataset) -> dict[str, Any]:
    """For a data set's summary. Paths are text here, so a cluster leaves them as they were typed."""
    own = {"peaks": dataset.peaks, "methylation": list(map(str, dataset.calls)) or None}
    inputs = folder.run["inputs"] | {name: given for name, given in own.items() if given}
    return folder.run | {
        "inputs": {name: path_of(given) or given for name, given in inputs.items()}
    }


def _discover(
    given: DiscoveryInputs,
    shelf: MethylomeShelf,
    library: Library,
    report: bool,
    job: tuple[_Dataset, dict[str, Any] | None],
) -> tuple[Digest, dict[str, bytes]]:
    """Files are handed back, not put in place: a worker that dies leaves nothing behind there."""
    dataset, run = job
    with reporting_to(None):
        if dataset.calls:
            given = replace(given, methylation=shelf.take(dataset.calls, given.genome))
        peaks, background = given.load(dataset.peaks)
        found = discover_motifs(peaks, given.settings, library, background)
        files = _files(found, run, report) if run else {}
    condition = dataset.row.fields.get("condition")
    return Digest.of(found, dataset.name, dataset.factor, condition), files


def _files(found: Discovery, run: dict[str, Any], report: bool) -> dict[str, bytes]:
    with _drawing, _temporary_folder() as name:
        stop_if_abandoned()
        folder = FolderOutput(name, **run)
        save_discovery(found, folder, report)
        files = filter(Path.is_file, folder.path.rglob("*"))
        return {str(file.relative_to(name)): file.read_bytes() for file in files}


@contextmanager
def _temporary_folder() -> Iterator[str]:
    temporary.add(path := Path(tempfile.mkdtemp(prefix="epibind-")))
    try:
        yield str(path)
    finally:
        discard(path)


def _unpack(files: dict[str, bytes], folder: Path) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
