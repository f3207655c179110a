"""Dependencies between the positions of aligned sites, and the partition that shows them."""

import numpy as np

from epibind.runtime.jit import Array

_LEAST_INFORMATION = 0.1
_MOST_SPLITS = 6
_LEAST_SHARE = 0.03


def mutual_information(sites: Array, size: int) -> Array:
    """In nats, for every pair of positions, less the amount that chance would give."""
    count, width = sites.shape
    present = (sites[:, :, None] == np.arange(size)).reshape(count, -1).astype(np.float32)
    joint = (present.T @ present).astype(float) / count
    single = np.diag(joint)
    terms = joint * np.log(np.maximum(joint, 1e-12) / np.maximum(np.outer(single, single), 1e-12))
    information = terms.reshape(width, size, width, size).sum(axis=(1, 3))
    freedom = np.maximum((single.reshape(width, size) > 0).sum(axis=1) - 1, 0)
    information -= np.outer(freedom, freedom) / (2 * count)
    np.fill_diagonal(information, 0)
    return information.clip(0)


def partition_sites(sites: Array, size: int) -> list[Array]:
    """The rows of each block of a dependency logo (Grau et al. 2019), largest first."""
    least = max(int(_LEAST_SHARE * len(sites)), 10)
    return _partition(sites, size, np.arange(len(sites)), [], least)


def _partition(sites: Array, size: int, rows: Array, used: list[int], least: int) -> list[Array]:
    if len(used) >= _MOST_SPLITS or len(rows) < 2 * least:
        return [rows]
    information = mutual_information(sites[rows], size)
    information[used] = information[:, used] = 0
    strength = np.sort(information, axis=1)[:, -3:].mean(axis=1)
    position = int(strength.argmax())
    if strength[position] < _LEAST_INFORMATION:
        return [rows]
    positions = [position, int(information[position].argmax())]
    keys = sites[rows][:, positions] @ np.array([size, 1])
    blocks = sorted((rows[keys == key] for key in np.unique(keys)), key=len, reverse=True)
    large = max(sum(len(block) >= least for block in blocks), 1)
    blocks[large - 1 :] = [np.concatenate(blocks[large - 1 :])]
    return [
        part for block in blocks for part in _partition(sites, size, block, used + positions, least)
    ]
