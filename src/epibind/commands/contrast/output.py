"""What `contrast` says and writes."""

from epibind.analysis.contrast.result import Contrast
from epibind.commands.contrast import text
from epibind.commands.discover.output import MOTIF_FILES
from epibind.commands.shared.outputs import Presentation
from epibind.plotting.conclusion import Conclusion

OUTPUT = Presentation(
    Contrast,
    conclusion=lambda result: Conclusion(
        text.headline(result), text.finding_lines(result), text.warnings(result)
    ),
    report="report:contrast_report",
    files={
        **MOTIF_FILES,
        "contrast.tsv": lambda result: result.table,
        "known_motifs.tsv": lambda result: result.known,
    },
    summary=lambda result: result.summary() | {"warnings": text.warnings(result)},
)
