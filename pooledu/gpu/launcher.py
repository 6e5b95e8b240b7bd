"""`launch(kernel)[grid, block](*args)`: choose the executor that runs the kernel, and say so."""

import enum
import functools
import inspect
import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from pooledu._support import toolkit
from pooledu._support.arrays import Shape, on_device
from pooledu.gpu import compiler, detect, device, emulator, numba_compat
from pooledu.gpu.arguments import leaves, mapped, types_of
from pooledu.gpu.compiler import front_end
from pooledu.gpu.configuration import Configuration, Dim3
from pooledu.gpu.emulator.observers import LikeAGpu, Observer, OnTrial, TooLong
from pooledu.gpu.emulator.scheduler import WORK_OF_A_TURN
from pooledu.gpu.emulator.source import readers_frames_only
from pooledu.gpu.streams import Timeline


@dataclass(frozen=True, repr=False)
class Launch:
    """What a finished launch returns.

    Attributes:
        on_gpu: True if it ran on a real GPU, False if on the CPU.
        grid: The number of blocks along x, y and z.
        block: The number of threads in a block along x, y and z.
        executor: ``"gpu"``, ``"emulator"``, or ``"native"`` if it was compiled for the CPU.
    """

    on_gpu: bool
    grid: tuple[int, int, int]
    block: tuple[int, int, int]
    executor: str = "gpu"

    def __repr__(self) -> str:
        where = {"gpu": "the GPU", "emulator": "the emulator", "native": "the CPU, natively"}
        threads = f"{math.prod(self.grid)} × {math.prod(self.block)} threads"
        return f"<{threads} ran on {where[self.executor]}>"


Returned = TypeVar("Returned", covariant=True)
Arguments = tuple[Any, ...]

ON_THE_HOST = np.ndarray | np.generic | int | float | complex | enum.Enum | None
EMULATED_WORK = 2**22  # in the scheduler's units: a second or two
WORK_OF_AN_ELEMENT = 16
_budgets: WeakKeyDictionary[Any, dict[Any, int]] = WeakKeyDictionary()  # what is left, by types


class Executor(Protocol[Returned]):
    """What runs a launch: `device.run`, `native.run`, `emulator.run`, or a choice among them."""

    def __call__(self, kernel: Any, config: Configuration, args: Arguments) -> Returned: ...


class Hook(Protocol):
    """It runs the launches that concern it, in place of any other executor."""

    timeline: Timeline

    def concerns(self, args: Arguments) -> bool: ...

    def run(self, kernel: Any, config: Configuration, args: Arguments) -> Any: ...


launch_hooks: list[Hook] = []


def current_hook(args: Arguments = ()) -> Hook | None:
    return next((hook for hook in launch_hooks[::-1] if hook.concerns(args)), None)


class Launcher(Generic[Returned]):
    """A kernel that waits for its `[grid, block]`, and then for its arguments."""

    def __init__(self, name: str, kernel: Any, executor: Executor[Returned]) -> None:
        check_kernel(kernel)
        self._name, self._kernel, self._run = name, kernel, executor

    @readers_frames_only
    def __getitem__(self, given: object) -> Callable[..., Returned]:
        config = Configuration.checked(given)

        @readers_frames_only
        def run(*args: Any, **named: Any) -> Returned:
            return self._run(self._kernel, config, checked_arguments(self._kernel, args, **named))

        return run

    def __call__(self, *args: Any) -> None:
        example = f"{self._name}(kernel)[grid, block](*args)"
        raise TypeError(f"A launch needs a grid and a block: {example}.")


def _goes_to_a_gpu() -> bool:
    """The one place that decides between a GPU and the CPU."""
    return not current_hook() and choose_gpu()


def _run_anywhere(kernel: Any, config: Configuration, args: Arguments) -> Launch:
    if not _goes_to_a_gpu():
        return run_on_cpu(kernel, config, args)
    try:
        device.run(kernel, config, args)
    except Exception:
        compiler.check(kernel, args)  # if it is the compiler that objects, this says why
        raise
    return Launch(True, config.grid, config.block)


