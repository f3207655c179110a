"""`compile`: compile every command's kernels now, as when a container image is built."""

import shlex
import tempfile
lazy import subprocess
lazy import sys

from epibind.commands.declaration import Question, command
lazy from epibind.commands.demo.command import demo
lazy from epibind.runtime.errors import EpibindError
lazy from epibind.runtime.progress import reporting_to, tracked
lazy from epibind.runtime.record import Record, recording

_GENOME = "--genome genome.fa"
_METHYLATED = f"{_GENOME} --methylation study/methylome/liver/methylome.parquet"
_MOTIFS, _MODEL = "study/discover/CREB1_liver/motifs.json", "study/learn/CREB1_liver/model.json"
EXERCISES = (
    f"run sheet.csv {_GENOME} --gtf genes.gtf -o study",
    "discover peaks.fa --model lslim -o plain",
    f"contrast peaks.narrowPeak --background other_peaks.narrowPeak {_GENOME} -o contrast",
    f"scan jaspar:vertebrates {_GENOME} --regions peaks.narrowPeak -o library.parquet",
    f"scan jaspar:CREB1 {_GENOME} -o sites.bed",
    f"score {_MODEL} peaks.narrowPeak {_METHYLATED} -o model.tsv",
    f"score {_MOTIFS} peaks.narrowPeak {_METHYLATED} -o motif.tsv",
    f"variants {_MODEL} variants.vcf {_METHYLATED} -o variants.tsv",
    f"triage jaspar:vertebrates variants.vcf {_GENOME} -o triage",
    f"contributions {_MODEL} peaks.narrowPeak {_METHYLATED} -o contributions",
    f"methyl-score benchmark sites.bed --peaks peaks.narrowPeak {_METHYLATED} --window 100 -o benchmark",
    f"activity jaspar:CREB1,CTCF,MAX betas.tsv.gz --samples samples.csv {_GENOME} -o activity",
    f"determinants peaks.narrowPeak other_peaks.narrowPeak --motifs jaspar:CREB1 {_GENOME} -o determinants",
)
"""Between them, on the demo's files, these reach the kernels of all commands."""


@command("compile", Question.START, saves_itself=True)
def compile() -> None:
    """Compile all commands' kernels now, which their first runs would otherwise wait for."""

    with tempfile.TemporaryDirectory(prefix="epibind-") as folder:
        with recording(Record("compile", is_aside=True)), reporting_to(None):
            demo(folder, reads=True, report=False)
        for line in tracked(EXERCISES, "Compiling", len(EXERCISES)):
            words = [sys.executable, "-m", "epibind", *shlex.split(line), "--quiet"]
            done = subprocess.run(words, cwd=f"{folder}/simulated", capture_output=True, text=True)
            if done.returncode:
                raise EpibindError(f"epibind {line} failed: {done.stderr.strip()}")
