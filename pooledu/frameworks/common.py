"""What the twins have in common: the `Layer` that each translates its arguments into, and how.

Our own operators run a layer. Errors name each argument as its framework does.
"""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from pooledu._support.arrays import Array, Shape
from pooledu.frameworks.quirks import varies
from pooledu.ops import arguments
from pooledu.ops.family import max_unpool, norms
from pooledu.ops.layout import Layout
from pooledu.ops.placement import Adaptive, plane_of
from pooledu.ops.plan import Plan
from pooledu.windows import Axis, Padding, Uneven, Windows, pad

Twin = Callable[..., Any]


@dataclass(frozen=True)
class Placeholder:
    """An input with no values. Given one, a twin returns its `Layer`, which is how `port` asks."""

    shape: Shape
    dtype = np.dtype(np.float32)

    @property
    def ndim(self) -> int:
        return len(self.shape)


def has_nan(x: Array | Placeholder) -> bool:
    return not isinstance(x, Placeholder) and bool(np.isnan(x).any())


def reaches_input(axis: Axis) -> Array:
    """For each window, whether it holds a real element. Some frameworks allow those that do not."""
    first, stop = axis.bounds(np.arange(axis.count))
    return first < stop


@dataclass(frozen=True)
class Layer:
    op: str  # "max" or "avg"
    layout: Layout
    axes: tuple[Axis, ...]
    # One of pooledu's rules, or "leading": as "padded", with the front's padding at both ends.
    divisor: str = "input"
    factor: Fraction = Fraction(1)  # by which the average is multiplied
    nan_policy: str = "propagate"
    empty: float = -math.inf  # the maximum of a window with no real element

    @property
    def has_empty_window(self) -> bool:
        return not all(reaches_input(axis).all() for axis in self.axes)

    @property
    def has_oversized_window(self) -> bool:
        return any(a.span > a.before + a.size + a.after for a in self.axes)

    def counts(self, axis: Axis) -> Array:
        """Each window's share of its divisor, along one axis."""
        windows = np.arange(axis.count)
        if self.divisor == "leading":
            return replace(axis, after=axis.before).divisor(windows, "padded")
        return axis.divisor(windows, self.divisor)

    def __call__(self, x: Any) -> Any:
        if isinstance(x, Placeholder):
            return self
        if self.op == "max":
            return self._run(x, Plan.max_pool, self._lowest(x))
        with np.errstate(all="ignore"):
            out = self.sums(x) * float(self.factor.numerator)
            counts = functools.reduce(np.multiply.outer, map(self.counts, self.axes))
            self.layout.planes(out)[...] /= counts * float(self.factor.denominator)
            return out.astype(x.dtype)

    def sums(self, x: Array) -> Array:
        return self._run(x.astype(float), Plan.avg_pool, 0)

    def norms(self, x: Array, p: float) -> Array:
        return self._run(x, functools.partial(norms, p=p), 0)

    def indices(self, x: Array, of_empty: int = -1) -> Array:
        return self._run(x, lambda plan, x: plan.max_pool_with_argmax(x)[1], of_empty, np.int64)

    def _lowest(self, x: Array) -> Any:
        return self.empty if x.dtype.kind == "f" else np.iinfo(x.dtype).min

    def _run(self, x: Array, how: Any, fill: Any, dtype: Any = None) -> Array:
        """`how(plan, x)` on the windows that hold a real element, and `fill` for the others."""
        real = [reaches_input(axis) for axis in self.axes]
        if all(along.size and along.all() for along in real):
            return how(self._plan(x, self.axes), x)
        shape = self.layout.with_plane(x.shape, tuple(along.size for along in real))
        out = np.full(shape, fill, dtype or x.dtype)
        if all(along.any() for along in real):
            axes = [
                Uneven.of(axis.size, *axis.bounds(np.flatnonzero(along)), axis.dilation)
                for axis, along in zip(self.axes, real, strict=True)
            ]
            planes = self.layout.planes
            filled: Any = slice(None), slice(None), *np.ix_(*real)
            planes(out)[filled] = planes(how(self._plan(x, axes), x))
        return out

    def _plan(self, x: Array, axes: Sequence[Axis]) -> Plan:
        return Plan(x, self.layout, Windows(tuple(axes), rule=1), self.nan_policy, "auto")


