"""The one way that hot loops are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

import numba
from numpy.typing import NDArray

from epibind.runtime.kernel_cache import cache_for

Array = NDArray[Any]


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first use, releasing the GIL so that threads run side by side.

    A kernel may call only kernels of its own file: Numba's cache misses changes elsewhere.
    """
    compiled = numba.njit(function, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
    with suppress(RuntimeError, OSError):  # nowhere to write: compile in every process
        compiled._cache = cache_for(function)
    return cast(Function, compiled)
