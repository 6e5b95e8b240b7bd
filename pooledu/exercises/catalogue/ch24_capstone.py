"""A whole operator, step by step."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numba import cuda

import pooledu
from pooledu._support.arrays import Array, Pair
from pooledu.exercises.catalogue import exercise
from pooledu.exercises.graders.examples import Traced
from pooledu.exercises.graders.hosts import HostCase, Launches
from pooledu.exercises.graders.kernels import LaunchCase, no_scan, per_output, tiles
from pooledu.exercises.samples import hard_to_add, hard_to_compare, precise, signed


def window(kernel_size: Pair, stride: Pair, padding: Pair) -> dict[str, Any]:
    return {"kernel_size": kernel_size, "stride": stride, "padding": padding}


LAYERS = [
    ((1, 1, 3, 4), window((2, 2), (2, 2), (1, 1))),
    ((2, 3, 4, 7), window((2, 3), (1, 2), (0, 1))),
    ((1, 2, 8, 5), window((4, 1), (3, 2), (2, 0))),
    ((3, 1, 2, 6), window((3, 2), (2, 3), (1, 0))),
]
SMALL = window((2, 2), (1, 2), (1, 1))
HARD = [(x, SMALL) for x in hard_to_compare(1, 1, 3, 4)]


def batches() -> Iterator[tuple[Array, dict[str, Any]]]:
    """With ties, a window of -inf, and a plane below the lowest value that anyone tries."""
    for shape, settings in LAYERS:
        yield signed(*shape), settings
    x = signed(2, 1, 3, 4).round() // 4
    x[0, 0, :2, 2:], x[1] = -np.inf, -3e38
    yield x, window((3, 3), (2, 2), (1, 1))
    yield x, window((2, 2), (2, 2), (0, 0))


def forward_runs() -> Iterator[LaunchCase]:
    for x, settings in [*batches(), *HARD]:
        yield per_output(8, {"x": x} | settings, pooledu.max_pool(x, **settings))


@exercise(Traced(forward_runs, exact=True))
@cuda.jit
def forward_kernel(
    x: Array, kernel_size: Pair, stride: Pair, padding: Pair, out: Array
) -> None:
    """Pool a batch (pool-a-batch, chapter 24, core)

    Max-pool an NCHW batch into `out`, with one thread for each output, numbered by `cuda.grid(1)`.
    There may be spare threads. `kernel_size`, `stride` and `padding` are pairs: first for the
    height, then for the width. Every window has a real element. There may be -inf, but no NaN.
    About 16 lines.

    Hint: Three `divmod`s, by the output's columns, rows and channels, give `n, c, row, column`.
    Hint: Work out the window's four edges, and then clip each of them to the plane.
    Hint: Start from the window's first real element, and not from a number of your own.
    Why: Once the edges are clipped, the loop never meets the padding, and needs no test. The batch
        and the channel are only carried along.
    Mutant: `row * stride[0] - padding[0],` -> `max(row * stride[0] - padding[0], 0),`,
        `column * stride[1] - padding[1]` -> `max(column * stride[1] - padding[1], 0)`
        A window that starts in the padding is pushed inwards, and reads too far. Work out where it
        ends before you clip its start.
    Mutant: `best = x[n, c, top, left]` -> `best = np.float32(0)`
        Your starting value beats a window of negative elements. Start from a real element.
    Mutant: `divmod(rest, out.shape[1])` -> `divmod(rest, out.shape[0])`
        What is left counts planes, and each image has out.shape[1] of them.
    """
    i = cuda.grid(1)
    if i >= out.size:
        return
    rest, column = divmod(i, out.shape[3])
    rest, row = divmod(rest, out.shape[2])
    n, c = divmod(rest, out.shape[1])

    top, left = row * stride[0] - padding[0], column * stride[1] - padding[1]
    bottom = min(top + kernel_size[0], x.shape[2])
    right = min(left + kernel_size[1], x.shape[3])
    top, left = max(top, 0), max(left, 0)

    best = x[n, c, top, left]
    for h in range(top, bottom):
        for w in range(left, right):
            best = max(best, x[n, c, h, w])
    out[n, c, row, column] = best


def argmax_runs() -> Iterator[LaunchCase]:
    with_nan = np.tile(np.array([[9, 1], [2, 3]], np.float32), (1, 1, 1, 6))
    with_nan[0, 0, [0, 0, 1, 1, 0, 1], [0, 3, 4, 7, 9, 8]] = np.nan
    for x, settings in [*batches(), *HARD, (with_nan, window((2, 2), (2, 2), (0, 0)))]:
        both = pooledu.max_pool_with_argmax(x, **settings)
        yield per_output(8, {"x": x} | settings, both)


@exercise(Traced(argmax_runs, exact=True))
@cuda.jit
def argmax_kernel(
    x: Array, kernel_size: Pair, stride: Pair, padding: Pair, out: Array, indices: Array
) -> None:
    """Remember the winner (remember-the-winner, chapter 24, core)

    Do the same, and also fill `indices` with each winner's flat index in its plane. The first of a
    tie wins, reading row by row. Now there may be NaN: it beats every number, and the first NaN
    wins. Start from a copy of your last kernel.

    Hint: Keep an index beside `best`, and change the two together. So `max` will not do.
    Hint: `value != value` is true only for NaN. A NaN replaces `best` unless that is NaN too.
    Hint: The index must start at the first real element as well, since nothing may beat it.
    Why: One comparison settles ties, NaN and -inf, because the scan starts from a real element and
        gives way only to something strictly better.
    Mutant: `value > best` -> `value >= best`
        On a tie you take the last element. Only a greater value may replace the best.
    Mutant: ` or (value != value and best == best)` -> ``
        Every comparison with NaN is false, so it never gets in. Test for it.
    Mutant: `(value != value and best == best)` -> `value != value`
        A second NaN replaces the first. Let one in only while the best is a number.
    Mutant: `x[n, c, top, left], top * x.shape[3] + left` -> `np.float32(-np.inf), -1`
        In a window of nothing but -inf, no element beats your start. Start from a real element.
    Mutant: `top * x.shape[3] + left` -> `0`
        Where the first element wins, nothing sets the index. Start it at that element.
    """
    i = cuda.grid(1)
    if i >= out.size:
        return
    rest, column = divmod(i, out.shape[3])
    rest, row = divmod(rest, out.shape[2])
    n, c = divmod(rest, out.shape[1])

    top, left = row * stride[0] - padding[0], column * stride[1] - padding[1]
    bottom = min(top + kernel_size[0], x.shape[2])
    right = min(left + kernel_size[1], x.shape[3])
    top, left = max(top, 0), max(left, 0)

    best, index = x[n, c, top, left], top * x.shape[3] + left
    for h in range(top, bottom):
        for w in range(left, right):
            value = x[n, c, h, w]
            if value > best or (value != value and best == best):
                best, index = value, h * x.shape[3] + w
    out[n, c, row, column] = best
    indices[n, c, row, column] = index


def way_back(
    x: Array, settings: dict[str, Any], grad: Array | None = None
) -> tuple[dict[str, Any], Any]:
    """The inputs of a backward kernel, and its right answer."""
    _, indices = pooledu.max_pool_with_argmax(x, **settings)
    if grad is None:
        grad = (signed(*indices.shape) + 0.25).astype(x.dtype)
    dx = pooledu.max_pool_backward(grad, x, **settings)
    return {"grad": grad, "indices": indices} | settings, dx


def backward_run(inputs: dict[str, Any], dx: Array) -> LaunchCase:
    return per_output(8, inputs, dx, {"atomics": 0})


def backward_runs() -> Iterator[LaunchCase]:
    for x, settings in batches():
        yield backward_run(*way_back(x, settings))
    for grad in hard_to_add(1, 1, 4, 3):
        yield backward_run(*way_back(signed(1, 1, 3, 4), SMALL, grad))


def run_on_a_plane(size: int) -> LaunchCase:
    height = round(size**0.5 / 1.2)
    x = signed(1, 1, height, size // height)
    return backward_run(*way_back(x, window((3, 3), (1, 1), (1, 1))))


@exercise(Traced(backward_runs), no_scan(run_on_a_plane))
@cuda.jit
def backward_kernel(
    grad: Array,
    indices: Array,
    kernel_size: Pair,
    stride: Pair,
    padding: Pair,
    dx: Array,
) -> None:
    """Gather a batch (gather-a-batch, chapter 24, hard)

    Write the backward pass, with one thread for each element of `dx`, which has not been cleared.
    There may be spare threads. Use no atomics. A thread must not go through every window of its
    plane.

    Hint: Split the thread's number by the shape of `dx` this time.
    Hint: For each axis on its own, work out the first and the last window that hold your element.
        Keep both within the shape of `grad`.
    Hint: Add `grad` wherever `indices` holds your own flat index, and assign once, at the end.
    Why: Each element has one writer, so there is no race, and the sum has a fixed order. NaN and
        ties need no thought here: the indices have settled them.
    Mutant: `(h + padding[0]) //` -> `h //`, `(w + padding[1]) //` -> `w //`
        With padding the windows start earlier, so a later one may still hold this element.
    Mutant: `last_row + 1` -> `last_row`, `last_column + 1` -> `last_column`
        The formula includes its last window, and `range` does not. Add 1 to each end.
    Mutant: `== h * dx.shape[3] + w` -> `== i`
        The indices start again in every plane. Look for your element's index in its own.
    Mutant: `total += grad` -> `total = grad`
        An element that won several windows needs the sum of their gradients.
    Mutant: `w] = total` -> `w] += total`
        dx has not been cleared. Sum in a variable, and then assign.
    """
    i = cuda.grid(1)
    if i >= dx.size:
        return
    rest, w = divmod(i, dx.shape[3])
    rest, h = divmod(rest, dx.shape[2])
    n, c = divmod(rest, dx.shape[1])

    first_row = max((h + padding[0] - kernel_size[0]) // stride[0] + 1, 0)
    last_row = min((h + padding[0]) // stride[0], grad.shape[2] - 1)
    first_column = max((w + padding[1] - kernel_size[1]) // stride[1] + 1, 0)
    last_column = min((w + padding[1]) // stride[1], grad.shape[3] - 1)

    total = dx.dtype.type(0)
    for row in range(first_row, last_row + 1):
        for column in range(first_column, last_column + 1):
            if indices[n, c, row, column] == h * dx.shape[3] + w:
                total += grad[n, c, row, column]
    dx[n, c, h, w] = total


def as_they_come() -> Iterator[tuple[Array, dict[str, Any]]]:
    """Then float64, a slice, and more outputs than any one block holds."""
    yield signed(*LAYERS[0][0]), LAYERS[0][1]
    yield signed(*LAYERS[1][0]).astype(np.float64), LAYERS[1][1]
    yield signed(1, 2, 8, 10)[..., ::2], LAYERS[2][1]
    yield signed(2, 3, 16, 12), window((1, 1), (1, 1), (0, 0))  # nine blocks of 128
    yield signed(1, 1, 4, 8), window((1, 1), (1, 1), (0, 0))


def forward_cases() -> Iterator[HostCase]:
    in_float64 = precise(1, 1, 3, 4, dtype=np.float64), SMALL
    for x, settings in [*as_they_come(), *HARD, in_float64]:
        out, indices = pooledu.max_pool_with_argmax(x, **settings)
        yield HostCase({"x": x} | settings, {"out": out, "indices": indices})


@exercise(Launches(argmax_kernel, forward_cases))
def run_forward(
    kernel: Any, x: Array, kernel_size: Pair, stride: Pair, padding: Pair
) -> tuple[Array, Array]:
    """Launch it yourself (launch-it-yourself, chapter 24, core)

    `kernel` is a right answer to the second step. Return `out` and `indices` for the NumPy array
    `x`, as NumPy arrays: `out` in the dtype of `x`, and `indices` in int64. `x` may be a slice,
    with gaps in its memory. Launch it once, as `kernel[grid, block](...)`, on device arrays alone.
    Copy to the device only the arrays that the kernel reads. A block must be a whole number of
    warps, and no block may be idle.

    Hint: In order: work out the output's shape, copy `x` to the device, allocate the outputs,
        choose the grid, launch, and copy the outputs back.
    Hint: `cuda.device_array(shape, dtype)` allocates an array on the device. Without a dtype it is
        float64.
    Hint: `cuda.to_device` takes only a contiguous array: use `np.ascontiguousarray` first.
    Why: The outputs are never copied to the device, since the kernel writes every element of them.
        `copy_to_host` waits for the kernel, so no `synchronize` is needed.
    Mutant: `out.copy_to_host(), indices.copy_to_host()` -> `out, indices`
        The results are in the device's memory. Fetch each with copy_to_host().
    Mutant: `cuda.device_array(shape, x.dtype)` -> `cuda.to_device(np.zeros(shape, x.dtype))`
        An output holds nothing worth copying to the device. Allocate it with cuda.device_array.
    Mutant: `cuda.to_device(np.ascontiguousarray(x))` -> `np.ascontiguousarray(x)`
        Copy each input to the device with cuda.to_device, and allocate each output there.
    Mutant: `(out.size + block - 1) // block` -> `out.size // block + 1`
        When the blocks fit exactly, you add one more. Use (size + block - 1) // block.
    """
    images, channels, height, width = x.shape
    rows = (height + 2 * padding[0] - kernel_size[0]) // stride[0] + 1
    columns = (width + 2 * padding[1] - kernel_size[1]) // stride[1] + 1
    shape = (images, channels, rows, columns)

    x_on_gpu = cuda.to_device(np.ascontiguousarray(x))
    out = cuda.device_array(shape, x.dtype)
    indices = cuda.device_array(shape, np.int64)
    block = 128
    grid = (out.size + block - 1) // block
    kernel[grid, block](x_on_gpu, kernel_size, stride, padding, out, indices)
    return out.copy_to_host(), indices.copy_to_host()


def backward_cases() -> Iterator[HostCase]:
    halved = signed(2, 3, 16, 12), window((2, 2), (2, 2), (0, 0))
    for x, settings in [*as_they_come(), halved]:
        inputs, dx = way_back(x, settings)
        arrays = {"grad": inputs["grad"], "indices": inputs["indices"]}
        if not x.flags.forc:
            arrays["grad"] = np.repeat(arrays["grad"], 2, axis=-1)[..., ::2]
        yield HostCase(arrays | {"shape": x.shape} | settings, {"dx": dx})
    # These windows do not overlap, so no sum rounds.
    x, settings = signed(1, 1, 4, 6), halved[1]
    for grad in [*hard_to_add(1, 1, 2, 3), precise(1, 1, 2, 3, dtype=np.float64)]:
        inputs, dx = way_back(x.astype(grad.dtype), settings, grad)
        arrays = {"grad": grad, "indices": inputs["indices"]}
        yield HostCase(arrays | {"shape": x.shape} | settings, {"dx": dx})


@exercise(Launches(backward_kernel, backward_cases))
def run_backward(
    kernel: Any,
    grad: Array,
    indices: Array,
    shape: tuple[int, ...],
    kernel_size: Pair,
    stride: Pair,
    padding: Pair,
) -> Array:
    """Launch the backward pass (launch-the-way-back, chapter 24, warm-up)

    Now `kernel` is a right answer to the third step, and `shape` is that of the layer's input.
    Return `dx` as a NumPy array, in the dtype of `grad`, which may be a slice. Launch it once, as
    `kernel[grid, block](...)`, on device arrays alone. Copy to the device only the arrays that the
    kernel reads. A block must be a whole number of warps, and no block may be idle.

    Hint: It is your last answer, with two arrays copied to the device and one copied back.
    Hint: This kernel needs a thread for each element of one array. Which array?
    Why: The shape has to be passed in, because pooling forgets it. A real layer would leave the
        indices on the device between the two passes, and save two copies.
    Mutant: `(dx.size + block` -> `(grad.size + block`
        There are too few threads. A gather needs one for each element of dx, so round that size up
        to whole blocks.
    Mutant: `shape, grad.dtype)` -> `shape)`
        Without a dtype, cuda.device_array makes float64. Pass that of grad.
    """
    grad_on_gpu = cuda.to_device(np.ascontiguousarray(grad))
    indices_on_gpu = cuda.to_device(np.ascontiguousarray(indices))
    dx = cuda.device_array(shape, grad.dtype)
    block = 128
    grid = (dx.size + block - 1) // block
    kernel[grid, block](grad_on_gpu, indices_on_gpu, kernel_size, stride, padding, dx)
    return dx.copy_to_host()


def tiled_runs() -> Iterator[LaunchCase]:
    easy = [signed(1, 4, 8), signed(1, 12, 24), signed(2, 5, 11), signed(3, 1, 2)]
    for x in [*easy, *hard_to_compare(1, 4, 7)]:
        out = pooledu.max_pool(x, 3, 1, 1, layout="CHW")
        blocks = int(np.prod(tiles(out, (8, 4))))
        budget = {"global reads": 60 * blocks, "global reads by one thread": 4}
        yield per_output((8, 4), {"x": x}, out, budget)


@exercise(Traced(tiled_runs, exact=True))
@cuda.jit
def tiled_kernel(x: Array, out: Array) -> None:
    r"""Tile a plane (tile-a-plane, chapter 24, warm-up)

    Max-pool a float32 stack of planes with kernel size 3, stride 1 and padding 1. A block has 8 × 4
    threads, one for each output, with x along the columns. The grid's z is the plane. A block may
    read global memory only 60 times, and a thread only 4 times. Blocks at the edges may be part
    empty. There is no NaN.

    Hint: The tile is 6 × 10. Its element `[1, 1]` lies under the block's first output.
    Hint: Number the threads from 0 to 31, and let each fill elements `t` and `t + 32` of the tile.
    Hint: Put -inf where the tile lies outside the plane. Then one barrier, outside every guard.
    Why: While the tile is being filled, a thread works for the block, and its own output plays no
        part. With -inf in the padding, the second half needs no clipping at all.
    Mutant: `    cuda.syncthreads()\n` -> ``
        A thread reads elements of the tile that others fill. It has to wait for them.
    Mutant: `np.float32(-np.inf)` -> `np.float32(0)`
        The zeros around the plane beat its negative elements. Use -inf.
    Mutant: `6 * 10, 32` -> `32, 32`
        There are 60 elements to fill and only 32 threads, so most must fill two.
    """
    tile = cuda.shared.array((4 + 2, 8 + 2), np.float32)
    tx, ty, plane = cuda.threadIdx.x, cuda.threadIdx.y, cuda.blockIdx.z
    top, left = cuda.blockIdx.y * 4, cuda.blockIdx.x * 8
    height, width = x.shape[1], x.shape[2]

    for i in range(ty * 8 + tx, 6 * 10, 32):
        r, c = divmod(i, 10)
        h, w = top + r - 1, left + c - 1
        real = 0 <= h < height and 0 <= w < width
        tile[r, c] = x[plane, h, w] if real else np.float32(-np.inf)
    cuda.syncthreads()

    if top + ty < height and left + tx < width:
        best = tile[ty, tx]
        for r in range(ty, ty + 3):
            for c in range(tx, tx + 3):
                best = max(best, tile[r, c])
        out[plane, top + ty, left + tx] = best
