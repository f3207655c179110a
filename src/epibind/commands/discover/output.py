"""What `discover` says and writes."""

from collections.abc import Callable
from functools import partial

from epibind.analysis.discovery.batch import BatchDiscovery
from epibind.analysis.discovery.result import Discovery
from epibind.commands.discover import batch_text, text
from epibind.commands.shared.outputs import Content, Presentation
from epibind.formats.motifs.meme import write_meme
from epibind.formats.motifs.stored import write_stored
from epibind.plotting.conclusion import Conclusion

MOTIF_FILES: dict[str, Callable[[Discovery], Content]] = {
    "motifs.json": lambda found: partial(write_stored, found.motifs),
    "motifs.meme": lambda found: partial(write_meme, found.motifs),
    "sites.bed": lambda found: found.sites,
    "sensitivity.tsv": lambda found: found.sensitivity,
}

OUTPUT = Presentation(
    Discovery,
    conclusion=text.conclusion,
    report="report:discovery_report",
    files=MOTIF_FILES
    | {
        "sites.ucsc.bed": lambda found: found.sites,
        "methylation.tsv": lambda found: found.methylation,
        "known_motifs.tsv": lambda found: found.known_motifs,
        "spacing.tsv": lambda found: found.spacing,
        "pairs.tsv": lambda found: found.context.spacing.pairs if found.context else None,
        "peaks.tsv": lambda found: found.nearest_genes,
    },
)
SHEET_OUTPUT = Presentation(
    BatchDiscovery,
    conclusion=lambda batch: Conclusion(batch_text.headline(batch), batch_text.lead(batch)),
    report="batch_report:batch_report",
    files={
        "datasets.tsv": lambda batch: batch.datasets,
        "sensitivity.tsv": lambda batch: batch.sensitivity,
    },
)
