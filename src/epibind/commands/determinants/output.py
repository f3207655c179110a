"""What `determinants` says and writes."""

from epibind.analysis.prediction.determinants import Determinants
from epibind.commands.determinants import text
from epibind.commands.shared.outputs import Presentation
from epibind.plotting.conclusion import Conclusion

OUTPUT = Presentation(
    Determinants,
    conclusion=lambda result: Conclusion(
        text.determinants_headline(result), text.determinants_lead(result), result.notes
    ),
    report="report:determinants_report",
    files={
        "performance.tsv": lambda result: result.performance,
        "features.tsv": lambda result: result.features,
        "sites.tsv": lambda result: result.sites,
    },
)
