"""Where a transcription factor binds in your cells, and why."""

from typing import TYPE_CHECKING, Any

from epibind import commands
from epibind.runtime.errors import (
    AlphabetMismatch,
    EpibindError,
    GenomeMismatch,
    InputError,
    OptionError,
)
from epibind.runtime.progress import reporting_to
from epibind.runtime.version import __version__
lazy from epibind.commands.scan.matrix import score_matrix
lazy from epibind.commands.shared.inputs import load_genome, load_methylome, load_motifs
lazy from epibind.commands.shared.sequence_models import load_model

if TYPE_CHECKING:
    from epibind.commands.activity.command import activity
    from epibind.commands.call_peaks.command import call_peaks
    from epibind.commands.compile.command import compile
    from epibind.commands.contrast.command import contrast
    from epibind.commands.contributions.command import contributions
    from epibind.commands.demo.command import demo
    from epibind.commands.determinants.command import determinants
    from epibind.commands.discover.command import discover
    from epibind.commands.evaluate.command import evaluate
    from epibind.commands.explain.command import explain
    from epibind.commands.footprint_batch.command import footprint_batch
    from epibind.commands.footprint_bias.command import footprint_bias
    from epibind.commands.footprint_correct.command import footprint_correct
    from epibind.commands.footprint_diff.command import footprint_diff
    from epibind.commands.footprint_score.command import footprint_score
    from epibind.commands.footprint_train.command import footprint_train
    from epibind.commands.learn.command import learn
    from epibind.commands.methyl_score.command import methyl_score
    from epibind.commands.methyl_score_benchmark.command import methyl_score_benchmark
    from epibind.commands.methylome.command import methylome
    from epibind.commands.predict_apply.command import predict_apply
    from epibind.commands.predict_train.command import predict_train
    from epibind.commands.run.command import run
    from epibind.commands.scan.command import scan
    from epibind.commands.score.command import score
    from epibind.commands.triage.command import triage
    from epibind.commands.variants.command import variants

__all__ = [
    "AlphabetMismatch",
    "EpibindError",
    "GenomeMismatch",
    "InputError",
    "OptionError",
    "__version__",
    "activity",
    "call_peaks",
    "compile",
    "contrast",
    "contributions",
    "demo",
    "determinants",
    "discover",
    "evaluate",
    "explain",
    "footprint_batch",
    "footprint_bias",
    "footprint_correct",
    "footprint_diff",
    "footprint_score",
    "footprint_train",
    "learn",
    "load_genome",
    "load_methylome",
    "load_model",
    "load_motifs",
    "methyl_score",
    "methyl_score_benchmark",
    "methylome",
    "predict_apply",
    "predict_train",
    "reporting_to",
    "run",
    "scan",
    "score",
    "score_matrix",
    "triage",
    "variants",
]


def __getattr__(name: str) -> Any:
    """Find a command by its folder, when it is first used."""
    if name in commands.command_names():
        return commands.function_named(name)
    raise AttributeError(f"module 'epibind' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*__all__, *commands.command_names()})
