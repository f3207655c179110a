"""The `epibind` command, and the one place where errors become messages and exit codes."""

import atexit
import errno
import gc
import os
import sys
import traceback
from collections.abc import Callable, Sequence
from typing import NoReturn

from cyclopts import App, CycloptsError, Parameter

from epibind.cli.activity import activity
from epibind.cli.call_peaks import call_peaks
from epibind.cli.contrast import contrast
from epibind.cli.demo import demo
from epibind.cli.determinants import determinants
from epibind.cli.discover import discover
from epibind.cli.evaluate import evaluate
from epibind.cli.explain import explain
from epibind.cli.footprint import app as footprint
from epibind.cli.interrupts import stop_promptly
from epibind.cli.methyl_score import app as methyl_score
from epibind.cli.methylome import methylome
from epibind.cli.predict import app as predict
from epibind.cli.scan import scan
from epibind.cli.score import score
from epibind.cli.variants import variants
from epibind.runtime.errors import EpibindError, OptionError
from epibind.runtime.version import __version__

app = App(
    name="epibind",
    help="Find where a transcription factor binds in your cells, and why.",
    version=__version__,
    help_format="plaintext",
    default_parameter=Parameter(negative=()),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
COMMANDS: list[Callable[..., None]] = [
    demo,
    methylome,
    discover,
    contrast,
    score,
    scan,
    evaluate,
    explain,
    variants,
    call_peaks,
    determinants,
]
for rank, command in enumerate(COMMANDS):
    app.command(command, sort_key=rank)
for rank, group in enumerate([footprint, predict, methyl_score], len(COMMANDS)):
    group.sort_key = rank
    app.command(group)
app.command(activity, sort_key=rank + 1)


def main(arguments: Sequence[str] | None = None) -> None:
    if arguments is None:
        stop_promptly()
    # Importing Numba and Matplotlib makes many lasting objects. Collecting among them, along
    # the way and again at exit, would take a fifth of a small run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    try:
        app(arguments, exit_on_error=False, print_error=False)
    except (CycloptsError, OptionError) as error:
        _fail(str(error), 2)
    except EpibindError as error:
        _fail(str(error), 1)
    except BrokenPipeError:
        # The reader has all it wants. Keep Python from failing again as it flushes on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except OSError as error:
        if error.strerror == os.strerror(errno.ENOSPC):
            _fail("No space is left. Make room, or point TMPDIR at a larger disk.", 1)
        _fail(
            f"{error.filename}: {error.strerror}."
            if error.filename
            else error.strerror or str(error),
            1,
        )
    except MemoryError:
        _fail("Out of memory. Try fewer --threads, or a smaller input.", 1)
    except KeyboardInterrupt:
        _fail("Interrupted.", 130)


def _fail(message: str, status: int) -> NoReturn:
    if os.environ.get("EPIBIND_TRACEBACK"):
        traceback.print_exc()
    print(f"epibind: error: {message}", file=sys.stderr)
    sys.exit(status)
