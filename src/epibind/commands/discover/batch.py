"""`discover` over a sheet: a folder per data set, and one page across them all."""

import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from epibind.analysis.discovery.batch import BatchDiscovery, Digest
from epibind.analysis.discovery.preparation import LEAST_PEAKS
from epibind.analysis.discovery.result import Discovery
from epibind.analysis.discovery.run import analyse_peaks
from epibind.commands.discover.inputs import DiscoveryInputs
from epibind.commands.shared.folders import output_directory
from epibind.commands.shared.inputs import as_paths, load_genome, load_motifs, path_of
from epibind.commands.shared.methylome_cache import MethylomeCache
from epibind.commands.shared.outputs import file_names_of, file_stems, write_result
from epibind.formats.motifs import JASPAR_PREFIX
from epibind.formats.sequences import holds_sequences
from epibind.formats.sheet import SheetRow
from epibind.formats.text import FilePath, existing_file
from epibind.genome.methylome import Methylome
from epibind.runtime.atomic import discard, temporary
from epibind.runtime.errors import InputError, OptionError
from epibind.runtime.parallel import broadcast, cluster_map, stop_if_abandoned
from epibind.runtime.progress import reporting_to, tracked
from epibind.runtime.record import Record, current_record, recording
from epibind.study import Study

_TOP_FILES = ("report.html", "summary.json", "datasets.tsv", "sensitivity.tsv", "plots")


@dataclass(frozen=True, eq=False)
class _Dataset:
    name: str
    """Also that of its folder."""
    title: str
    """Its factor, or what stands in for it on the page."""
    factor: str | None
    row: SheetRow
    peaks: Path
    calls: tuple[Path, ...]


def batch(
    sheet: FilePath,
    given: DiscoveryInputs,
    factor: str | None,
    report: bool,
    plot_format: str,
) -> BatchDiscovery:
    """Each data set gets what `discover` would give it alone. The options hold for all."""
    given, for_all = _for_every_row(given)
    datasets = _datasets(sheet, for_all, factor)
    if folder := output_directory():
        names = file_names_of("discover")
        folder.claim(f"{dataset.name}/{name}" for dataset in datasets for name in names)
    if given.genome is not None:
        methylated = any(dataset.calls for dataset in datasets) or given.methylation is not None
        if methylated and given.alphabet == "plain":
            raise OptionError("--alphabet plain would ignore the methylomes. Leave it out.")
        letters = None if methylated else given.alphabet
        given = replace(given, genome=load_genome(given.genome, alphabet=letters))
    _check(datasets, given)
    with ExitStack() as stack:
        methylomes = MethylomeCache(stack.enter_context(_temporary_folder()))
        for calls in dict.fromkeys(dataset.calls for dataset in datasets if dataset.calls):
            methylomes.check(calls, given.genome)
        # Neighbours in this order share their methylome, which is then read once.
        queue = sorted(datasets, key=lambda dataset: dataset.calls)
        jobs = [(dataset, _record(dataset)) for dataset in queue]
        work = partial(_discover, given, methylomes, (report, plot_format) if folder else None)
        results = tracked(cluster_map(work, jobs), "Discovering motifs", len(jobs))
        digests = {}
        for dataset, (digest, files) in zip(queue, results, strict=True):
            digests[dataset.name] = digest
            if folder:
                _unpack(files, folder.scratch / dataset.name)
    return BatchDiscovery([digests[dataset.name] for dataset in datasets])


def _for_every_row(given: DiscoveryInputs) -> tuple[DiscoveryInputs, tuple[Path, ...]]:
    """The inputs as a worker can use them, and the calls for rows that have none."""
    if given.accessibility is not None:
        raise OptionError("--accessibility is of one cell type. Give it with one set of peaks.")
    if path := path_of(given.background):
        given = replace(given, background=existing_file(path))
    if given.gtf is not None:
        given = replace(given, gtf=existing_file(given.gtf))
    if given.library is not None:
        load_motifs(given.library)  # a bad file is refused before any work
        if (path := path_of(given.library)) and not str(path).startswith(JASPAR_PREFIX):
            given = replace(given, library=existing_file(path))
    if given.methylation is None:
        return given, ()
    if isinstance(given.methylation, Methylome):
        return replace(given, methylation=broadcast(given.methylation)), ()
    return replace(given, methylation=None), tuple(map(existing_file, as_paths(given.methylation)))


