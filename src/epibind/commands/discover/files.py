"""The files that hold discovered motifs."""

from pathlib import Path

from epibind.analysis.discovery.result import Discovery
from epibind.commands.shared.outputs import FolderOutput
from epibind.formats.motifs.meme import write_meme
from epibind.formats.motifs.stored import write_stored
from epibind.formats.tables import write_table


def write_discovery(found: Discovery, folder: Path) -> None:
    write_stored(found.motifs, folder / "motifs.json")
    write_meme(found.motifs, folder / "motifs.meme")
    write_table(found.sites, folder / "sites.bed")
    write_table(found.sensitivity, folder / "sensitivity.tsv")


def save_discovery(found: Discovery, folder: FolderOutput, report: bool) -> None:
    with folder.writing(found, report) as scratch:
        write_discovery(found, scratch)
