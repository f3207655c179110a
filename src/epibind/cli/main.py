"""The `epibind` command, and the one place where errors become messages and exit codes."""

import atexit
import errno
import gc
import os
import sys
import traceback
from collections.abc import Sequence
from typing import NoReturn

from cyclopts import App, CycloptsError, Group, Parameter

from epibind.cli.flags import with_flags
from epibind.cli.interrupts import stop_promptly
from epibind.commands import command_names, declaration_of, function_named
from epibind.commands.declaration import Question
from epibind.runtime.errors import EpibindError, OptionError
from epibind.runtime.version import __version__

_FAMILIES = {
    "footprint": "Find footprints in DNase or ATAC data: bias, correct, train, batch, score, diff.",
    "predict": "Predict binding in cells that have no ChIP data: train, apply.",
}
"""The first words of commands that are no command alone."""


def build_app(words: Sequence[str]) -> App:
    """Build the commands that start with the first of `words` or, if none does, all."""
    app = App(
        name="epibind",
        help="Find where a transcription factor binds in your cells, and why.",
        version=__version__,
        help_format="plaintext",
        default_parameter=Parameter(negative=()),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    first = words[0].replace("-", "_") if words else ""
    names = [name for name in command_names() if f"{name}_".startswith(f"{first}_")]
    functions = [*map(function_named, names or command_names())]
    if names and words[0] not in {declaration_of(each).name.split()[0] for each in functions}:
        return build_app([])
    app["--help"].group = app["--version"].group = Group("Other", sort_key=len(Question))
    groups = {question: Group(question.value, sort_key=at) for at, question in enumerate(Question)}
    for function in functions:
        command = declaration_of(function)
        word, _, subcommand = command.name.partition(" ")
        if not subcommand:
            app.command(with_flags(function), name=word, group=groups[command.question])
            continue
        if word not in app:
            app.command(App(name=word, help=_FAMILIES[word], group=groups[command.question]))
        app[word].command(with_flags(function), name=subcommand)
    return app


def main(arguments: Sequence[str] | None = None) -> None:
    if arguments is None:
        stop_promptly()
    # Importing Numba and Matplotlib makes many lasting objects. Collecting among them, along
    # the way and again at exit, would take a fifth of a small run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    try:
        words = sys.argv[1:] if arguments is None else arguments
        build_app(words)(words, exit_on_error=False, print_error=False)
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
