"""The one reading of a sample sheet. Commands ask a `Study`; none interprets rows itself."""

from epibind.study.samples import UNNAMED_FACTOR, Assay, CellData, PeakSet, ReadSet, Sample
from epibind.study.study import Study

__all__ = ["UNNAMED_FACTOR", "Assay", "CellData", "PeakSet", "ReadSet", "Sample", "Study"]
