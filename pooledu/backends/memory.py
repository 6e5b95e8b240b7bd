"""The few things done to arrays around a backend, wherever they live: on the host or on a GPU."""

import math
from collections.abc import Sequence
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from pooledu.backends import recycling

Array = Any  # a NumPy array, or a Numba device array


def on_device(array: object) -> bool:
    return hasattr(array, "__cuda_array_interface__")


def _device_memory() -> ModuleType:
    from pooledu.backends import device_memory  # late, because it loads Numba

    return device_memory


def adopt(array: object) -> Array:
    """Any library's device array as a Numba one, on the same memory."""
    return _device_memory().adopt(array)


def empty(shape: tuple[int, ...], dtype: DTypeLike, like: Array) -> Array:
    """A new array in the same place as `like`, and on the same stream."""
    if on_device(like):
        return _device_memory().empty(shape, dtype, like.stream)
    return recycling.empty(shape, np.dtype(dtype))


def _dense_strides(shape: tuple[int, ...], itemsize: int) -> tuple[int, ...]:
    return tuple(itemsize * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def is_dense(array: Array) -> bool:
    """Whether its cells lie in row-major order, with no gaps."""
    wanted = _dense_strides(array.shape, array.dtype.itemsize)
    return all(n == 1 or a == b for n, a, b in zip(array.shape, array.strides, wanted, strict=True))


def reshaped(dense: Array, shape: tuple[int, ...]) -> Array:
    """A view with another shape."""
    if on_device(dense):
        return _device_memory().view(dense, shape, _dense_strides(shape, dense.dtype.itemsize))
    return dense.reshape(shape)


def rearranged(array: Array, axes: Sequence[int | None]) -> Array:
    """A view with `axes` in this order. None adds an axis of size 1; axes left out have size 1."""
    if type(array) is np.ndarray and len(axes) == array.ndim and None not in axes:
        return array.transpose(axes)  # type: ignore[arg-type]
    shape = tuple(1 if axis is None else array.shape[axis] for axis in axes)
    if on_device(array):
        strides = [array.dtype.itemsize if axis is None else array.strides[axis] for axis in axes]
        return _device_memory().view(array, shape, tuple(strides))
    kept = [axis for axis in axes if axis is not None]
    return array.transpose(*kept, *set(range(array.ndim)).difference(kept)).reshape(shape)


def in_5d(array: Array, at: int) -> Array:
    """A view with as many axes of size 1, inserted before axis `at`, as make five in all."""
    axes: list[int | None] = list(range(array.ndim))
    axes[at:at] = [None] * (5 - array.ndim)
    return rearranged(array, axes)


def read_only(array: Array) -> Array:
    """A view that no backend can write to, and that a launch need not copy back."""
    if on_device(array):
        return array
    view = array.view()
    view.setflags(write=False)
    return view


def astype(array: Array, dtype: np.dtype[Any]) -> Array:
    """`array` itself if it has this dtype, else a converted copy in the same place."""
    if array.dtype == dtype:
        return array
    if on_device(array):
        result = empty(array.shape, dtype, like=array)
        _device_memory().convert(in_5d(array, at=0), in_5d(result, at=0))
        return result
    with np.errstate(over="ignore"):  # too large for float16 is infinity
        return array.astype(dtype)


def find_nan(array: Array) -> tuple[int, ...] | None:
    """The position of a NaN in `array`, if there is one."""
    if array.dtype.kind != "f" or array.size == 0:
        return None
    if on_device(array):
        wide = astype(array, np.promote_types(array.dtype, np.float32))
        index = _device_memory().find_nan(in_5d(wide, at=0))
    else:
        index = np.isnan(array).argmax() if np.isnan(array.max()) else None  # no mask unless needed
    return None if index is None else tuple(map(int, np.unravel_index(index, array.shape)))
