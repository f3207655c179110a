"""The one way that hot loops are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

import numba
import numpy as np
from numpy.typing import NDArray

from epibind.runtime.kernel_cache import cache_for

Array = NDArray[Any]

_CACHE_LINE = 64


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first use, releasing the GIL so that threads run side by side.

    A kernel may call only kernels of its own file: Numba's cache misses changes elsewhere.
    """
    compiled = numba.njit(function, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
    with suppress(RuntimeError, OSError):  # nowhere to write: compile in every process
        compiled._cache = cache_for(function)
    return cast(Function, compiled)


def cache_aligned(table: Array) -> Array:
    """Copy a kernel's table to the start of a cache line, so that no vector straddles two."""
    room = np.empty(table.size + _CACHE_LINE, table.dtype)
    start = -room.ctypes.data % _CACHE_LINE // room.itemsize
    room[start : start + table.size] = table.ravel()
    return room[start : start + table.size].reshape(table.shape)
