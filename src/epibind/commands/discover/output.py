"""What `discover` says and writes."""

from collections.abc import Callable
from functools import partial

from epibind.analysis.discovery.result import Discovery
from epibind.analysis.discovery.survey import Survey
from epibind.commands.discover import survey_text, text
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
    Survey,
    conclusion=lambda survey: Conclusion(survey_text.headline(survey), survey_text.lead(survey)),
    report="survey_report:survey_report",
    files={
        "datasets.tsv": lambda survey: survey.datasets,
        "sensitivity.tsv": lambda survey: survey.sensitivity,
    },
)
