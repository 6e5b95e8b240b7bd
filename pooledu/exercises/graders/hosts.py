"""The grader of host code. It lends the answer a kernel, and watches its copies and its launch."""

import inspect
import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numba import cuda

from pooledu._support.arrays import has_dtype
from pooledu.checking import capture
from pooledu.checking.capture import attempt
from pooledu.checking.oracle import as_view, changed, differing
from pooledu.drawing import sheet
from pooledu.exercises.graders import Grader, Verdict, failed
from pooledu.exercises.graders.functions import arrays_among, compared, typed_briefly
from pooledu.gpu import Report, tracer
from pooledu.gpu.configuration import Configuration
from pooledu.gpu.emulator.threads import WARP_SIZE
from pooledu.gpu.fallback import kernels, memory, runtime
from pooledu.gpu.numba_compat import patched
from pooledu.gpu.tracer.log import one_of_each


class HostCase(NamedTuple):
    """One call. The answer gets the kernel and then `inputs`, and must return just `expected`."""

    inputs: Mapping[str, Any]
    expected: Mapping[str, np.ndarray]  # by the kernel's names for them


class SeenLaunch(NamedTuple):
    config: Configuration
    arguments: dict[str, Any]
    report: Report


class SpyKernel:
    """It can only be launched in the plain form, which traces it on the emulator."""

    def __init__(self, kernel: Any) -> None:
        self._kernel = kernel
        self.launches: list[SeenLaunch] = []
        self.reports: list[Report] = []

    def __getitem__(self, given: object) -> Callable[..., None]:
        config = Configuration.checked(given)
        names = inspect.signature(self._kernel.py_func).parameters

        def launch(*args: Any) -> None:
            kernels.configured(self._kernel, given)(*args)
            arguments = dict(zip(names, args, strict=True))
            self.launches.append(SeenLaunch(config, arguments, self.reports[-1]))

        return launch

    def __call__(self, *args: Any) -> NoReturn:
        raise TypeError("Launch the kernel in the plain form, kernel[grid, block](...).")

    forall = __call__
    py_func = property(__call__)  # which `gpu.launch` asks for


class HostOutcome:
    def __init__(self, answer: Any, kernel: Any, case: HostCase) -> None:
        self.case, spy = case, SpyKernel(kernel)
        self.outputs = next(iter(case.expected.values())).size  # each needs a thread
        arrays = arrays_among(case.inputs)
        copies = {name: a.copy() if a.flags.forc else as_view(a) for name, a in arrays.items()}
        given = dict(case.inputs) | copies
        served: dict[str, Any] = memory.SERVED | runtime.SERVED
        upload, self.uploads = memory.DeviceArray.copy_to_device, 0

        def counted_upload(*args: Any, **options: Any) -> None:
            self.uploads += 1
            upload(*args, **options)

        with (
            patched(cuda, **served),
            patched(memory.DeviceArray, copy_to_device=counted_upload),
            tracer.every_launch(lambda kernel, report: spy.reports.append(report)) as watch,
        ):
            self.result, self.printed = attempt(answer, spy, *given.values())
            attempt(repr, self.result)  # the caller reads what it gets at once
        self.missing_waits = watch.missing_waits
        self.modified = [name for name in arrays if changed(arrays[name], given[name])]
        self.launches = spy.launches
        self.returned = self.result if isinstance(self.result, tuple | list) else [self.result]

    def fault(self) -> Verdict | None:
        if isinstance(self.result, Exception):
            return failed("It raised an exception.", sheet.source(capture.raised(self.result)))
        if len(self.launches) != 1:
            return failed(f"It launched the kernel {len(self.launches)} times, and should once.")
        return self._in_the_launch() or self._in_the_results() or self._in_the_method()

    def _in_the_launch(self) -> Verdict | None:
        [(config, arguments, report)] = self.launches
        for name, expected in self.case.expected.items():
            room = arguments[name]
            if room.shape != expected.shape or not has_dtype(room.dtype, expected.dtype):
                got, wanted = (f"{a.dtype} of shape {a.shape}" for a in (room, expected))
                return failed(f"The kernel's {name} is {got}, and should be {wanted}.")
        if (threads := config.grid.x * config.block.x) < self.outputs:
            return failed(f"It starts {threads} threads along x, for {self.outputs} outputs.")
        if found := [*report.hazards, *self.missing_waits]:
            hazards = sheet.source("\n".join(one_of_each(found)))
            return failed("The trace of its launch found a hazard.", hazards)
        return None

    def _in_the_results(self) -> Verdict | None:
        expected, [launch] = self.case.expected, self.launches
        if len(self.returned) != len(expected):
            return failed(f"It should return {' and '.join(expected)}.")
        for (name, wanted), got in zip(expected.items(), self.returned, strict=True):
            if not isinstance(got, np.ndarray):
                what = "still on the device" if isinstance(got, memory.DeviceArray) else repr(got)
                return failed(f"The {name} that it returns is {what}, and should be a NumPy array.")
            written = np.asarray(launch.arguments[name])
            for whose, array in {"kernel's": written, "returned": got}.items():
                if array.shape != wanted.shape or differing(array, wanted).any():
                    return failed(f"The {whose} {name} is wrong.", compared(wanted, array))
        return None

    def _in_the_method(self) -> Verdict | None:
        [(config, arguments, _)] = self.launches
        block, blocks = math.prod(config.block), math.prod(config.grid)
        needed = len(arrays_among(self.case.inputs))
        if self.modified:
            fault = f"it changed {', '.join(self.modified)}"
        elif arrays_among(arguments):
            fault = "it passes NumPy arrays, which Numba would copy both ways"
        elif self.uploads > needed:
            fault = f"it makes {self.uploads} copies to the device, and needs {needed}"
        elif block % WARP_SIZE:
            fault = f"a block of {block} threads is not a whole number of warps"
        elif (blocks - 1) * block >= self.outputs:
            fault = "the grid has a whole block to spare"
        else:
            return None
        return failed(f"The results are right, but {fault}.")


@dataclass
class Launches(Grader):
    kernel: Any  # it takes a thread for each element of its output, from `cuda.grid(1)`
    cases: Callable[[], Iterable[HostCase]]

    def grade(self, answer: Any) -> Verdict:
        cases = list(self.cases())
        for case in cases:
            outcome = HostOutcome(answer, self.kernel, case)
            trace = outcome.launches[-1].report if outcome.launches else None
            if fault := outcome.fault():
                call = sheet.code(typed_briefly(case.inputs))
                blocks = [call, *fault.blocks, *capture.printout(outcome.printed)]
                return fault._replace(blocks=blocks, trace=trace)
        return Verdict(True, f"It is right on all {len(cases)} calls on the emulator.", (), trace)

    def behaviour(self, answer: Any) -> Hashable:
        """Block sizes are the reader's choice, so the verdict's numbers are left out."""
        return "".join(letter for letter in self.grade(answer).summary if not letter.isdigit())
