"""When a new release of Numba or numba-cuda moves something, this says what."""

import operator
import re
from pathlib import Path

import numba.core.caching
import numba.core.cgutils
import numba.core.sigutils
import numba.np.numpy_support
from numba import cuda

import pooledu
from pooledu._support import toolkit
from pooledu.gpu import detect

CONTEXT = "core.registry.cpu_target.typing_context"
IN_NUMBA = [
    *(f"{CONTEXT}.{name}" for name in ("unify_types", "resolve_function_type", "can_convert")),
    *(f"{CONTEXT}.{name}" for name in ("refresh", "_get_global_type")),
    *("core.sigutils.is_signature", "core.sigutils.normalize_signature"),
    *("np.numpy_support.as_dtype", "float32.cast_python_value"),
    *("core.analysis.compute_cfg_from_blocks", "core.compiler_lock.global_compiler_lock"),
    # backends/simd keeps its own, since importing pooledu.gpu would load numba.cuda.
    *("core.caching.FunctionCache.load_overload", "core.caching.FunctionCache.disable"),
    *("core.cgutils.get_or_insert_function", "core.cgutils.alloca_once", "config.CPU_FEATURES"),
    *(
        f"core.cpu.CPUContext.{name}"
        for name in ("make_array", "get_abi_sizeof", "get_dummy_value")
    ),
]
IN_CUDA = [
    *("dispatcher.CUDADispatcher", "dispatcher.get_current_device", "api.get_current_device"),
    *("cudadrv.devices._runtime.ensure_context", "cudadrv.devices._runtime.get_or_create_context"),
    "devicearray.DeviceNDArray._numba_type_",
]
IN_NUMBA_CUDA = [
    *("compiler.compile_cuda", "nvvm.NVVM.get_ir_version"),
    *(f"lowering.CUDALower.{name}" for name in ("pre_block", "lower_inst", "lower_call")),
]
OF_A_KERNEL = ["targetoptions", "overloads", "compile_device", "disable_compile"]
OF_A_KERNEL += ["get_call_template", "_can_compile", "nopython_signatures"]


def missing(owner, names):
    for name in names:
        try:
            operator.attrgetter(name)(owner)
        except AttributeError:
            yield name


def test_every_private_name_is_where_it_was():
    in_cuda = IN_CUDA + IN_NUMBA_CUDA if toolkit.has_numba_cuda() else IN_CUDA
    moved = [*missing(numba, IN_NUMBA), *missing(cuda, in_cuda)]
    assert [*moved, *missing(detect.probe_kernel, OF_A_KERNEL)] == []


def test_no_other_module_of_the_gpus_side_uses_them():
    private = re.compile(
        r"numba\.(core|np)\b|cuda\.(dispatcher|compiler|nvvm|api|cudadrv|devicearray)|gpu_data"
        r"|cast_python_value|unittest|\.(" + "|".join(OF_A_KERNEL) + r")\b"
    )
    files = Path(pooledu.__file__).with_name("gpu").rglob("*.py")
    users = {file.name for file in files if private.search(file.read_text("utf-8"))}
    assert users == {"numba_compat.py", "lowering.py"}
