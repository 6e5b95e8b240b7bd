"""``tf.nn``. Channels come last.

Padding is ``"VALID"`` or ``"SAME"``, and never counts in an average. There is no ceil mode. A
window that just fails to fit gives an empty result. In 1-D and 2-D, a maximum skips NaN, as on
x86-64, and warns that this varies. Indices count through a whole image, channels included.

>>> avg_pool1d([[[6.0], [6.0], [6.0]]], 3, 1, "SAME").ravel()
array([6., 6., 6.])
"""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from pooledu._support.arrays import Array
from pooledu.frameworks import common
from pooledu.frameworks.common import Layer, Placeholder, Twin, has_nan, in_each_rank
from pooledu.frameworks.quirks import quirk, varies
from pooledu.ops import arguments
from pooledu.ops.layout import Layout
from pooledu.windows import Padding


class MaxPoolWithArgmax(NamedTuple):
    output: Array
    argmax: Array


def _check_dtype(x: Any) -> None:
    if x.ndim == 5 and x.dtype != np.float32:
        raise TypeError(f"The input has dtype {x.dtype}, but 3-D pooling takes float32.")


def _input(op: str, input: Any, data_format: str | None, rank: int | None) -> tuple[Any, Layout]:
    pooled = [common.pooled(r) for r in ([rank] if rank else [1, 2, 3])]
    formats = [f"N{letters}C" for letters in pooled]
    if rank == 1 and data_format in ("NHWC", "NCHW"):
        data_format = data_format.replace("H", "")
    if data_format is not None:
        known = formats + [f"NC{letters}" for letters in pooled]
        formats = [arguments.choice("data_format", data_format, known)]
    x, layout = common.tensor("input", input, *formats, integers=op == "max")
    _check_dtype(x)
    if layout.letters[1] == "C":
        varies("tensorflow-channels-first", "On a CPU, only builds with oneDNN take this layout.")
    return x, layout


def _numbers(name: str, value: Any, layout: Layout) -> list[int]:
    """There may be a number for every axis, and then those of N and C must be 1."""
    if not (arguments.is_sequence(value) and len(value) == len(layout.letters)):
        return common.numbers(name, value, layout, lone=True)
    if any(number != 1 for a, number in zip(layout.letters, value, strict=True) if a in "NC"):
        raise ValueError(f"{name}={value} must be 1 along N and C: the twin pools only in space.")
    return common.numbers(name, layout.plane_shape(value), layout)


def _padding(padding: Any, layout: Layout, kernel: list[int], explicit: bool) -> list[Padding]:
    if isinstance(padding, str) or not explicit:
        same = arguments.choice("padding", padding, ["VALID", "SAME"]) == "SAME"
        return ["same_upper" if same else (0, 0)] * len(kernel)
    if np.shape(padding) != (len(layout.letters), 2):
        raise ValueError(f"padding={padding} needs a pair for each of {layout.letters}.")
    pairs: Any = arguments.padding(layout.plane_shape(padding), layout.pooled)
    if np.sum(pairs) != np.sum(padding) or np.any(np.max(pairs, axis=1) >= kernel):
        raise ValueError(f"padding={padding} must be 0 along N and C, and less than the window.")
    return list(pairs)


def _layer(
    op: str, x: Any, layout: Layout, ksize: Any, strides: Any, padding: Any,
    dilations: Any = 1, explicit: bool = False,
) -> Layer:  # fmt: skip
    kernel = _numbers("ksize", 1 if ksize is None else ksize, layout)
    steps = _numbers("strides", 1 if strides is None else strides, layout)
    pads = _padding(padding, layout, kernel, explicit and len(kernel) < 3)
    axes = common.axes(x, layout, kernel, steps, pads, _numbers("dilations", dilations, layout))
    # Rounded toward zero, a size of -1/2 or so is 0, and not an error.
    if any(a.before + a.size + a.after - a.span <= -2 * a.stride for a in axes):
        common.require_outputs(axes, "ksize")
    if any(axis.count < 1 for axis in axes):
        quirk("tensorflow-empty-result", "No window fits, and the result is empty.")
    too_long = any(a.kernel > a.before + a.size + a.after for a in axes)
    if op == "max" and padding != "SAME" and too_long:
        varies("tensorflow-onednn-refuses", "With oneDNN, in float32, that is an error.")
    if len(axes) == 3 and padding == "SAME" and any(a.stride > a.kernel for a in axes):
        varies("tensorflow-3d-same", "Without oneDNN, a stride above the window moves the windows.")
    skips = op == "max" and len(axes) < 3
    return Layer(op, layout, axes, nan_policy="omit" if skips else "propagate")


