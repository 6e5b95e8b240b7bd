"""What a function is expected to do: in general, and in one call with its right answer."""

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pooledu._support.arrays import Array, Shape, float_type, has_dtype, working_type
from pooledu.ops import adaptive, arguments, pooling
from pooledu.ops.layout import Layout
from pooledu.ops.placement import Adaptive, Sliding
from pooledu.windows import Windows

SETTINGS = ("kernel_size", "stride", "padding", "dilation", "ceil_mode")
OPERATORS: dict[str, Callable[..., Any]] = {
    "max": pooling.max_pool,
    "avg": pooling.avg_pool,
    "argmax": pooling.max_pool_with_argmax,
    "max_backward": pooling.max_pool_backward,
    "avg_backward": pooling.avg_pool_backward,
    "adaptive_max": adaptive.adaptive_max_pool,
    "adaptive_avg": adaptive.adaptive_avg_pool,
    "adaptive_max_backward": adaptive.adaptive_max_pool_backward,
    "adaptive_avg_backward": adaptive.adaptive_avg_pool_backward,
}


def settings_for(op: str) -> tuple[str, ...]:
    return ("output_size",) if op.startswith("adaptive") else SETTINGS


@dataclass(frozen=True)
class Contract:
    op: str
    divisor: str | int
    nan_policy: str | None
    ties: str
    layouts: tuple[str, ...]
    dtypes: tuple[np.dtype[Any], ...]
    per_axis: tuple[str, ...]  # the settings that are passed as tuples
    views: bool
    held: tuple[tuple[str, Any], ...]  # settings that keep one value
    passed: tuple[str, ...]  # the keywords of each call
    only_if: str | Callable[..., object] | None = None  # which calls it is meant for
    reference: Callable[[Array], Any] | None = None  # it gives the right answers, in place of `op`

    @classmethod
    def of(
        cls, passed: Iterable[str], op: str, divisor: Any = "input", nan_policy: Any = "propagate",
        ties: str = "first", layouts: Any = None, dtypes: Any = "float32", per_axis: bool = False,
        views: bool = False, only_if: Any = None, **held: Any,
    ) -> "Contract":  # fmt: skip
        """Check the options of `check`. `passed` are the names that the function takes."""
        if divisor != "input" and not op.startswith("avg"):
            raise ValueError(f"divisor={divisor!r} is for averages, but op={op!r}. Try op='avg'.")
        if ties != "first" and not op.endswith("max_backward"):
            raise ValueError(f"ties={ties!r} is for op='max_backward', but op={op!r}.")
        if nan_policy is not None:
            arguments.choice("nan_policy", nan_policy, ["propagate", "omit", "raise"])
        if not (only_if is None or callable(only_if)):
            only_if = arguments.choice("only_if", only_if, ["sizes divide"])
        held = {name: value for name, value in held.items() if value is not None}
        if foreign := sorted(held.keys() - settings_for(op)):
            raise ValueError(f"{foreign[0]}={held[foreign[0]]!r} is no setting of op={op!r}.")
        passed = tuple(name for name in (*settings_for(op), "layout") if name in passed)
        sizes = [name for name in passed if name not in (*held, "ceil_mode", "layout")]
        return cls(
            op,
            arguments.divisor(divisor),
            nan_policy,
            arguments.choice("ties", ties, ["first", "split", "all"]),
            _layouts("HW" if layouts is None else layouts, told="layout" in passed),
            tuple(map(_dtype, _several("dtypes", dtypes))),
            tuple(sizes) if arguments.flag("per_axis", per_axis) else (),
            arguments.flag("views", views),
            tuple((name, arguments.plain(v)) for name, v in held.items()),
            passed,
            only_if,
        )

    @property
    def varied(self) -> list[str]:
        held = dict(self.held)
        return [name for name in settings_for(self.op) if name in self.passed and name not in held]

    @property
    def adaptive(self) -> bool:
        return self.op.startswith("adaptive")

    @property
    def backward(self) -> bool:
        return self.op.endswith("backward")

    @property
    def averages(self) -> bool:
        return "avg" in self.op

    @property
    def has_floats(self) -> bool:
        return any(dtype.kind == "f" for dtype in self.dtypes)

    @property
    def exact(self) -> bool:
        """Whether nothing is added up, so that nothing is rounded."""
        return self.op in ("max", "argmax", "adaptive_max")

    @property
    def conventions(self) -> dict[str, Any]:
        """The keywords that pooledu's own operator needs, where they are not its defaults."""
        chosen = {"divisor": self.divisor, "nan_policy": self.nan_policy, "ties": self.ties}
        return {k: v for k, v in chosen.items() if v not in (None, "input", "propagate", "first")}


def _several(name: str, value: Any) -> list[Any]:
    values = list(value) if arguments.is_sequence(value) else [value]
    if not values:
        raise ValueError(f"{arguments.given(name, value)} is empty. Name at least one.")
    return values


