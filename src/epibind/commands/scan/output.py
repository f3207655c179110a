"""What `scan` says and writes."""

from epibind.commands.shared.outputs import Presentation
from epibind.motifs.scanning.scan import Scan
from epibind.plotting.conclusion import Conclusion


def _conclusion(scan: Scan) -> Conclusion:
    """Showing a scan must not start one of a whole genome."""
    short = ", ".join(f"{label} ({best:.2g})" for label, best in scan.unreachable.items())
    note = (
        f"Too short to reach the p-value, so without hits (with the best p-value of each): {short}."
    )
    return Conclusion(
        f"A scan of {scan.territory.size:,} bp",
        [f"Background: {scan.background}."],
        [note] if short else [],
    )


OUTPUT = Presentation(
    Scan,
    conclusion=_conclusion,
    report="report:scan_report",
    files={
        "sites.tsv": lambda result: result.batches(),
    },
)
