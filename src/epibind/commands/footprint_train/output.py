"""What `footprint train` says and writes."""

from functools import partial

import polars as pl

from epibind.analysis.footprints.study import FootprintStudy
from epibind.commands.footprint_train import text
from epibind.commands.shared.outputs import Presentation
from epibind.formats.stored_json import FOOTPRINT_MODEL
from epibind.plotting.conclusion import Conclusion

OUTPUT = Presentation(
    FootprintStudy,
    conclusion=lambda result: Conclusion(
        text.study_headline(result), text.study_lead(result), text.study_notes(result)
    ),
    report="report:footprint_report",
    files={
        "model.json": lambda result: partial(FOOTPRINT_MODEL.write, result.model.to_dict()),
        "sites.tsv": lambda result: result.sites,
        "sites.ucsc.bed": lambda result: result.sites,
        "profiles.tsv": lambda result: result.profile_table,
        "performance.tsv": lambda result: (
            pl.DataFrame(result.performance) if result.performance else None
        ),
        "peaks.tsv": lambda result: result.peaks,
        "cobinders.tsv": lambda result: result.cobinders,
        "comparison.tsv": lambda result: result.comparison,
    },
)
