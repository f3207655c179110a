"""Where a transcription factor binds in your cells, and why."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from epibind.runtime.errors import (
    AlphabetMismatch,
    EpibindError,
    GenomeMismatch,
    InputError,
    OptionError,
)
from epibind.runtime.progress import reporting_to
from epibind.runtime.version import __version__

if TYPE_CHECKING:
    from epibind.api.activity import activity
    from epibind.api.call_peaks import call_peaks
    from epibind.api.contrast import contrast
    from epibind.api.demo import demo
    from epibind.api.determinants import determinants
    from epibind.api.discover import discover
    from epibind.api.evaluate import evaluate
    from epibind.api.explain import explain
    from epibind.api.footprint_bias import footprint_bias
    from epibind.api.footprint_correct import footprint_correct
    from epibind.api.footprint_diff import footprint_diff
    from epibind.api.footprint_score import footprint_score
    from epibind.api.footprint_train import footprint_train
    from epibind.api.inputs import load_genome, load_methylome, load_motifs
    from epibind.api.methyl_score import methyl_score
    from epibind.api.methyl_score_benchmark import methyl_score_benchmark
    from epibind.api.methylome import methylome
    from epibind.api.predict_apply import predict_apply
    from epibind.api.predict_train import predict_train
    from epibind.api.scan import scan
    from epibind.api.score import score
    from epibind.api.variants import variants

__all__ = [
    "AlphabetMismatch",
    "EpibindError",
    "GenomeMismatch",
    "InputError",
    "OptionError",
    "__version__",
    "activity",
    "call_peaks",
    "contrast",
    "demo",
    "determinants",
    "discover",
    "evaluate",
    "explain",
    "footprint_bias",
    "footprint_correct",
    "footprint_diff",
    "footprint_score",
    "footprint_train",
    "load_genome",
    "load_methylome",
    "load_motifs",
    "methyl_score",
    "methyl_score_benchmark",
    "methylome",
    "predict_apply",
    "predict_train",
    "reporting_to",
    "scan",
    "score",
    "variants",
]


def __getattr__(name: str) -> Any:
    """Load a function when it is first used, so that `epibind --help` starts at once."""
    if name not in __all__:
        raise AttributeError(f"module 'epibind' has no attribute {name!r}")
    module = "inputs" if name.startswith("load_") else name
    return getattr(import_module(f"epibind.api.{module}"), name)


def __dir__() -> list[str]:
    return __all__
