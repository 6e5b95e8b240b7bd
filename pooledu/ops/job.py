"""One checked call: its input, its windows, and what every operator does around its backend."""

from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from pooledu import backends
from pooledu.backends import memory
from pooledu.ops import arguments, shortcuts
from pooledu.ops.layout import Layout, Shape
from pooledu.ops.placement import laid_out
from pooledu.windows import Windows


def float_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The type of an average or a gradient."""
    return dtype if dtype.kind == "f" else np.dtype(np.float64)


def working_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """What backends compute in: never float16, and in this machine's byte order."""
    return np.promote_types(dtype, np.float32) if dtype.kind == "f" else dtype.newbyteorder("=")


def _options(nan_policy: str, backend: str) -> tuple[str, str]:
    return (
        arguments.choice("nan_policy", nan_policy, ("propagate", "omit", "raise")),
        arguments.choice("backend", backend, ("auto", *backends.NAMES)),
    )


class Job(NamedTuple):
    x: memory.Array
    layout: Layout
    windows: Windows
    output_shape: Shape
    nan_policy: str
    backend: str

    @classmethod
    def checked(cls, x: Any, layout: object, nan_policy: str, backend: str, *window: Any) -> "Job":
        """Check the shared arguments. `window` holds those of `place_windows`, in its order."""
        x = arguments.array("x", x)
        return cls(x, *laid_out(x.shape, layout, *window), *_options(nan_policy, backend))

    @classmethod
    def over(
        cls, x: memory.Array, layout: Layout, windows: Windows, nan_policy: str, backend: str
    ) -> "Job":
        """The same, for windows that have been placed in some other way."""
        shape = layout.with_plane(x.shape, windows.output_shape)
        return cls(x, layout, windows, shape, *_options(nan_policy, backend))

    def maxima(self) -> memory.Array:
        [out] = self.forward("max_pool", working_type(self.x.dtype))
        return memory.astype(out, self.x.dtype)

    def winners(self) -> tuple[memory.Array, memory.Array]:
        out, indices = self.forward("max_pool_with_argmax", working_type(self.x.dtype), np.int64)
        return memory.astype(out, self.x.dtype), indices

    def averages(self) -> memory.Array:
        [out] = self.forward("avg_pool", working_type(float_type(self.x.dtype)))
        return memory.astype(out, float_type(self.x.dtype))

    def max_gradient(self, grad: Any, ties: str) -> memory.Array:
        ties = arguments.choice("ties", ties, ["first", "split", "all"])
        return self.backward("max_pool_backward", self.checked_grad(grad), ties)

    def average_gradient(self, grad: Any) -> memory.Array:
        return self.backward("avg_pool_backward", self.checked_grad(grad))

    def checked_grad(self, grad: Any) -> memory.Array:
        grad = arguments.array("grad", grad)
        if grad.shape != self.output_shape:
            raise ValueError(
                f"grad has shape {grad.shape}, but it needs the output's shape: "
                f"{self.output_shape} for x of shape {self.x.shape} and these settings."
            )
        if memory.on_device(grad) != memory.on_device(self.x):
            raise TypeError("Only one of grad and x is on the GPU. Put both in the same place.")
        return grad

    def forward(self, name: str, *dtypes: DTypeLike) -> list[memory.Array]:
        """Call the backend's function `name`, to fill one new output for each of `dtypes`."""
        backend, x = self._start()
        if name == "avg_pool" and not hasattr(backend, "ROUNDS_ITS_OWN_SUMS"):
            dtypes = (self.windows.sum_type(x.dtype),)
        outputs = [memory.empty(self.output_shape, dtype, like=x) for dtype in dtypes]
        omit_nan, planes = self.nan_policy == "omit", map(self.layout.planes, outputs)
        with np.errstate(all="ignore"):  # inf - inf and overflow have answers; they are no faults
            again = getattr(backend, name)(x, self.windows, omit_nan, *planes)
        as_given = again and x.dtype == self.x.dtype and self.nan_policy == "propagate"
        shortcuts.offered.set(again if as_given else None)
        return outputs

    def backward(self, name: str, grad: memory.Array, *options: str) -> memory.Array:
        """Call the backend's function `name`, to fill a new gradient with the shape of x."""
        backend, x = self._start(grad)
        function = getattr(backend, name)
        dx = memory.empty(self.x.shape, self.windows.sum_type(grad.dtype), like=x)
        grads, omit_nan = self._as_input(grad, dx.dtype), self.nan_policy == "omit"
        with np.errstate(all="ignore"):
            function(grads, x, self.windows, omit_nan, *options, self.layout.planes(dx))
        return memory.astype(dx, float_type(grad.dtype))

    def _start(self, *other_inputs: memory.Array) -> tuple[ModuleType, memory.Array]:
        backend = backends.load(self.backend, self.x, *other_inputs)
        if self.nan_policy == "raise" and (cell := memory.find_nan(self.x)) is not None:
            raise ValueError(
                f"x{list(cell)} is NaN, and nan_policy='raise'. "
                "Use 'propagate' to pass NaN on, or 'omit' to leave it out."
            )
        return backend, self._as_input(self.x, working_type(self.x.dtype))

    def _as_input(self, array: memory.Array, dtype: np.dtype[Any]) -> memory.Array:
        return memory.read_only(self.layout.planes(memory.astype(array, dtype)))