def run_on_cpu(kernel: Any, config: Configuration, args: Arguments, strict: bool = False) -> Launch:
    compiler.check(kernel, args)
    return _run_unjudged(kernel, config, args, strict)


def _run_unjudged(
    kernel: Any, config: Configuration, args: Arguments, strict: bool = False
) -> Launch:
    """The one place that decides between the emulator and native code."""
    if hook := current_hook(args):
        hook.run(kernel, config, args)
    elif strict:
        run_observed(kernel, config, args, Observer())
    elif not _ended_on_trial(kernel, config, args):
        if _ran_natively(kernel, config, args):
            return Launch(False, config.grid, config.block, "native")
        run_observed(kernel, config, args, LikeAGpu())
    return Launch(False, config.grid, config.block, "emulator")


def _ended_on_trial(kernel: Any, config: Configuration, args: Arguments) -> bool:
    """A kernel is emulated until that has taken about as long as compiling it would.

    The work is counted and not timed, so a program makes the same choices in every run.
    """
    budgets, types = _budgets.setdefault(kernel, {}), types_of(args)
    least = config.threads * WORK_OF_A_TURN
    elements = sum(getattr(arg, "size", 0) for arg in leaves(args))
    if max(least, elements * WORK_OF_AN_ELEMENT) > (budget := budgets.get(types, EMULATED_WORK)):
        return False
    try:
        run_observed(kernel, config, args, trial := OnTrial(budget, front_end.works))
    except TooLong:
        return False
    finally:
        budgets[types] = min(trial.budget, budget - least)
        sys.stdout.writelines(f"{line}\n" for line in trial.printed)
    return True


def _ran_natively(kernel: Any, config: Configuration, args: Arguments) -> bool:
    if not front_end.works():
        _check_size_on_cpu(config)
        return False
    from pooledu.gpu import native  # late, because it needs numba-cuda

    try:
        native.run(kernel, config, args)
    except native.Unsupported as missing:
        why = f"{kernel.py_func.__name__} cannot be compiled for the CPU, since it uses {missing}."
        emulator.check_size(config, why)
        say_once(f"{why} It runs on the emulator, which is far slower.")
        return False
    return True


def _check_size_on_cpu(config: Configuration) -> None:
    if config.threads > emulator.MAX_THREADS and not front_end.works():
        why = f"It cannot be compiled for the CPU, since {front_end.why_not()}."
        cure = toolkit.how_to_install("compiler", "For the compiler, run")
        emulator.check_size(config, why if sys.platform == "emscripten" else f"{why} {cure}\n")


def _is_on_a_real_gpu(arg: Any) -> bool:
    return on_device(arg) and not hasattr(arg, "emulated_memory")


def run_observed(kernel: Any, config: Configuration, args: Arguments, observer: Observer) -> None:
    """Run on the emulator. Arrays on a real GPU are copied to the host for it, and back."""
    copies: dict[int, tuple[Any, Any]] = {}

    def fetch(arg: Any, _: str) -> Any:
        if not _is_on_a_real_gpu(arg):
            return arg
        array, turned = device.forwards(device.adopt(arg))
        return copies.setdefault(id(arg), (array, device.to_host(array)))[1][turned]

    reads = compiler.judgement(kernel, args).reads
    emulator.run(kernel, config, mapped(fetch, args), observer, reads)
    for array, copy in copies.values():
        array[:] = np.ascontiguousarray(copy)


