"""Copy a kernel, and the device functions that it calls, with stand-ins for what they name."""

import builtins
import contextlib
import dis
import functools
import inspect
import math
from collections.abc import Callable, Iterator, Sequence
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any
from weakref import WeakKeyDictionary

import numba
import numpy as np
from numba import cuda

from pooledu._support.arrays import on_device
from pooledu.gpu import numba_compat
from pooledu.gpu.arguments import declared_signatures, leaves, mapped
from pooledu.gpu.emulator import functions
from pooledu.gpu.emulator.arithmetic import as_compiled, as_declared, number_type
from pooledu.gpu.emulator.arrays import KernelArray, as_kernel_value
from pooledu.gpu.emulator.intrinsics import Cuda, drawing_from, lacking
from pooledu.gpu.emulator.rewriter import Read, rewritten
from pooledu.gpu.emulator.source import KERNEL_MARK

CUDA = Cuda()
BUILTINS = vars(builtins) | functions.BUILTINS

# The compiler reads a global once, when it first meets a function with these types of argument.
Constants = dict[str, Any]
Assign = Callable[[Any], None]  # gives a global, a closure's variable or an attribute a new value
_frozen: WeakKeyDictionary[Any, dict[tuple[Any, ...], Constants]] = WeakKeyDictionary()


@functools.cache
def cuda_names() -> dict[int, str]:
    """What `from numba.cuda import ...` can bring in, by identity. Number types need no swap."""
    names = [name for name in vars(cuda) if not name.startswith("_")]
    for group in ("shared", "local", "const", "atomic", "cg"):
        names += [f"{group}.{name}" for name in vars(getattr(Cuda, group))]
    found = {name: _lookup(cuda, name) for name in names}
    callables = {name: value for name, value in found.items() if callable(value)}
    return {id(f): name for name, f in callables.items() if not numba_compat.is_numba_type(f)}


def _lookup(root: object, dotted_name: str) -> Any:
    """None if it is missing, as most are from `cuda` when Numba's simulator is switched on."""
    return functools.reduce(lambda x, name: getattr(x, name, None), dotted_name.split("."), root)


class Module:
    """A module whose attributes are swapped too, for `numba.cuda.grid` or `helpers.beats`."""

    def __init__(self, module: ModuleType, swap: Callable[[Any, str, Assign], Any]) -> None:
        self.__module, self.__swap = module, swap

    def __getattr__(self, name: str) -> Any:
        assign = functools.partial(setattr, self.__module, name)
        value = self.__swap(getattr(self.__module, name), name, assign)
        setattr(self, name, value)
        return value


class Rebinder:
    """For one launch, whose arguments have these `types`."""

    def __init__(
        self, wrap_array: Callable[..., Any], types: tuple[Any, ...], reads: Sequence[Read] = ()
    ) -> None:
        self._wrap_array, self._types = wrap_array, types
        # Signed integers all compute alike, so only an unsigned one makes them worth watching.
        is_unsigned = "uint" in str(types) or any("uint" in read[-1] for read in reads)
        watched = {"float32", "float64", *(["int64", "uint64"] if is_unsigned else [])}
        self._reads = [read for read in reads if read[-1] in watched]
        self._copies: dict[Any, Callable[..., Any]] = {}
        self.changed: list[tuple[Assign, Any, Any]] = []  # with the frozen and the current value

    def jitted(self, function: Any) -> Callable[..., Any]:
        """The copy of a kernel, a device function or a plain function that one of them calls."""
        if function in self._copies:
            return self._copies[function]
        original = getattr(function, "py_func", function)
        code = original.__code__
        namespace = {"__name__": original.__module__, "__builtins__": BUILTINS, KERNEL_MARK: True}
        closure = tuple(CellType() for _ in code.co_freevars)
        defaults = mapped(self._swap, original.__defaults__)
        types = frozenset(read[1:] for read in self._reads if read[0] is code)
        copy = FunctionType(rewritten(code, types), namespace, None, defaults, closure)
        self._copies[function] = _converting(copy, function)  # first, in case it calls itself

        constants = _frozen.setdefault(function, {}).setdefault(self._types, {})
        constant = functools.partial(self._constant, constants, "")
        for name in sorted(global_names(code) & original.__globals__.keys()):
            assign = functools.partial(original.__globals__.__setitem__, name)
            namespace[name] = constant(original.__globals__[name], name, assign)
        cells, named = original.__closure__ or (), dict(namespace)
        for name, new, old in zip(code.co_freevars, closure, cells, strict=True):
            assign = functools.partial(setattr, old, "cell_contents")
            new.cell_contents = named[name] = constant(old.cell_contents, name, assign)
        # The compiler reads a module's attributes at once too, even on lines that never run.
        for name, *attributes in _dotted_names(code):
            value = named.get(name)
            while attributes and isinstance(value, Module):
                value = getattr(value, attributes.pop(0), None)
        return self._copies[function]

    def _overloaded(self, choose: Any, *args: Any, **named: Any) -> Any:
        """`@overload` picks a function by the types of the arguments."""
        types = map(numba.typeof, mapped(_as_a_sample, args))
        chosen = choose(*types, **{name: numba.typeof(value) for name, value in named.items()})
        return self.jitted(chosen)(*args, **named)

    def _constant(
        self, constants: Constants, path: str, current: Any, name: str, assign: Assign
    ) -> Any:
        if path + name not in constants:
            constants[path + name] = mapped(_snapshot, current)
        if (value := constants[path + name]) is not current:
            self.changed.append((assign, value, current))
        if value is cuda:
            return CUDA
        if isinstance(value, ModuleType):
            return Module(value, functools.partial(self._constant, constants, f"{path}{name}."))
        return mapped(self._swap, value, name)

    def _swap(self, value: Any, name: str) -> Any:
        if path := cuda_names().get(id(value)):
            return lacking(f"cuda.{path}") if _lookup(Cuda, path) is None else _lookup(CUDA, path)
        if (integer := number_type(value)) is not value:
            return integer
        if isinstance(value, np.ndarray) or on_device(value):
            return as_kernel_value(value, name, self._wrap_array)
        if isinstance(value, type(math.exp)):
            return functions.MATH.get(value, value)
        if type(value).__name__ == "ExternFunction":
            return lacking(f"{name}, which is written in C++")
        function = getattr(value, "py_func", value)
        module = getattr(function, "__module__", None) or ""
        if module == "numba.cuda.random":
            return drawing_from(value)
        if module == "numba.cuda.libdevice":
            return getattr(CUDA.libdevice, value.__name__)
        is_readers = module.partition(".")[0] not in ("numba", "numpy")
        if isinstance(value, FunctionType) and is_readers and numba_compat.overload_of(value):
            return functools.partial(self._overloaded, numba_compat.overload_of(value))
        if isinstance(function, FunctionType) and (function is not value or is_readers):
            return self.jitted(value)
        return lacking(f"{module}.{name}") if _is_stub(value) else as_compiled(value)


