"""`compile`: compile every command's kernels now, as when a container image is built."""

from contextlib import ExitStack
lazy from itertools import chain, zip_longest

from epibind.commands.declaration import Question, command
lazy from epibind.runtime.errors import EpibindError
lazy from epibind.runtime.parallel import usable_cores
lazy from epibind.runtime.precompile import MOST_COMPILERS, compiler_of, listed_kernels
lazy from epibind.runtime.progress import tracked


@command("compile", Question.START, saves_itself=True)
def compile() -> None:
    """Compile all commands' kernels now, which their first runs would otherwise wait for."""
    rows, count = listed_kernels(), min(usable_cores(), MOST_COMPILERS)
    with ExitStack() as stack:
        compilers = [stack.enter_context(compiler_of(rows[first::count])) for first in range(count)]
        for compiler in compilers:
            stack.callback(compiler.kill)
        lines = chain.from_iterable(zip_longest(*(each.stdout or () for each in compilers)))
        said = [*tracked(filter(None, lines), "Compiling", len(rows))]
        if any(compiler.wait() for compiler in compilers):
            cause = next((line for line in reversed(said) if "Error" in line), "it was stopped")
            raise EpibindError(f"A kernel could not be compiled: {cause.strip()}")