def launch(kernel: Any) -> Launcher[Launch]:
    """Run an ordinary ``@cuda.jit`` kernel as ``launch(kernel)[grid, block](*args)``.

    It runs on a GPU if a probe kernel works there, and otherwise on the CPU: emulated if it is
    short, and compiled if it is long. NumPy arrays are filled in place by the time the call returns
    a `Launch`. A process prints once whether a GPU is in use. With the environment variable
    ``POOLEDU_REQUIRE_GPU=1``, having no working GPU is a ``RuntimeError``. A kernel that would
    not compile for a GPU is a ``TypeError``, wherever it was to run.

    >>> from numba import cuda
    >>> @cuda.jit
    ... def halve(x, out):
    ...     o = cuda.grid(1)
    ...     if o < out.size:
    ...         out[o] = (x[2 * o] + x[2 * o + 1]) / 2
    >>> out = np.zeros(2)
    >>> ran = launch(halve)[1, 32](np.array([3.0, 1.0, -4.0, -1.0]), out)
    >>> out
    array([ 2. , -2.5])
    """
    return Launcher("launch", kernel, _run_anywhere)


def launch_our_own(kernel: Any, grid: Shape, block: Shape) -> Callable[..., object]:
    """`launch` for the operators' kernels. The tests check those, so no reader waits for it."""
    config = Configuration(Dim3(*grid), Dim3(*block))
    if _goes_to_a_gpu():
        return lambda *args: device.run(kernel, config, args)
    _check_size_on_cpu(config)  # now, before the operator's other kernels have run
    return Launcher("launch", kernel, _run_unjudged)[grid, block]


def emulate(kernel: Any) -> Launcher[Launch]:
    """Like `launch`, but always on the emulator, and strict about barriers that threads miss.

    >>> from numba import cuda
    >>> @cuda.jit
    ... def count(out):
    ...     out[cuda.grid(1)] = cuda.threadIdx.x
    >>> out = np.zeros(6, int)
    >>> emulate(count)[2, 3](out)
    <2 × 3 threads ran on the emulator>
    >>> out
    array([0, 1, 2, 0, 1, 2])
    """
    return Launcher("emulate", kernel, functools.partial(run_on_cpu, strict=True))


def check_kernel(kernel: Any) -> None:
    name = getattr(kernel, "__name__", repr(kernel))
    if type(kernel).__module__.startswith("numba_cuda_mlir"):
        raise TypeError(
            f"{name} is a kernel of numba_cuda_mlir, and pooledu runs only those of numba.cuda. "
            "Decorate it with the cuda.jit of: from numba import cuda"
        )
    if not (hasattr(kernel, "py_func") and hasattr(kernel, "forall")):
        raise TypeError(f"{name} is not a CUDA kernel. Decorate its function with @cuda.jit.")
    if numba_compat.option_of(kernel, "device"):
        raise TypeError(f"{name} is a device function. Launch a kernel that calls it.")


def checked_arguments(kernel: Any, args: Arguments, /, **named: Any) -> Arguments:
    """The same arguments, and the defaults of any that are left out."""
    if named:
        raise TypeError(f"A launch takes its arguments in order. Leave out '{min(named)}='.")
    signature = inspect.signature(kernel.py_func)
    try:
        bound = signature.bind(*args)
    except TypeError as error:
        wanted = f"{kernel.py_func.__name__}({', '.join(signature.parameters)})"
        raise TypeError(f"{wanted} cannot take the {len(args)} given: {error}.") from None
    bound.apply_defaults()
    for arg in leaves(bound.args):
        if _is_on_a_real_gpu(arg):
            detect.require_gpu("An array on a GPU was given")
        elif not (isinstance(arg, ON_THE_HOST) or on_device(arg)):
            raise TypeError(
                f"A kernel takes arrays, numbers and tuples of them, but got a "
                f"{type(arg).__name__}. Convert it with np.asarray."
            )
    return bound.args


def choose_gpu() -> bool:
    if detect.gpu_is_required():
        detect.require_gpu("POOLEDU_REQUIRE_GPU is set")
    if (status := detect.status()).on_gpu:
        say_once(str(status))
    else:
        fast = " Long launches are compiled, and run natively on the CPU." if status.is_fast else ""
        say_once(
            f"{status}{fast} A plain run does not look for races, but gpu.trace and run --trace "
            "do. For advice, run: python -m pooledu doctor"
        )
    return status.on_gpu


@functools.cache
def say_once(text: str) -> None:
    print(f"pooledu: {text}", file=sys.stderr)
