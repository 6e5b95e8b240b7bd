"""Global pooling in either layout: each output gets as many threads as suit its plane.

Each thread folds a share of the plane's cells, and then they fold their results in shared memory.
The arrays are as in `flat`, with any number of pooled axes. Their sizes are not constants, because
global pooling is what networks use for inputs whose size varies.
"""

import math
from typing import Any

import numpy as np
from numba import cuda

from pooledu.arrays import Array, Shape
from pooledu.backends.ladder import flat
from pooledu.backends.ladder.flat import place_of
from pooledu.backends.ladder.one_window import added, larger
from pooledu.backends.ladder.plans import LaunchPlan
from pooledu.gpu.per_cell import THREADS_PER_BLOCK
from pooledu.windows import ceil_div

CELLS_EACH = 8  # fewer, and a thread would spend most of its instructions on finding its place
SECTOR = 8  # float32s


def threads_for(cells: int, channels: int) -> Shape:
    """Groups of channels, threads for each plane, and channels in a group.

    Neighbouring threads take a group's channels, which are neighbours in memory. The last two
    numbers are powers of two, so all the threads of a group are in one block.
    """
    group = math.gcd(channels, SECTOR)
    sharers = 2 ** (ceil_div(cells, CELLS_EACH) - 1).bit_length()
    return channels // group, min(sharers, THREADS_PER_BLOCK // group), group


@flat.for_each_shape
def kernel_for(threads: Shape, summing: bool) -> Any:
    groups, sharers, group = threads
    channels, halvings = groups * group, sharers.bit_length() - 1
    combine, neutral = (added, 0) if summing else (larger, -math.inf)

    @cuda.jit
    def kernel(x: Array, divisor: Array | None, out: Array) -> None:
        totals = cuda.shared.array(THREADS_PER_BLOCK, out.dtype)
        n, which_group, sharer, in_group = place_of(cuda.grid(1), threads)
        c, t = which_group * group + in_group, np.int64(np.uint32(cuda.threadIdx.x))

        total = out.dtype.type(neutral)
        if n < len(out):  # a spare thread reads nothing, but must come to the barriers
            i = sharer * channels + c
            while i < x.shape[1]:  # a range() would first divide, to count its steps
                total = combine(total, x[n, np.uint64(i)])
                i += sharers * channels
        totals[t] = total
        for step in range(1, halvings + 1):
            cuda.syncthreads()
            if sharer < sharers >> step:
                total = totals[t] = combine(total, totals[t + (sharers >> step) * group])
        if n < len(out) and sharer == 0:
            if divisor is not None:
                total /= divisor[0, 0, 0]
            out[n, c] = total

    return kernel


def plan(x: Array, out: Array, divisor: Array | None = None) -> LaunchPlan:
    """With a `divisor`, whose shape is (1, 1, 1), it averages."""
    images, *plane, channels = x.shape
    threads = threads_for(math.prod(plane), channels)
    kernel, args = (
        kernel_for(threads, divisor is not None),
        (flat.images(x), divisor, flat.images(out)),
    )
    return flat.covering(kernel, images * math.prod(threads), *args)
