"""What `discover` says and writes."""

from collections.abc import Callable
from functools import partial

from epibind.analysis.discovery.result import Discovery
from epibind.analysis.evaluation.survey import Survey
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
    conclusion=lambda found: Conclusion(
        text.headline(found), [*text.lead(found), *text.input_sentences(found)]
    ),
    report="report:discovery_report",
    files=MOTIF_FILES,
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