def _run(layer: Layer, x: Any) -> Any:
    out = layer(x)
    if layer.op == "avg" and x.dtype == np.float16:
        varies("tensorflow-float16-sum", "It may add in float16, and so be far off, or infinite.")
    if layer.op == "max" and not isinstance(x, Placeholder):
        if has_nan(x) and layer.nan_policy == "omit":
            varies(
                "tensorflow-skips-nan",
                "A maximum leaves NaN out on x86-64. On arm64, it is reported to keep some.",
            )
        if has_nan(out) or np.isneginf(out).any():
            varies("tensorflow-sentinel", "For this NaN or -inf, it may give another number.")
    return out


def _pool(rank: int | None, op: str) -> Twin:
    default_format = f"N{common.pooled(rank)}C" if rank else None  # None takes any rank

    def twin(
        input: Any, ksize: Any, strides: Any, padding: Any,
        data_format: str | None = default_format, name: str | None = None,
    ) -> Array:  # fmt: skip
        x, layout = _input(op, input, data_format, rank)
        return _run(_layer(op, x, layout, ksize, strides, padding, explicit=op == "max"), x)

    twin.__name__ = twin.__qualname__ = f"{op}_pool"
    return twin


max_pool, avg_pool = _pool(None, "max"), _pool(None, "avg")
max_pool1d, max_pool2d, max_pool3d = in_each_rank(_pool, "max_pool{}d", op="max")
avg_pool1d, avg_pool2d, avg_pool3d = in_each_rank(_pool, "avg_pool{}d", op="avg")


def pool(
    input: Any, window_shape: Any, pooling_type: str, strides: Any = None, padding: str = "VALID",
    data_format: str | None = None, dilations: Any = None, name: str | None = None,
) -> Array:  # fmt: skip
    """The stride defaults to 1, and may not exceed the window. Only this one can dilate."""
    op = arguments.choice("pooling_type", pooling_type, ["MAX", "AVG"]).lower()
    x, layout = _input(op, input, data_format, None)
    dilations = 1 if dilations is None else dilations
    layer = _layer(op, x, layout, window_shape, strides, padding, dilations)
    if any(axis.stride > axis.kernel for axis in layer.axes):
        raise ValueError(f"strides={strides} must not exceed window_shape={window_shape}.")
    dilated = any(axis.dilation > 1 for axis in layer.axes)
    if dilated and (padding == "SAME" or any(axis.stride > 1 for axis in layer.axes)):
        raise ValueError(f"dilations={dilations} needs strides of 1, and padding='VALID'.")
    return _run(layer, x)


def max_pool_with_argmax(
    input: Any, ksize: Any, strides: Any, padding: str, data_format: str = "NHWC",
    output_dtype: Any = np.int64, include_batch_in_index: bool = False, name: str | None = None,
) -> MaxPoolWithArgmax:  # fmt: skip
    x, layout = _input("max", input, arguments.choice("data_format", data_format, ["NHWC"]), 2)
    layer = replace(_layer("max", x, layout, ksize, strides, padding), nan_policy="propagate")
    if has_nan(x):
        varies("tensorflow-argmax-nan", "Whether a NaN wins depends on its place in the window.")
    argmax = layer.indices(x) * x.shape[3] + np.arange(x.shape[3])
    if include_batch_in_index:
        argmax += np.arange(len(x)).reshape(-1, 1, 1, 1) * math.prod(x.shape[1:])
    dtype = getattr(output_dtype, "as_numpy_dtype", output_dtype)
    return MaxPoolWithArgmax(layer(x), argmax.astype(dtype))


__all__ = [name for name in dir() if "pool" in name and not name.startswith("_")]
