"""The one way that hot loops are compiled."""

import contextlib
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numpy.typing import NDArray

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use, releasing the GIL so that threads run side by side.

    A kernel may call only kernels of its own file: Numba's cache misses changes elsewhere.
    """
    compiled = numba.njit(function, nogil=True, error_model="numpy")
    with contextlib.suppress(RuntimeError):  # nowhere to write: compile in every process
        compiled.enable_caching()
    return cast(Function, compiled)
