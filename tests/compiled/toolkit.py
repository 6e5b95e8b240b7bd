"""Compile a kernel as far as machine code, with the CUDA toolkit and no GPU."""

import functools
import re
from types import SimpleNamespace
from typing import NamedTuple
from unittest import mock

import numba
import numba_cuda  # noqa: F401  (without it, Numba's deprecated built-in target would stand in)
import numpy as np
from cuda.bindings import nvjitlink
from numba import cuda

from tests.compiled.ptx.parsing import parse

ARCHITECTURES = (75, 80, 90)


class Compiled(NamedTuple):
    ptx: str
    cubin: bytes
    registers: int
    spilled_bytes: int


def device_type(arg):
    """The type that a GPU launch sees, where no array is read-only."""
    kind = numba.typeof(arg)
    return kind.copy(readonly=False) if isinstance(arg, np.ndarray) else kind


def types_of(args):
    return tuple(map(device_type, args))


@functools.cache
def lowered(kernel, types):
    """The first half of `cuda.compile_ptx`. It is the slower, and alike for our architectures."""
    capability = divmod(ARCHITECTURES[0], 10)
    gpu = SimpleNamespace(compute_capability=capability)  # device functions ask which GPU
    options = {"device": False, "abi": "numba", "cc": capability}
    with mock.patch("numba.cuda.dispatcher.get_current_device", lambda: gpu):
        library, _ = cuda.compiler._compile_pyfunc_with_fixup(kernel.py_func, types, **options)
    return library


def ptx_for(kernel, types, architecture):
    [ptx] = lowered(kernel, types).get_asm_strs(cc=divmod(architecture, 10))
    return ptx


@functools.cache
def compile_for(kernel, types, architecture):
    cubin, log = link(ptx := ptx_for(kernel, types, architecture), architecture)
    spills = sum(map(int, re.findall(r"(\d+) bytes spill", log)))
    return Compiled(ptx, cubin, int(re.search(r"Used (\d+) registers", log)[1]), spills)


def link(ptx, architecture):
    """The machine code, and the assembler's report on it."""
    options, text = [f"-arch=sm_{architecture}", "-Xptxas=-v", "-no-cache"], ptx.encode()
    linker = nvjitlink.create(len(options), options)
    try:
        nvjitlink.add_data(linker, nvjitlink.InputType.PTX, text, len(text), "kernel")
        nvjitlink.complete(linker)
        cubin = bytearray(nvjitlink.get_linked_cubin_size(linker))
        log = bytearray(nvjitlink.get_info_log_size(linker))
        nvjitlink.get_linked_cubin(linker, cubin)
        nvjitlink.get_info_log(linker, log)
    finally:
        nvjitlink.destroy(linker)
    return bytes(cubin), log.decode()


def program_for(kernel, args, architecture=80):
    return parse(ptx_for(kernel, types_of(args), architecture))