def _layouts(given: Any, told: bool) -> tuple[str, ...]:
    names = _several("layouts", given)
    if not all(isinstance(name, str) for name in names):
        raise TypeError(f"{arguments.given('layouts', given)} must be strings, such as 'NCHW'.")
    layouts = tuple(Layout.of("the input", (1,) * len(name), name).letters for name in names)
    if not told and len(set(map(len, layouts))) < len(set(layouts)):
        raise TypeError(
            f"With {arguments.given('layouts', given)}, the function could not tell which one it "
            "is given. Give it an argument called layout, or check one at a time."
        )
    return layouts


def _dtype(given: Any) -> np.dtype[Any]:
    try:
        dtype = np.dtype(given)
    except TypeError:
        dtype = np.dtype(object)
    if given is None or dtype.kind not in "biuf" or dtype.char == "g":
        raise TypeError(
            f"{arguments.given('dtypes', given)} is not bool, an integer type, float16, float32 "
            "or float64."
        )
    return dtype


WindowSettings = Mapping[str, Any]  # the settings that are varied or held
Answer = dict[str, Array]  # "output", "gradient", or "values" and "indices"


def placed(shape: Shape, layout: Layout, window: WindowSettings) -> Windows:
    placement = Adaptive if "output_size" in window else Sliding
    return placement(**window).windows(shape, layout)


def fitting(shape: Shape, layout: Layout, window: WindowSettings) -> Windows | None:
    """The windows, if they are sound. Frameworks differ on a kernel that exceeds its input."""
    try:
        windows = placed(shape, layout, window)
    except ValueError:
        return None
    return windows if all(a.span <= a.before + a.size + a.after for a in windows.axes) else None


@dataclass(frozen=True, eq=False)
class CheckCase:
    contract: Contract
    x: Array
    layout: Layout
    window: WindowSettings
    windows: Windows
    grad_scale: float = 1
    followed: bool = False  # by a second call, which must leave this one's result alone

    @property
    def sequel(self) -> "CheckCase":
        """That second call: the same shapes, with other values."""
        x = np.where(self.x == 1, 2, 1).astype(self.x.dtype)
        return replace(self, x=x, grad_scale=-self.grad_scale)

    @property
    def settings(self) -> dict[str, Any]:
        known = {**self.window, "layout": self.layout.letters}
        return {name: known[name] for name in self.contract.passed}

    @property
    def divides(self) -> bool:
        """Whether the windows leave no element over."""
        if self.contract.adaptive:
            return not any(axis.size % axis.count for axis in self.windows.axes)
        return not any((a.before + a.size + a.after - a.span) % a.stride for a in self.windows.axes)

    @property
    def admitted(self) -> bool:
        """Whether it may be tried."""
        return self.wanted

    @property
    def wanted(self) -> bool:
        """Whether `only_if` holds."""
        only_if = self.contract.only_if
        if not callable(only_if):
            return only_if is None or self.divides
        takes = inspect.signature(only_if).parameters
        known = {**self.window, **self.settings}
        everything = any(p.kind == p.VAR_KEYWORD for p in takes.values())
        given = {name: value for name, value in known.items() if everything or name in takes}
        return bool(only_if(self.x.copy(), **given))

    @functools.cached_property
    def inputs(self) -> dict[str, Array]:
        """The arrays of the call, in order."""
        if not self.contract.backward:
            return {"x": self.x}
        shape = self.layout.with_plane(self.x.shape, self.windows.output_shape)
        # Unequal, of both signs and not whole, so that a term that is lost or misplaced shows.
        terms = np.array([1.5, -4, 9, 0.25, -7, 3, 12]) * self.grad_scale
        grad = np.resize(terms.astype(float_type(self.x.dtype)), shape)
        return {"grad": grad, "x": self.x}

    @property
    def reference_keywords(self) -> dict[str, Any]:
        layout = {} if self.layout.letters == "HW" else {"layout": self.layout.letters}
        return {**self.window, **layout, **self.contract.conventions}

    def _reference(self, *arrays: Array) -> Any:
        return OPERATORS[self.contract.op](*arrays, **self.reference_keywords, backend="numpy")

    @functools.cached_property
    def expected(self) -> Answer | None:
        """None if the right answer is to refuse."""
        if self.contract.nan_policy == "raise" and np.isnan(self.x).any():
            return None
        result = self._reference(*self.inputs.values())
        if self.contract.op == "argmax":
            return dict(zip(("values", "indices"), result, strict=True))
        return {"gradient" if self.contract.backward else "output": result}

    def may_store(self, part: str, dtype: np.dtype[Any]) -> bool:
        return not self.expected or has_dtype(dtype, self.expected[part].dtype)

    @functools.cached_property
    def tolerance(self) -> Array | None:
        """How far rounding may move each sum. It follows the terms, since they may cancel."""
        if self.contract.exact:
            return None
        terms, *others = self.inputs.values()
        scale = np.nan_to_num(self._reference(np.abs(terms.astype(float)), *others), posinf=0)
        return scale * self.rounding + self.underflow

    @property
    def rounding(self) -> float:
        """The relative error of a long sum, and of storing it."""
        stored = float_type(self.x.dtype)
        return float(2 * np.finfo(stored).eps + 64 * np.finfo(working_type(stored)).eps)

    @property
    def underflow(self) -> float:
        return float(np.finfo(float_type(self.x.dtype)).smallest_normal)
