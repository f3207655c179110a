"""What `footprint correct` says and writes."""

from functools import partial

from epibind.analysis.footprints.bias_choice import word_table
from epibind.analysis.footprints.correction import TRACKS, Correction
from epibind.commands.footprint_correct import text
from epibind.commands.shared.outputs import Content, Presentation
from epibind.formats.bigwig import write_bigwig
from epibind.plotting.conclusion import Conclusion


def _track(track: str, correction: Correction) -> Content:
    return partial(write_bigwig, correction.steps(track), correction.genome.lengths)


OUTPUT = Presentation(
    Correction,
    conclusion=lambda result: Conclusion(
        text.correction_headline(result), text.correction_lead(result), result.notes
    ),
    report="report:correction_report",
    files={
        "open_regions.bed": lambda result: result.regions,
        "bias.tsv": lambda result: word_table(result.bias.bias),
        **{f"{track}.bigwig": partial(_track, track) for track in TRACKS},
    },
)
