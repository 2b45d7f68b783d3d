"""Compresses arrays of many rows, such as a row for each jet, without loss."""

from typing import Any

import cramjam
import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]


def pack(rows: NDArray[Any]) -> Bytes:
    """Each byte of each column goes on its own, since neighbours in it are the most alike."""
    columns = np.ascontiguousarray(rows.reshape(len(rows), -1).T)
    planes = columns.view(np.uint8).reshape(len(columns), len(rows), -1).swapaxes(1, 2)
    frames = [
        cramjam.zstd.compress(np.ascontiguousarray(plane), level=1)
        for column in planes
        for plane in column
    ]
    return np.concatenate([np.frombuffer(frame, np.uint8) for frame in frames])


def unpack(packed: Bytes, like: NDArray[Any]) -> NDArray[Any]:
    """`like` has the type and the width of the rows. The result lies in memory by column."""
    width, size = int(np.prod(like.shape[1:])), like.dtype.itemsize
    planes = np.frombuffer(cramjam.zstd.decompress(packed), np.uint8).reshape(width, size, -1)
    columns = np.empty((width, planes.shape[-1], size), np.uint8)
    for byte in range(size):
        columns[..., byte] = planes[:, byte]
    return columns.view(like.dtype)[..., 0].T.reshape(-1, *like.shape[1:])