@contextlib.contextmanager
def frozen_globals(kernel: Any, types: tuple[Any, ...]) -> Iterator[bool]:
    """Meanwhile, what it names is as the emulator first saw it, for another compile to read.

    Gives False if that cannot be, since two of its functions saw one global with different values.
    """
    (rebinder := Rebinder(KernelArray, types)).jitted(kernel)
    with contextlib.ExitStack() as stack:
        for assign, frozen, current in rebinder.changed:
            stack.callback(assign, current)
            assign(frozen)
        (again := Rebinder(KernelArray, types)).jitted(kernel)
        pairs = (p for _, a, b in again.changed for p in zip(leaves(a), leaves(b), strict=False))
        yield all(np.asarray(a).tobytes() == np.asarray(b).tobytes() for a, b in pairs)  # NaN too


def _as_a_sample(value: Any, _: str) -> Any:
    return np.empty((0,) * value.ndim, value.dtype) if isinstance(value, KernelArray) else value


def _snapshot(value: Any, _: str) -> Any:
    """A NumPy array is compiled in as a constant, which cannot be written."""
    return np.broadcast_to(value.copy(), value.shape) if isinstance(value, np.ndarray) else value


def _converting(copy: FunctionType, function: Any) -> Callable[..., Any]:
    """A function with one signature converts the numbers that it takes and returns."""
    if len(signatures := declared_signatures.get(function, [])) != 1:
        return copy
    takes, returns = signatures[0]

    def plain(*args: Any) -> Any:
        return as_declared(copy(*map(as_declared, args, takes)), returns)

    def pausable(*args: Any) -> Any:  # in a browser, a function that may wait is a generator
        return as_declared((yield from copy(*map(as_declared, args, takes))), returns)

    return pausable if inspect.isgeneratorfunction(copy) else plain


def _is_stub(value: Any) -> bool:
    """Whether it is one of the functions that only the compiler can call."""
    of_cuda = (getattr(value, "__module__", None) or "").startswith("numba.cuda")
    return of_cuda and callable(value) and not numba_compat.is_numba_type(value)


@functools.lru_cache(maxsize=256)
def global_names(code: CodeType) -> set[str]:
    """Not `co_names`, where the x of `threadIdx.x` would pass for a notebook's array."""
    names = {i.argval for i in dis.get_instructions(code) if i.opname == "LOAD_GLOBAL"}
    return names.union(*(global_names(c) for c in code.co_consts if isinstance(c, CodeType)))


@functools.lru_cache(maxsize=256)
def _dotted_names(code: CodeType) -> list[list[str]]:
    """Each variable that it reads, with the attributes that follow: ["settings", "size"]."""
    names, last = list[list[str]](), list[str]()
    for step in dis.get_instructions(code):
        if step.opname in ("LOAD_GLOBAL", "LOAD_DEREF"):
            names.append(last := [step.argval])
        elif step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            last.append(step.argval)
        elif step.opname != "EXTENDED_ARG":
            last = []
    inner = (c for c in code.co_consts if isinstance(c, CodeType))
    return names + [name for each in inner for name in _dotted_names(each)]
