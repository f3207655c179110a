"""The files that hold discovered motifs."""

from epibind.api.outputs import FolderOutput
from epibind.discovery.result import Discovery
from epibind.formats.motifs.meme import write_meme
from epibind.formats.motifs.stored import write_stored
from epibind.formats.tables import write_table
from epibind.runtime.progress import announce


def save_discovery(found: Discovery, folder: FolderOutput, report: bool) -> None:
    with folder.writing(found.summary()) as scratch:
        write_stored(found.motifs, scratch / "motifs.json")
        write_meme(found.motifs, scratch / "motifs.meme")
        write_table(found.sites, scratch / "sites.bed")
        write_table(found.sensitivity, scratch / "sensitivity.tsv")
        if report:
            announce("Drawing the report")
            from epibind.reports.discovery import discovery_report

            discovery_report(found, folder.run).save(scratch)
