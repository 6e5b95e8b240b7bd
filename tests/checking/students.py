"""Pooling as people write it, sharing no code with pooledu. Each option is a way to go wrong."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

LOWEST = np.finfo(np.float32).min


def count(size, span, stride, padding, ceil_mode, drop=True):
    rounded = math.ceil if ceil_mode else math.floor
    n = rounded((size + 2 * padding - span) / stride) + 1
    return n - (drop and ceil_mode and (n - 1) * stride >= size + padding)


def windows(shape, kernel_size, stride, padding, dilation, ceil_mode, drop=True):
    """The output's shape, and for each output its real rows and columns."""
    span = (kernel_size - 1) * dilation + 1
    counts = [count(size, span, stride, padding, ceil_mode, drop) for size in shape]

    def real(o, size):
        start = o * stride - padding
        return [i for i in range(start, start + span, dilation) if 0 <= i < size]

    return counts, {o: list(map(real, o, shape)) for o in np.ndindex(*counts)}


def looping(reduce=np.max, drop=True, dtype=None):
    def pool(x, kernel_size, stride, padding, dilation, ceil_mode):
        shape, cells = windows(x.shape, kernel_size, stride, padding, dilation, ceil_mode, drop)
        out = np.empty(shape, dtype or x.dtype)
        for o, (rows, columns) in cells.items():
            out[o] = reduce(x[np.ix_(rows, columns)].ravel())
        return out

    return pool


def padding_with(reduce=np.max, **how):
    def pool(x, kernel_size, stride, padding):
        view = sliding_window_view(np.pad(x, padding, **how), (kernel_size, kernel_size))
        return reduce(view[::stride, ::stride], axis=(2, 3))

    return pool


def scanning(replaces, start=None):
    def scan(values):
        best = values[0] if start is None else start
        for value in values:
            best = value if replaces(value, best) else best
        return best

    return scan


def argmax(pick=np.argmax, index=lambda row, column, shape: row * shape[1] + column):
    def pool(x, kernel_size, stride, padding):
        shape, cells = windows(x.shape, kernel_size, stride, padding, 1, False)
        values, indices = np.empty(shape, x.dtype), np.empty(shape, np.int64)
        for o, (rows, columns) in cells.items():
            r, c = divmod(pick(x[np.ix_(rows, columns)].ravel()), len(columns))
            values[o], indices[o] = x[rows[r], columns[c]], index(rows[r], columns[c], x.shape)
        return values, indices

    return pool


def first_winner(window):
    return np.arange(window.size).reshape(window.shape) == window.argmax()


def backward(shares=first_winner, add=True):
    def pool(grad, x, kernel_size, stride, padding):
        dx = np.zeros_like(x)
        for o, cells in windows(x.shape, kernel_size, stride, padding, 1, False)[1].items():
            box = np.ix_(*cells)
            share = shares(x[box])
            dx[box] = (
                dx[box] + share * grad[o] if add else np.where(share, share * grad[o], dx[box])
            )
        return dx

    return pool
