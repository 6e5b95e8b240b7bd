"""All that the GPU's side takes from Numba and numba-cuda beyond their documented names.

A new release may move any of it, and then this is the file to fix, or for the native executor
`native/lowering.py`. Names in `cuda` are looked up late, as Numba's simulator lacks most.
"""

import contextlib
import functools
import operator
from collections.abc import Callable, Iterator, Sequence
from types import CodeType, SimpleNamespace
from typing import Any

import numba
import numpy as np
from numba import cuda
from numba.core import sigutils
from numba.core.registry import cpu_target
from numba.np import numpy_support

COMPUTE_CAPABILITY = (8, 0)
NVVM_IR_VERSION = (2, 0, 3, 1)  # of the code and of its debugging data, as in CUDA 13

Signature = tuple[tuple[Any, ...], Any]  # the types taken, and the type returned


@contextlib.contextmanager
def patched(owner: Any, **replacements: Any) -> Iterator[None]:
    originals = {name: vars(owner)[name] for name in replacements if name in vars(owner)}
    for name, replacement in replacements.items():
        setattr(owner, name, replacement)
    try:
        yield
    finally:
        for name in replacements:
            delattr(owner, name)
        for name, original in originals.items():
            setattr(owner, name, original)


# Types.

as_dtype = numpy_support.as_dtype


def _typing_context() -> Any:
    cpu_target.typing_context.refresh()
    return cpu_target.typing_context


def common_type(types: Sequence[Any]) -> Any:
    return _typing_context().unify_types(*types)


def result_type(function: Callable[..., Any], types: tuple[Any, ...]) -> Any:
    """None if the function takes no such arguments."""
    with contextlib.suppress(numba.TypingError):
        if signature := _typing_context().resolve_function_type(function, types, {}):
            return signature.return_type
    return None


def converts(given: Any, wanted: Any) -> bool:
    return cpu_target.typing_context.can_convert(given, wanted) is not None


def overload_of(function: Callable[..., Any]) -> Callable[..., Any] | None:
    """What `@overload` or `@register_jitable` gave Numba: a function from types to a function."""
    templates = getattr(_typing_context()._get_global_type(function), "templates", [None])
    return getattr(templates[0], "_overload_func", None)


def is_numba_type(value: Any) -> bool:
    return hasattr(value, "cast_python_value")


def signatures_in(given: Any) -> list[Signature] | None:
    """What the first argument of `cuda.jit` declares, unless it is the function itself."""
    if not (sigutils.is_signature(given) or isinstance(given, list)):
        return None
    return list(map(sigutils.normalize_signature, given if isinstance(given, list) else [given]))


# Kernels.

signatures_of = operator.attrgetter("nopython_signatures")  # those that it has been compiled for


def option_of(kernel: Any, name: str) -> Any:
    """What `cuda.jit` was given, such as device=True."""
    return getattr(kernel, "targetoptions", {}).get(name)


def with_extension(kernel: Any, extension: object) -> Any:
    """A copy whose arguments pass through `extension.prepare_args`."""
    options = {"extensions": [*(option_of(kernel, "extensions") or []), extension]}
    return type(kernel)(kernel.py_func, targetoptions=kernel.targetoptions | options)


def compiled_forms(kernel: Any) -> dict[tuple[Any, ...], Any]:
    return vars(kernel).setdefault("overloads", {})


def allow_no_other_types(kernel: Any) -> None:
    kernel.disable_compile()


def specialized_copy(kernel: Any) -> Any:
    copy = cuda.jit(kernel.py_func)
    copy.targetoptions, copy._specialized = kernel.targetoptions, True
    return copy


def kernel_class() -> Any:
    return cuda.dispatcher.CUDADispatcher


def questions_to_a_gpu(device: Any, context: Any) -> Iterator[tuple[Any, str, Any]]:
    """Where to put these functions. Nearly all that needs a GPU first asks for its context."""
    yield cuda.dispatcher, "get_current_device", device
    for name in ("ensure_context", "get_or_create_context"):
        yield type(cuda.cudadrv.devices._runtime), name, context


@contextlib.contextmanager
def without_a_gpu() -> Iterator[None]:
    """Answer the compiler's two questions, to a GPU and to NVVM."""
    with contextlib.ExitStack() as stack:
        stack.enter_context(patched(cuda.dispatcher, get_current_device=_some_gpu))
        if not has_nvvm():
            stack.enter_context(patched(cuda.nvvm.NVVM, get_ir_version=lambda _: NVVM_IR_VERSION))
        yield


def run_front_end(kernel: Any, types: tuple[Any, ...], returns: Any = None) -> Any:
    """Type a kernel, and lower it to LLVM."""
    with without_a_gpu():
        if option_of(kernel, "device"):
            return kernel.compile_device(types, returns)
        options = {"debug": option_of(kernel, "debug"), "cc": COMPUTE_CAPABILITY}
        return cuda.compiler.compile_cuda(kernel.py_func, numba.void, types, **options)


def variables_read(compiled: Any) -> Iterator[tuple[CodeType, int, str, str]]:
    """The code, line, name and type of each read of a variable, in device functions too.

    The compiler splits a variable into versions, such as best.1, with one type each.
    """
    notes = compiled.type_annotation
    for statement in (statement for block in notes.blocks.values() for statement in block.body):
        target = statement.target.name if type(statement).__name__ == "Assign" else ""
        read = [version.name for version in statement.list_vars() if version.name != target]
        is_copy = bool(target) and type(statement.value).__name__ == "Var"
        for version in read:
            name = version.partition(".")[0]
            if not (is_copy and name == target.partition(".")[0]):  # which only joins two ways
                yield notes.func_id.code, statement.loc.line, name, str(notes.typemap[version])
    for call, signature in notes.calltypes.items():
        called: Any = notes.typemap[call.func.name] if getattr(call, "op", "") == "call" else None
        versions = called.dispatcher.overloads if hasattr(called, "dispatcher") else {}
        inner = versions.get(signature.args) if versions else None
        if hasattr(inner, "type_annotation") and inner is not compiled:
            yield from variables_read(inner)


def _some_gpu() -> Any:
    """A real one if there is one, because a device function keeps what it is compiled to."""
    try:
        return cuda.api.get_current_device()
    except Exception:
        return SimpleNamespace(compute_capability=COMPUTE_CAPABILITY)


@functools.cache
def has_nvvm() -> bool:
    try:
        return bool(cuda.nvvm.NVVM().get_ir_version())
    except Exception:  # each version of the bindings raises its own
        return False


# Device arrays.


def is_numbas(array: Any) -> bool:
    """Numba's own, or the emulator's, and not CuPy's or PyTorch's."""
    return hasattr(array, "_numba_type_")


def has_gpu_memory(array: Any) -> bool:
    return hasattr(array, "gpu_data")


def view(array: Any, shape: tuple[int, ...], strides: tuple[int, ...], stream: Any) -> Any:
    result = cuda.devicearray.DeviceNDArray(shape, strides, array.dtype, stream, array.gpu_data)
    # Numba would work the type out for each new array, which takes a third as long as a launch.
    result._numba_type_ = _type_of(shape, strides, array.dtype)
    return result


@functools.lru_cache(maxsize=1024)
def _type_of(shape: tuple[int, ...], strides: tuple[int, ...], dtype: np.dtype[Any]) -> Any:
    no_memory = object()
    return cuda.devicearray.DeviceNDArray(shape, strides, dtype, 0, no_memory)._numba_type_
