"""What `footprint diff` says and writes."""

from epibind.analysis.footprints.differential import FootprintDifferences
from epibind.commands.footprint_diff import text
from epibind.commands.shared.outputs import Presentation
from epibind.plotting.conclusion import Conclusion

OUTPUT = Presentation(
    FootprintDifferences,
    conclusion=lambda result: Conclusion(
        text.differences_headline(result), text.differences_lead(result), result.notes
    ),
    report="report:differences_report",
    files={
        "factors.tsv": lambda result: result.factors,
        "sites.tsv": lambda result: result.site_batches(),
    },
)