def tensor(name: str, value: Any, *layouts: str, integers: bool = False) -> tuple[Any, Layout]:
    """The array, and whichever of `layouts` has its rank."""
    x = value if isinstance(value, Placeholder) else arguments.on_host("a twin", name, value)
    if x.dtype.kind not in ("fiu" if integers else "f"):
        raise TypeError(f"{name} has dtype {x.dtype}, which this function refuses. Give it floats.")
    for layout in map(Layout, layouts):
        if len(layout.letters) == x.ndim:
            plane_of(x.shape, layout)
            return x, layout
    raise ValueError(f"{name} has shape {x.shape}, but its axes must be {' or '.join(layouts)}.")


def pooled(rank: int) -> str:
    return "DHW"[3 - rank :]


def numbers(name: str, value: Any, layout: Layout, least: int = 1, lone: bool = False) -> list[int]:
    """An integer for each pooled axis. If `lone`, a sequence of one serves for all."""
    count, context = len(layout.pooled), arguments.given(name, value)
    values = list(value) if arguments.is_sequence(value) else [value] * count
    if lone and len(values) == 1:
        values *= count
    if len(values) != count:
        raise ValueError(f"{context} must have one number for each of {layout.pooled}.")
    return [arguments.integer(each, least, context) for each in values]


def axes(
    x: Any, layout: Layout, kernel: Sequence[int], stride: Sequence[int],
    padding: Sequence[Padding], dilation: Sequence[int] = (1, 1, 1), ceil_mode: bool = False,
    kind: type[Axis] = Axis,
) -> tuple[Axis, ...]:  # fmt: skip
    settings = zip(layout.plane_shape(x.shape), kernel, stride, dilation, padding, strict=False)
    return tuple(pad(kind(n, k, s, d, ceil_mode=ceil_mode), p) for n, k, s, d, p in settings)


def adaptive(op: str, x: Any, layout: Layout, output_size: Any) -> Layer:
    """None leaves an axis as it is."""
    sizes = layout.plane_shape(x.shape)
    if arguments.is_sequence(output_size) and len(output_size) == len(sizes):
        output_size = [n if m is None else m for n, m in zip(sizes, output_size, strict=True)]
    return Layer(op, layout, Adaptive(output_size).windows(x.shape, layout).axes)


def require_outputs(found: Sequence[Axis], name: str, least: int = 1) -> None:
    for axis in found:
        if axis.count < least:
            raise ValueError(
                f"{name}={axis.kernel} spans {axis.span} elements, and does not fit in "
                f"{axis.before + axis.size + axis.after}, padding included."
            )


def unpooled(
    x: Array, indices: Any, layout: Layout, kernel_size: Any, stride: Any, padding: Any,
    output_size: Any,
) -> Array:  # fmt: skip
    """As PyTorch and Paddle do it: to the size that the windows just cover, or one near that."""
    kernel = np.array(numbers("kernel_size", kernel_size, layout))
    step = kernel if stride is None else np.array(numbers("stride", stride, layout))
    margin = 2 * np.array(numbers("padding", padding, layout, least=0))
    size = usual = ((np.array(layout.plane_shape(x.shape)) - 1) * step + kernel - margin).tolist()
    if output_size is not None:
        whole = arguments.is_sequence(output_size) and len(output_size) == len(usual) + 2
        size = numbers("output_size", output_size[2:] if whole else output_size, layout)
        if np.any(np.abs(np.subtract(size, usual)) >= step):
            raise ValueError(f"output_size={output_size} must be within a stride of {usual}.")
    if min(size) == 0:
        return np.zeros(layout.with_plane(x.shape, tuple(size)), x.dtype)
    out = max_unpool(x, indices, size, layout=layout.letters)
    backwards = max_unpool(np.flip(x), np.flip(indices), size, layout=layout.letters)
    planes = tuple(range(x.ndim - len(size)))
    if not np.array_equal(out, np.flip(backwards, planes), equal_nan=True):
        varies("unpool-repeated-index", "Unequal values share an index. Here the last one wins.")
    return out


def in_each_rank(make: Callable[..., Twin], name: str = "", **options: Any) -> list[Twin]:
    """A framework's 1-D, 2-D and 3-D functions, which are named after `make` by default."""
    twins = [make(rank, **options) for rank in (1, 2, 3)]
    for rank, twin in enumerate(twins, start=1):
        twin.__name__ = twin.__qualname__ = name.format(rank) or f"{make.__name__[1:]}{rank}d"
    return twins