def _datasets(sheet: FilePath, for_all: tuple[Path, ...], factor: str | None) -> list[_Dataset]:
    """List the sheet's peak sets. `factor` serves the rows that name none."""
    peak_sets = Study.read(sheet).peak_sets(by_condition=False)
    titles, names, seen = [], [], Counter[str]()
    for each in peak_sets:
        sample = each.sample
        title = sample.factor or factor or sample.name
        title = title or each.peaks.name.partition(".")[0] or each.factor
        name = sample.name or "_".join(filter(None, (title, sample.condition, sample.replicate)))
        seen[name.lower()] += 1
        titles.append(title)
        names.append(name if seen[name.lower()] == 1 else f"{name}_{seen[name.lower()]}")
    stems = file_stems([*_TOP_FILES, *names])[len(_TOP_FILES) :]
    return [
        _Dataset(
            name=stem,
            title=title,
            factor=each.sample.factor or factor,
            row=each.sample.row,
            peaks=each.peaks,
            calls=each.methylation or for_all,
        )
        for stem, title, each in zip(stems, titles, peak_sets, strict=True)
    ]


def _check(datasets: list[_Dataset], given: DiscoveryInputs) -> None:
    """The first fault in full and the lines of the others, to spare a run for each."""
    faults = tracked(cluster_map(partial(_fault, given), datasets), "Checking peaks", len(datasets))
    found = [(each.row, fault) for each, fault in zip(datasets, faults, strict=True) if fault]
    if found:
        (row, fault), *others = found
        lines = ", ".join(str(other.line) for other, _ in others[:20])
        if others[20:]:
            lines += "..."
        raise row.error(f"{fault} These lines have faults too: {lines}." if others else fault)


def _fault(given: DiscoveryInputs, dataset: _Dataset) -> str | None:
    if dataset.calls and holds_sequences(dataset.peaks):
        return "FASTA has no coordinates to lay a methylome on. Give peaks."
    try:
        with reporting_to(None):
            peaks, background = given.load_sets(dataset.peaks)
    except InputError as error:
        return str(error)
    if given.genome is None and given.settings.negatives in ("gc", "uniform"):
        return "genomic negatives need a --genome."
    if given.gtf is not None and peaks.genome is None:
        return "FASTA has no coordinates to find the genes of --gtf by. Give peaks."
    for what, regions in (("peaks", peaks), ("background sequences", background)):
        if regions is not None and (distinct := len(set(regions.groups))) < LEAST_PEAKS:
            return f"only {distinct} distinct, usable {what}. At least {LEAST_PEAKS} are needed."
    return None


def _record(dataset: _Dataset) -> Record:
    """For a data set's summary. Paths are text here, so a cluster leaves them as they were typed."""
    whole = current_record.get() or Record("discover")
    files = {"peaks": dataset.peaks, "methylation": list(map(str, dataset.calls)) or None}
    inputs = whole.inputs | {name: given for name, given in files.items() if given}
    inputs = {name: path_of(given) or given for name, given in inputs.items()}
    return Record(whole.command, inputs, whole.parameters)


def _discover(
    given: DiscoveryInputs,
    methylomes: MethylomeCache,
    saving: tuple[bool, str] | None,
    job: tuple[_Dataset, Record],
) -> tuple[Digest, dict[str, bytes]]:
    """Files are handed back, not put in place: a worker that dies leaves nothing behind there."""
    dataset, record = job
    condition = dataset.row.fields.get("condition")
    with reporting_to(None), recording(record):
        if dataset.calls:
            given = replace(given, methylation=methylomes.take(dataset.calls, given.genome))
        found = analyse_peaks(given.load(dataset.peaks, dataset.factor), given.settings)
        found = replace(found, label=" in ".join(filter(None, (dataset.title, condition))))
        found.keep_record(record)
        files = _files(found, *saving) if saving else {}
    return Digest.of(found, dataset.name, dataset.title, condition), files


def _files(found: Discovery, report: bool, plot_format: str) -> dict[str, bytes]:
    with _temporary_folder() as name:
        stop_if_abandoned()
        write_result(found, Path(name), report, plot_format)
        files = filter(Path.is_file, Path(name).rglob("*"))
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
